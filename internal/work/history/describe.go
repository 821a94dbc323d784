package history

import (
	"cmp"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/hooks/pressure"
)

// listedTransitions is how much of a session's state history a description carries.
const listedTransitions = 50

// Describe gathers what is known about a session.
func (r *Records) Describe(s chat.Session) (api.Description, error) {
	d := api.Description{
		ID: s.ID, Title: s.Title, Agent: s.Agent, Model: s.Model.String(), ParentID: unlessZero(s.ParentID),
		ResumedAt: unlessZero(s.Resumed), Archived: s.Archived != 0, Children: []api.Child{}, Compactions: []api.Compaction{},
		Created: s.Created, Updated: s.Updated, ProjectID: opencode.ProjectID(s.Project), Directory: s.Directory,
	}
	return d, cmp.Or(r.describeStates(&d, s), r.describeFamily(&d, s), r.describeCompactions(&d), r.describePressure(&d))
}

func (r *Records) describeStates(d *api.Description, s chat.Session) error {
	history, err := r.transitions(s)
	d.State, d.StateHistory = s.State, history[max(len(history)-listedTransitions, 0):]
	if n := len(history); n > 0 {
		d.State = history[n-1].State
	}
	if n := len(history); n > 1 {
		d.PreviousState = &history[n-2].State
	}
	return err
}

// transitions returns a session's whole state history, rewound parts included.
func (r *Records) transitions(s chat.Session) ([]opencode.Transition, error) {
	if !r.cfg.Features.SessionStateTracking {
		return []opencode.Transition{}, nil
	}
	events, err := r.store.Events(s.ID, string(chat.StateEvent))
	// A process that was killed logged no last state.
	return stateHistory(append(events, chat.Event{Kind: string(chat.StateEvent), Time: s.Updated, Data: s.State}), time.Now()), err
}

// stateHistory lists the logged states, and between them those that the clock brought.
func stateHistory(events []chat.Event, now time.Time) (history []opencode.Transition) {
	enter := func(state chat.State, at int64) {
		if len(history) == 0 || history[len(history)-1].State != state {
			history = append(history, opencode.Transition{State: state, At: at})
		}
	}
	for i, event := range events {
		state, _ := chat.StateEvent.Of(event)
		enter(state, event.Time)
		until := now.UnixMilli()
		if i+1 < len(events) {
			until = events[i+1].Time
		}
		for _, quiet := range []time.Duration{chat.IdleAfter, chat.StaleAfter} {
			if at := event.Time + quiet.Milliseconds(); at <= until && state != chat.Stale {
				enter(state.After(quiet), at)
			}
		}
	}
	return history
}

func (r *Records) describeFamily(d *api.Description, s chat.Session) error {
	family, err := r.store.Family(s.ID)
	var usage chat.Usage
	for _, member := range family {
		usage, d.Cost = usage.Add(member.Usage), d.Cost+member.Cost
		if member.ParentID != s.ID {
			continue
		}
		child := api.Child{ID: member.ID, Agent: member.Agent, CreatedAt: member.Created}
		if member.State == chat.BetweenTurn || member.State == chat.Interrupted {
			child.CompletedAt = &member.Updated
		}
		d.Children = append(d.Children, child)
	}
	d.Tokens = opencode.TokensOf(usage)
	for d.Level = 1; err == nil && s.ParentID != ""; d.Level++ {
		s, err = r.store.Session(s.ParentID)
	}
	return err
}

func (r *Records) describeCompactions(d *api.Description) error {
	events, err := r.store.Events(d.ID, string(chat.CompactionEvent))
	for _, event := range events {
		c, _ := chat.CompactionEvent.Of(event)
		d.Compactions = append(d.Compactions, api.Compaction{At: event.Time, TokensBefore: c.TokensBefore, TokensAfter: c.TokensAfter, Anchors: c.Anchors})
	}
	return err
}

func (r *Records) describePressure(d *api.Description) error {
	var last pressure.Score
	err := r.store.Each(d.ID, string(pressure.Event), func(event chat.Event) { last, _ = pressure.Event.Of(event) })
	d.Pressure = last.Read(time.Now(), r.cfg.Pressure.Decay)
	return err
}

func unlessZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}
