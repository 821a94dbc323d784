package tui

import (
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) pickApproval(string) {
	send(a, api.Approvals, api.None{}, func(approvals []api.Approval) {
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
				send(a, api.Revoke, approval, func(api.None) { t.Say("Revoked: " + what + ". It is asked about again.") })
			}})
		}
		picker := pane.NewPicker("Revoke an approval", items)
		picker.Body = "You answered \"always\" to these. " + more
		a.show(picker)
	})
}

func (a *app) pickServer(string) {
	a.flash = "connecting to the MCP servers…"
	fetch(a, api.MCP, api.None{}, func(servers []api.MCPStatus) {
		if a.flash = ""; len(servers) == 0 {
			a.view.transcript.Say("No MCP server is set up. Add one under `mcp` in the settings.")
			return
		}
		var items []pane.Item
		var failures []string
		for _, s := range servers {
			mark := style.Muted.Text("○ ")
			if s.Error != "" {
				mark, failures = style.Bad.Text("✗ "), append(failures, s.Name+": "+text.Line(s.Error, 300))
			} else if s.Status == "connected" {
				mark = style.Good.Text("● ")
			}
			items = append(items, pane.Item{
				Mark: mark, Label: s.Name, Detail: string(s.Status), Note: text.Count(s.Tools, "tool"),
				Pick: func() {
					fetch(a, api.Reconnect, s.Name, func(api.None) { a.view.transcript.Say("Reconnected " + s.Name + ".") })
				},
			})
		}
		picker := pane.NewPicker("Reconnect an MCP server", items)
		picker.Body = strings.Join(failures, "\n")
		a.show(picker)
		a.learnPrompts()
	})
}

// learnPrompts adds the MCP servers' prompts to the commands. It waits until the servers are running anyway.
func (a *app) learnPrompts() {
	fetch(a, api.MCPPrompts, api.None{}, func(prompts []api.CommandInfo) {
		for _, c := range prompts {
			if !a.offers(c.Name) {
				a.project.Commands = append(a.project.Commands, api.SlashCommand{Name: c.Name, Description: c.Description, Hint: c.Hint})
			}
		}
	})
}
