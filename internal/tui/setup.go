package tui

import (
	"github.com/reeve/reeve/internal/tui/link"
	"github.com/reeve/reeve/internal/tui/pane"
)

func (a *app) pickApproval(string) {
	send(a, link.Approvals, link.None{}, func(approvals []link.Approval) {
		t := a.view.transcript
		const more = "`reeve policy explain TOOL INPUT` names the rule behind any decision."
		if len(approvals) == 0 {
			t.Say("You have answered \"always\" to nothing in this project.\n" + more)
			return
		}
		var items []pane.Item
		for _, approval := range approvals {
			what := approval.Key + " " + approval.Pattern
			items = append(items, pane.Item{Label: what, Pick: func() {
				send(a, link.Revoke, approval, func(link.None) { t.Say("Revoked: " + what + ". It is asked about again.") })
			}})
		}
		picker := pane.NewPicker("Revoke an approval", items)
		picker.Body = "You answered \"always\" to these. " + more
		a.show(picker)
	})
}
