package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
)

func FuzzReadSession(f *testing.F) {
	f.Add(`{"type":"user","uuid":"a","timestamp":"2026-01-02T03:04:05Z","message":{"content":"Hi"}}
{"type":"assistant","uuid":"b","parentUuid":"a","message":{"id":"m","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","uuid":"d","parentUuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"x"}]}]}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		file := filepath.Join(t.TempDir(), "session.jsonl")
		if err := os.WriteFile(file, []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := ReadSession(setup.Stored{ID: "ses_1", Where: file})
		if err != nil {
			return
		}
		if _, err := json.Marshal(c.Events); err != nil {
			t.Fatalf("the session cannot be stored: %v", err)
		}
	})
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"Bash(git push:*)", "Read(//etc/**)", "Edit(~/a/*.{b,c})", "WebFetch(domain:*.example.com)", "mcp__shop__*"} {
		f.Add(seed)
	}
	anchors := Anchors{Slash: []string{"/project"}, Plain: []string{"/project"}}
	f.Fuzz(func(t *testing.T, written string) {
		rules, _ := anchors.Rules(syntax.Pos{File: "f"}, written, setup.Deny) // an error stops the run
		for _, rule := range rules {
			if rule.Action != setup.Deny {
				t.Fatalf("a deny became %+v", rule)
			}
		}
	})
}
