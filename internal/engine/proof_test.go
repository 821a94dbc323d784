package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/proof/receipt"
)

func TestACheckAddedLaterAnswersForTheWholeSession(t *testing.T) {
	f := newFixture(t, `{"call": "write", "args": {"filePath": "conftest.py", "content": "x"}}`)
	f.run("go")
	r, err := f.Receipt(f.session)
	if f.check(err); r.Verdict != receipt.Unverified {
		t.Errorf("with no check the verdict is %s", r.Verdict)
	}
	f.check(f.AddCheck(f.session, "test -e conftest.py"))
	r, err = f.Verify(t.Context(), f.session)
	if f.check(err); r.Verdict != receipt.SelfChecked || !slices.Equal(r.ChangedTests, []string{"conftest.py"}) {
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
		_ = f.Answer(chat.Answer{ID: ask.ID, Reply: chat.Once, Answers: [][]string{{answer}}})
	})
	seen := f.run("go")
	if !strings.Contains(seen, "did not approve these criteria (Cover 1900 too") || strings.Contains(seen, "✓ try1") || !strings.Contains(seen, "✓ try2") {
		t.Error(seen)
	}
}
