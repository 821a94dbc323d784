package acp

import (
	"cmp"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
)

// work is all that an editor shows as the session's one plan.
type work struct {
	todos    []chat.Todo
	plans    plan.Runs
	criteria []receipt.Criterion
}

func entry(content, status, priority string) sdk.PlanEntry {
	return sdk.PlanEntry{Content: content, Status: sdk.PlanEntryStatus(status), Priority: sdk.PlanEntryPriority(priority)}
}

// showWork sends the plan when it changes, and a job's receipt.
func (v *view) showWork(event chat.Event) {
	if r, ok := receipt.Event.Of(event); ok && r.Verdict == receipt.Unverified {
		v.notice("unverified: no check covers this change; /check COMMAND adds one")
	} else if ok {
		v.say(r.Text())
	}
	if v.work.apply(event) {
		v.update(sdk.UpdatePlan(v.work.entries()...))
	}
}

// apply takes the session's next event, and reports whether it is about the work.
func (w *work) apply(event chat.Event) bool {
	if todos, ok := chat.TodosEvent.Of(event); ok {
		w.todos = todos
	} else if list, ok := receipt.ChecklistEvent.Of(event); ok {
		w.criteria = list.Criteria
	} else if r, ok := receipt.Event.Of(event); ok && len(r.Criteria) > 0 {
		w.criteria = r.Criteria
	} else if event.Kind == string(plan.RunEvent) || event.Kind == string(plan.StepEvent) {
		w.plans.Apply(event)
	} else {
		return false
	}
	return true
}

// entries leaves out what was given up and keeps a failure pending, since the
// protocol's only other end is "completed".
func (w *work) entries() []sdk.PlanEntry {
	entries := []sdk.PlanEntry{}
	for _, todo := range w.todos {
		if !slices.Contains([]string{"high", "low"}, todo.Priority) {
			todo.Priority = "medium"
		}
		if todo.Status != "cancelled" {
			entries = append(entries, entry(todo.Content, todo.Status, todo.Priority))
		}
	}
	if len(w.plans) > 0 {
		run := w.plans[len(w.plans)-1]
		for i, step := range run.Plan.Steps {
			entries = append(entries, stepEntry("Step: "+cmp.Or(step.State, step.ID), run.Steps[i].Status))
		}
	}
	for _, c := range w.criteria {
		switch {
		case c.Status.Holds():
			entries = append(entries, entry("Check: "+c.State, "completed", "high"))
		case c.Status == receipt.Fails:
			entries = append(entries, entry("Check: "+c.State+" (failed)", "pending", "high"))
		case c.Status != receipt.Dropped:
			entries = append(entries, entry("Check: "+c.State, "pending", "high"))
		}
	}
	return entries
}

func stepEntry(content string, status plan.Status) sdk.PlanEntry {
	switch status {
	case plan.Waiting:
		return entry(content, "pending", "medium")
	case plan.Passed:
		return entry(content, "completed", "medium")
	case plan.Failed, plan.Blocked:
		return entry(content+" ("+string(status)+")", "pending", "medium")
	default:
		return entry(content, "in_progress", "medium")
	}
}
