package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/store"
)

// Each version's fixtures hold the same two sessions: one that delegated, was
// compacted and halted, and one that was archived. They are never written again.
const (
	liveFixture     = "ses_d53184c867ffWeZ8m4GrxAE99F"
	archivedFixture = "ses_d53184cec5a59eBeDO6A2nbeyJ"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata/formats", name+".gz"))
	if err != nil {
		t.Fatalf("every version needs a fixture: %v", err)
	}
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	content, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// conversation returns the parts of an export's messages, and of its children's.
func conversation(t *testing.T, export string) (parts [][]opencode.Part) {
	t.Helper()
	var x opencode.Export
	if err := json.Unmarshal([]byte(export), &x); err != nil || len(x.Reeve.Children) != 1 {
		t.Fatalf("not an export with one child: %v", err)
	}
	for _, m := range append(x.Messages, x.Reeve.Children[0].Messages...) {
		parts = append(parts, m.Parts)
	}
	return parts
}

func TestEveryVersionOfTheDatabaseOpens(t *testing.T) {
	t.Parallel()
	for version := 1; version <= store.Version; version++ {
		p := newProject(t)
		if err := writeFile(filepath.Join(p.Home, ".local/share/reeve/reeve.db"), fixture(t, fmt.Sprintf("database-%d.db", version))); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(conversation(t, p.output(t, "export", liveFixture)), conversation(t, fixture(t, "export-1.json"))) {
			t.Errorf("version %d: the conversation is not as it was stored", version)
		}
		if shown := p.output(t, "session", "show", archivedFixture); !strings.Contains(shown, "The word is quince.") {
			t.Errorf("version %d: the archive holds %s", version, shown)
		}
	}
}

func TestEveryVersionOfAnExportImports(t *testing.T) {
	t.Parallel()
	for version := 1; version <= opencode.ExportVersion; version++ {
		p, export := newProject(t), fixture(t, fmt.Sprintf("export-%d.json", version))
		_, err := p.Model("", modelOptions{})
		if err != nil || writeFile(filepath.Join(p.Dir, "export.json"), export) != nil {
			t.Fatal("cannot set up the project", err)
		}
		p.output(t, "import", "export.json")
		if !reflect.DeepEqual(conversation(t, p.output(t, "export")), conversation(t, export)) {
			t.Errorf("version %d: the conversation is not as it was exported", version)
		}
		p.output(t, "run", "-c", "go on")
		sent, _ := os.ReadFile(filepath.Join(p.Requests, "last.txt"))
		for _, want := range []string{"sort the jars", "Old output removed", "still open:\n- Label the jars"} {
			if !strings.Contains(string(sent), want) {
				t.Errorf("version %d: the session went on without %q", version, want)
			}
		}
	}
}
