package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/provider/scripted"
)

func TestACheckAddedLaterAnswersForTheWholeSession(t *testing.T) {
	f := newFixture(t, `{"call": "write", "args": {"filePath": "conftest.py", "content": "x"}}`)
	f.run("go")
	r, err := f.Prover.Receipt(f.session)
	if f.check(err); r.Verdict != receipt.Unverified {
		t.Errorf("with no check the verdict is %s", r.Verdict)
	}
	f.check(f.Record(f.session, receipt.StandingEvent.New("ls conf*")))
	r, err = f.Prover.Verify(t.Context(), f.session)
	if f.check(err); r.Verdict != receipt.SelfChecked || len(r.Experiments) != 1 || !slices.Equal(r.ChangedTests, []string{"conftest.py"}) {
		t.Errorf("got %s", r.JSON())
	}
}

func TestAGuidedUserApprovesCriteria(t *testing.T) {
	f := newFixture(t, `{"repeat": 2, "call": "criteria", "args": {"criteria": [{"id": "try$N", "state": "The parser takes leap days", "checks": ["true"]}]}}`)
	f.Config.User.Experience = "guided"
	answers := []string{"Cover 1900 too", "Approve"}
	on(f, chat.AskEvent, func(ask chat.Ask) {
		answer := answers[0]
		answers = answers[1:]
		f.answers <- chat.Answer{ID: ask.ID, Reply: chat.Once, Answers: [][]string{{answer}}}
	})
	seen := f.run("go")
	if !strings.Contains(seen, "did not approve these criteria (Cover 1900 too") || strings.Contains(seen, "✓ try1") || !strings.Contains(seen, "✓ try2") {
		t.Error(seen)
	}
}

func TestChecksGoToTheBackground(t *testing.T) {
	// The check counts its runs, and the first waits for the end of a pipe in an ignored folder.
	const slow = "echo run >>ignored/runs; test -e ignored/go || cat ignored/pipe; test -e work"
	const write = `{"call": "write", "args": {"filePath": "work", "content": "$N"}}`
	for name, c := range map[string]struct{ script, runs string }{
		"at the stop gate":   {write + `{"text": "Done."} {"text": "Still here."}`, "run\n"},
		"in verify":          {write + `{"call": "verify", "args": {}} {"text": "Still here."}`, "run\n"},
		"before more change": {write + `{"call": "verify", "args": {}}` + write + `{"text": "Still here."}`, "run\nrun\n"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.script)
			in := func(name string) string { return filepath.Join(f.Config.Paths.Root, name) }
			f.check(errors.Join(os.Mkdir(in("ignored"), 0o755), os.WriteFile(in(".gitignore"), []byte("ignored\n"), 0o644)))
			f.check(f.Record(f.session, receipt.StandingEvent.New(slow)))
			f.check(syscall.Mkfifo(in("ignored/pipe"), 0o600))
			var once sync.Once
			pipe := make(chan *os.File, 1)
			on(f, receipt.ProgressEvent, func(receipt.Progress) {
				once.Do(func() {
					end, _ := os.OpenFile(in("ignored/pipe"), os.O_WRONLY, 0) // it opens once the check reads
					pipe <- end
					f.Crew.Detach(f.session)
					if name == "at the stop gate" {
						_ = f.Intake.Steer(f.session, "Are you there?")
					}
				})
			})
			on(f, chat.MessageEvent, func(m *chat.Message) {
				if m.Text() == "Still here." {
					_ = os.WriteFile(in("ignored/go"), nil, 0o644)
					_ = (<-pipe).Close()
				}
			})
			f.run("go")
			r, err := f.Prover.Receipt(f.session)
			runs, _ := os.ReadFile(in("ignored/runs"))
			if f.check(err); r.Verdict != receipt.Proven || string(runs) != c.runs {
				t.Errorf("after the runs %q: %s", runs, r.JSON())
			}
		})
	}
}

func TestADispatchGoesToTheBackground(t *testing.T) {
	f := newFixture(t, `{"call": "dispatch", "args": {"steps": [{"id": "a", "prompt": "CHILD", "checks": ["test -e made"]}]}}
		{"call": "write", "args": {"filePath": "meanwhile", "content": "x"}}
		{"when": "CHILD", "until": "$WORK/meanwhile", "call": "write", "args": {"filePath": "made", "content": "x"}}`)
	var once sync.Once
	f.received = func(r *scripted.Request) {
		if r.Route == "CHILD" {
			once.Do(func() { f.Crew.Detach(f.session) })
		}
	}
	f.expect(f.run("go"), `task_id: `, `1 of 1 step passed`)
	r, err := f.Prover.Receipt(f.session)
	if f.check(err); r.Verdict != receipt.SelfChecked || !slices.Equal(r.Changed, []string{"made", "meanwhile"}) {
		t.Errorf("got %s", r.JSON())
	}
}
