package ask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	yes     = "Yes"
	maxPlan = 1 << 20
)

// PlanEnter returns the tool that moves the session to the planning agent, if the user agrees.
func PlanEnter(user User, roster *agent.Roster) *tool.Tool {
	return tool.New(tool.Spec[struct{}]{
		Name: "plan_enter", Effect: chat.Switches, Doc: "Propose planning before a large or risky change.",
		Offer: func(s *tool.Scope) bool { return user.offer(s) && !s.Agent.Plans() },
		Run: func(ctx context.Context, call *tool.Call, _ struct{}) (tool.Result, error) {
			planner, err := roster.Agent(agent.Plan)
			if err != nil {
				return tool.Result{}, err
			}
			return user.propose(ctx, call, planner, draft{}, "Plan first, and change nothing yet?", "Study the code and write the plan.")
		},
	})
}

// PlanExit returns the tool that ends planning, if the user agrees.
func PlanExit(user User, roster *agent.Roster) *tool.Tool {
	return tool.New(tool.Spec[struct{}]{
		Name: "plan_exit", Effect: chat.Switches, Doc: "Ask the user to approve the plan that you have shown, and start the work.", Offer: user.offer,
		Run: func(ctx context.Context, call *tool.Call, _ struct{}) (tool.Result, error) {
			builder, err := builderFor(call.Log, roster)
			if err != nil {
				return tool.Result{}, err
			}
			return user.propose(ctx, call, builder, latestPlan(call), "The plan is ready. Carry it out?", "The plan is approved: carry it out.")
		},
	})
}

// builderFor returns the agent that the session had before planning, or else the usual one.
func builderFor(log *chat.Log, roster *agent.Roster) (*agent.Agent, error) {
	for _, m := range slices.Backward(log.Prompts()) {
		if a, err := roster.Agent(m.Agent); err == nil && !a.Plans() {
			return a, nil
		}
	}
	return UsualBuilder(roster)
}

// UsualBuilder returns the agent that takes over in a session that has only planned: the default one, unless that plans too.
func UsualBuilder(roster *agent.Roster) (*agent.Agent, error) {
	if a, err := roster.Default(); err != nil || !a.Plans() {
		return a, err
	}
	return roster.Agent(agent.Build)
}

func (u User) propose(ctx context.Context, call *tool.Call, next *agent.Agent, plan draft, question, order string) (tool.Result, error) {
	options := []chat.Option{{Label: yes, Description: "Switch to " + next.Name}, {Label: "No", Description: "Stay with " + call.Agent.Name}}
	answer, err := u.ask(ctx, call, chat.Ask{Plan: plan.text, Questions: []chat.Question{{Question: question, Header: "Agent", Options: options}}})
	if err != nil {
		return tool.Result{}, err
	}
	edits := plan.takeEdits(ctx, call, answer.Plan)
	said := strings.Join(slices.Concat(answer.Answers...), " ")
	if answer.Reply == chat.Reject || !strings.EqualFold(said, yes) {
		return tool.Result{
			Title: "Stayed with " + call.Agent.Name,
			Text:  fmt.Sprintf("The user did not agree, so you stay the %s agent. They said: %s", call.Agent.Name, cmp.Or(answer.Message, said, "no")) + edits,
		}, nil
	}
	return tool.Result{
		Title: "Switched to " + next.Name, Text: fmt.Sprintf("You are now the %s agent. %s", next.Name, order) + edits, Pinned: edits != "",
		Events: []chat.Event{chat.SwitchEvent.New(next.Name), chat.DecisionEvent.New(fmt.Sprintf("Asked %q, the user said yes", question))},
	}, nil
}

// draft is the plan that the user is asked about.
type draft struct {
	text string
	path string // empty if it is only in a reply
}

// latestPlan returns the plan file that was last written since the user spoke, or else the
// longest reply since then. With neither, it looks before the user's last words.
func latestPlan(call *tool.Call) (plan draft) {
	for _, m := range slices.Backward(call.Log.Messages()) {
		if m.FromUser() && strings.Contains(plan.text, "\n") {
			break
		}
		for _, touch := range m.Touched() {
			if !touch.Changed || !isPlanFile(touch.Path) {
				continue
			}
			if content, err := call.Workspace.Peek(touch.Path, maxPlan); err == nil {
				return draft{call.Workspace.Rights().Mask(text.Decode(content)), touch.Path}
			}
		}
		if words := strings.TrimSpace(m.Text()); m.Role == chat.Assistant && len(words) > len(plan.text) {
			plan.text = words
		}
	}
	return plan
}

// takeEdits saves the user's version of the plan, if there is one, and returns what the model is to be told of it.
func (d draft) takeEdits(ctx context.Context, call *tool.Call, edited string) string {
	if edited == "" || strings.TrimSpace(edited) == strings.TrimSpace(d.text) {
		return ""
	}
	note := "\nThe user edited the plan. This version replaces yours:\n<plan>\n" + strings.TrimSpace(edited) + "\n</plan>"
	if d.path == "" {
		return note
	}
	replace := func([]byte, bool) ([]byte, error) { return []byte(edited), nil }
	if _, err := call.Workspace.Apply(ctx, workspace.Edit{Path: d.path, Change: replace}); err != nil {
		note += fmt.Sprintf("\nIt could not be saved in %s: %v", d.path, err)
	}
	return note
}
