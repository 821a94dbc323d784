package pane

import (
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
)

func TestApprovalSaysWhenItDoesNotFit(t *testing.T) {
	ask := NewAsk(&Asking{Ask: chat.Ask{Agent: "build", Approval: &chat.Approval{
		Key: "bash", Targets: []string{"make clean"}, Rule: "bash: ask", Always: []string{"make *"},
	}}})
	for height, want := range map[int]string{6: "ctrl+o shows all", 30: "esc stops the agent"} {
		rows := ask.View(20, height).Rows
		if last := rows[len(rows)-1].String(); !strings.HasSuffix(last, want) {
			t.Errorf("in %d rows it ends with %q, want %q", height, last, want)
		}
	}
}
