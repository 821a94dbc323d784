package server

import (
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/text"
)

// logged returns the payloads of the session's events of one kind, oldest first.
func logged[T any](c *call, kind chat.Kind[T]) ([]T, error) {
	events, err := do(c, api.Events, c.session.ID)
	all := []T{}
	for _, e := range events {
		if v, ok := kind.Of(e); ok {
			all = append(all, v)
		}
	}
	return all, err
}

func (c *call) receipts() ([]*receipt.Receipt, error) { return logged(c, receipt.Event) }

func (c *call) criteria() (latest receipt.Checklist, err error) {
	all, err := logged(c, receipt.ChecklistEvent)
	if len(all) > 0 {
		latest = all[len(all)-1]
	}
	return receipt.Checklist{Criteria: append([]receipt.Criterion{}, latest.Criteria...), Open: latest.Open}, err
}

func (c *call) plans() ([]*plan.Run, error) {
	runs, err := do(c, api.Plans, c.session.ID)
	return list(runs, err)
}

func (c *call) keptPatches() ([]plan.Patch, error) { return list(get(c, api.Patches)) }

func (c *call) treeDiff() ([]plan.FileDiff, error) {
	diffs, err := do(c, api.TreeDiff, api.Trees{Base: plan.ObjectID(c.query("base")), Tree: plan.ObjectID(c.query("tree"))})
	if err != nil {
		return nil, notFound("those trees cannot be compared, and may have been collected: %v", err)
	}
	return list(diffs, nil)
}

// sessionLog returns the events after the one named, or all if that is not on the session's path.
func (c *call) sessionLog() ([]chat.Event, error) {
	after, err := c.number("after")
	if err != nil {
		return nil, err
	}
	events, err := do(c, api.Events, c.session.ID)
	return list(events[slices.IndexFunc(events, func(e chat.Event) bool { return e.Seq == after })+1:], err)
}

// agentLane is what one agent spent its time on.
type agentLane struct {
	Session chat.Session `json:"session"`
	Spans   []span       `json:"spans"`
	Failed  bool         `json:"failed,omitempty" desc:"Its last work ended in an error, or did not pass its checks."`
}

// span is one model request, or with a Tool one call.
type span struct {
	Tool   string  `json:"tool,omitempty"`
	Label  string  `json:"label"`
	Start  int64   `json:"start"`
	End    int64   `json:"end"`
	Failed bool    `json:"failed,omitempty"`
	Tokens int     `json:"tokens,omitempty"`
	Cost   float64 `json:"cost,omitempty"`
}

func (c *call) timeline() ([]agentLane, error) {
	family, err := do(c, api.Family, c.session.ID)
	lanes, failed := make([]agentLane, len(family)), map[string]bool{}
	for i := 0; err == nil && i < len(family); i++ {
		var events []chat.Event
		events, err = do(c, api.Events, family[i].ID)
		lanes[i] = agentLane{Session: family[i], Spans: spansOf(events)}
		noteFailures(failed, family[i].ID, events)
	}
	for i := range lanes {
		lanes[i].Failed = failed[lanes[i].Session.ID]
	}
	return lanes, err
}

// noteFailures marks the sessions whose work a session's log shows to have failed: its own, and those that it started.
func noteFailures(failed map[string]bool, id string, events []chat.Event) {
	var runs plan.Runs
	own := false
	for _, e := range events {
		runs.Apply(e)
		if task, ok := api.TaskEvent.Of(e); ok {
			failed[task.ID] = task.Error != ""
		}
		if r, ok := receipt.Event.Of(e); ok {
			own = r.Verdict == receipt.Failed
		}
		if state, _ := chat.StateEvent.Of(e); state == chat.Executing || e.Kind == string(chat.ErrorEvent) {
			own = state == ""
		}
	}
	failed[id] = failed[id] || own
	for _, run := range runs {
		for _, step := range run.Steps {
			if step.Outcome == nil {
				continue
			}
			for _, attempt := range append([]plan.Attempt{step.Outcome.Attempt}, step.Outcome.Losers...) {
				for _, session := range attempt.Sessions {
					failed[session] = !attempt.Passed
				}
			}
		}
	}
}

func spansOf(events []chat.Event) []span {
	spans := []span{}
	for _, e := range events {
		m, ok := chat.MessageEvent.Of(e)
		if !ok || m.Role == chat.User || m.Role == chat.Assistant && m.End <= m.Start && m.Usage.Total() == 0 { // reeve wrote that one
			continue
		}
		s := span{Label: m.Model.String(), Start: m.Start, End: max(m.Start, m.End), Tokens: m.Usage.Total(), Cost: m.Cost}
		if r := m.Result; r != nil {
			s.Tool, s.Label, s.Failed = r.Tool, text.Line(r.Title, 120), r.Failed
		}
		spans = append(spans, s)
	}
	return spans
}
