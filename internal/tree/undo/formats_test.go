package undo

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Each version's fixture is what the reeve of its day stored for the same prompt. They are never written again.
func TestEveryVersionOfTheJournalIsUndoneAndRedone(t *testing.T) {
	for version := 1; version <= Version; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			p := newProject(t, "umask 022; mkdir dir; for f in edited shell dir/deleted gone.log; do echo old >$f; done; echo '*.log' >.gitignore")
			before := p.state()
			p.sh("umask 022; for f in edited shell made; do echo new >$f; done; chmod 755 shell; rm -r dir")
			if version > 1 { // the first did not record what commands do to ignored files
				p.sh("rm gone.log")
			}
			after := p.state()
			p.must(os.CopyFS(p.dir, os.DirFS(fmt.Sprint("testdata/version-", version))))

			if changes, err := p.Changes("p"); err != nil || len(changes) != 4 {
				t.Errorf("changes %v, %v", changes, err)
			}
			for range 2 {
				p.must(p.Collect(t.Context()))
				if report := p.undo("p"); report.Short {
					t.Errorf("report %+v", report)
				}
				p.expect(before)
				_, err := p.Redo("p", Options{})
				p.must(err)
				p.expect(after)
			}
		})
	}
}

func TestANewerJournalIsRefusedAndLeftAlone(t *testing.T) {
	p := newProject(t, "echo new >edited")
	p.must(os.CopyFS(p.dir, os.DirFS(fmt.Sprint("testdata/version-", Version))))
	newer := fmt.Sprintf("version %d\nsomething else\n", Version+1)
	p.must(os.WriteFile(p.file("p", journalExt), []byte(newer), 0o600))

	if _, err := p.Undo("p", Options{}); err == nil || !strings.Contains(err.Error(), "upgrade reeve") {
		t.Errorf("undo gave %v", err)
	}
	if err := p.Collect(t.Context()); err == nil {
		t.Error("content was collected although a journal could not be read")
	}
	if journal, _ := os.ReadFile(p.file("p", journalExt)); string(journal) != newer {
		t.Errorf("the journal is now %q", journal)
	}
	p.sh("grep -q new edited; test -s " + p.dir + "/a.pack")
}
