package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestPromptsFitTheirBudgets weighs the system prompt and the tool schemas, which every request pays for.
func TestPromptsFitTheirBudgets(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, settings, offers string
		args                   []string
		budget                 int
	}{
		{"build", `{"lsp": false, "tools": {"ast_grep_*": false}}`, "grep", []string{"--agent", "build"}, 8000},
		{"default", `{"lsp": {"toy": {"command": ["true"], "extensions": [".toy"]}}}`, "lsp_rename", nil, 14000},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			if _, err := p.Model(`{"text": "Hello."}`, modelOptions{}); err != nil {
				t.Fatal(err)
			}
			for path, content := range map[string]string{filepath.Join(p.Home, ".config/reeve/reeve.json"): c.settings, filepath.Join(p.Dir, "a.toy"): ""} {
				if err := writeFile(path, content); err != nil {
					t.Fatal(err)
				}
			}
			p.output(t, append([]string{"run", "hello"}, c.args...)...)
			var request struct {
				Messages []struct{ Role, Content string }
				Tools    json.RawMessage
			}
			body, _ := os.ReadFile(filepath.Join(p.Requests, "1.json"))
			if err := json.Unmarshal(body, &request); err != nil || !strings.Contains(string(request.Tools), `"`+c.offers+`"`) {
				t.Fatalf("want a request that offers %s, got %s (%v)", c.offers, body, err)
			}
			size := len(request.Tools)
			for _, m := range request.Messages {
				if m.Role == "system" { // the project's path is as long as the machine makes it
					size += len(strings.ReplaceAll(m.Content, p.Dir, "/home/someone/work/project"))
				}
			}
			if t.Logf("%d bytes", size); size >= c.budget {
				t.Errorf("the prompt and tools take %d bytes; the budget is %d", size, c.budget)
			}
		})
	}
}
