package history

import (
	"cmp"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/opencode"
	"github.com/reeve/reeve/internal/hooks/pressure"
)

// listedTransitions is how much of a session's state history a description carries.
const listedTransitions = 50

// Description is a session as listings show it. Its JSON is public. Times are
// epoch milliseconds, and tokens and cost include the session's descendants.
type Description struct {
	ID            string                `json:"id"`
	Title         string                `json:"title"`
	Agent         string                `json:"agent"`
	Model         string                `json:"model"`
	State         chat.State            `json:"state"`
	PreviousState *chat.State           `json:"previousState"`
	StateHistory  []opencode.Transition `json:"stateHistory"`
	Level         int                   `json:"level"`
	ParentID      *string               `json:"parentID"`
	Children      []Child               `json:"children"`
	Compactions   []Compaction          `json:"compactions"`
	ResumedAt     *int64                `json:"resumedAt"`
	Pressure      pressure.Reading      `json:"pressure"`
	Tokens        opencode.Tokens       `json:"tokens"`
	Cost          float64               `json:"cost"`
	Archived      bool                  `json:"archived"`

	// OpenCode's listing has these.
	Created   int64  `json:"created"`
	Updated   int64  `json:"updated"`
	ProjectID string `json:"projectId"`
	Directory string `json:"directory"`
}

// Child is a session that another started.
type Child struct {
	ID          string `json:"id"`
	Agent       string `json:"agent"`
	CreatedAt   int64  `json:"createdAt"`
	CompletedAt *int64 `json:"completedAt"`
}

// Compaction is one shortening of a session's history.
type Compaction struct {
	At           int64    `json:"at"`
	TokensBefore int      `json:"tokensBefore"`
	TokensAfter  int      `json:"tokensAfter"`
	Anchors      []string `json:"anchors"`
}

// Describe gathers what is known about a session.
func (r *Records) Describe(s chat.Session) (Description, error) {
	d := Description{
		ID: s.ID, Title: s.Title, Agent: s.Agent, Model: s.Model.String(), ParentID: unlessZero(s.ParentID),
		ResumedAt: unlessZero(s.Resumed), Archived: s.Archived != 0, Children: []Child{}, Compactions: []Compaction{},
		Created: s.Created, Updated: s.Updated, ProjectID: opencode.ProjectID(s.Project), Directory: s.Directory,
	}
	return d, cmp.Or(r.describeStates(&d, s), r.describeFamily(&d, s), r.describeCompactions(&d), r.describePressure(&d))
}

func (r *Records) describeStates(d *Description, s chat.Session) error {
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

func (r *Records) describeFamily(d *Description, s chat.Session) error {
	family, err := r.store.Family(s.ID)
	var usage chat.Usage
	for _, member := range family {
		usage, d.Cost = usage.Add(member.Usage), d.Cost+member.Cost
		if member.ParentID != s.ID {
			continue
		}
		child := Child{ID: member.ID, Agent: member.Agent, CreatedAt: member.Created}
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

func (r *Records) describeCompactions(d *Description) error {
	events, err := r.store.Events(d.ID, string(chat.CompactionEvent))
	for _, event := range events {
		c, _ := chat.CompactionEvent.Of(event)
		d.Compactions = append(d.Compactions, Compaction{At: event.Time, TokensBefore: c.TokensBefore, TokensAfter: c.TokensAfter, Anchors: c.Anchors})
	}
	return err
}

func (r *Records) describePressure(d *Description) error {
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
