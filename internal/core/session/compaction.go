package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/core/tool"
)

const (
	// A compaction aims at this share of the window, or of the request if that is
	// smaller, so that the next one is a long way off.
	targetShare = 0.6
	// Past this share, the system prompt and the tools leave no room to work in.
	mostOverhead = 0.85

	leastRoom      = 2000 // bytes
	longestSummary = 12000
)

// ErrCannotShrink is returned when a history is as short as it can be made.
var ErrCannotShrink = errors.New("the history cannot be made any shorter")

// Compact summarises the session's history now, on its own model if none is named.
func (s *Session) Compact(ctx context.Context, model chat.ModelRef) error {
	r := &run{Session: s, in: Input{Model: model}}
	return r.do(ctx, r.compactNow)
}

func (r *run) compactNow(ctx context.Context, _ *tool.Scope) error {
	// The epoch is left alone, or the provider's count of it would be lost.
	epoch, _ := chat.EpochEvent.Last(r.log)
	r.findTools(ctx)
	r.request.System = join(epoch.System)
	return r.shrink(ctx, hook.Summarise, true)
}

// compact shortens the history. Being unable to is an error only if the provider
// has refused the request: otherwise it may fit yet.
func (r *run) compact(ctx context.Context, how hook.Compaction) error {
	err := r.shrink(ctx, how, false)
	if errors.Is(err, ErrCannotShrink) && how == hook.Overflowed && r.compactions == 1 {
		err = r.shrink(ctx, how, false) // a second try spares less
	}
	switch {
	case !errors.Is(err, ErrCannotShrink):
		return err
	case how == hook.Overflowed:
		return fmt.Errorf("the request overflows the context window, and %w: %w", err, r.failure)
	}
	return nil
}

// room is how a compaction shares out the window, in bytes.
type room struct {
	window   int
	messages int // the aim for all of them
	kept     int // for the recent ones, which are clipped beyond that
	notes    int
}

// measure finds the room for a request of this size in bytes and in tokens.
func (r *run) measure(how hook.Compaction, size, tokens int) (room, error) {
	// The provider's count says what this session's text really weighs.
	weight := min(max(float64(size)/float64(max(tokens, 1)), 1), 2*compact.BytesPerToken)
	window, overhead := int(float64(compact.Window(r.log, r.scope.Model))*weight), r.overhead()
	if window > 0 && float64(overhead) > mostOverhead*float64(window) {
		return room{}, fmt.Errorf("%w, since the instructions and tools alone take about %d of the window's %d tokens",
			ErrCannotShrink, int(float64(overhead)/weight), int(float64(window)/weight))
	}
	window = cmp.Or(window, size)
	aim := int(targetShare * float64(min(window, size)-overhead))
	if how == hook.Overflowed && r.compactions > 1 { // the window is not what it seems, so only the request is a guide
		return room{window: window, messages: aim, kept: aim * 2 / 3, notes: min(aim/5, longestSummary)}, nil
	}
	aim = max(aim, leastRoom)
	return room{
		window: window, messages: aim, notes: min(max(aim/5, leastRoom/2), longestSummary),
		kept: max(aim*2/3, (window-overhead)*3/4-aim/3), // what the model has not seen yet is clipped only to fit the window itself
	}, nil
}

// shrink logs a compaction, or returns [ErrCannotShrink] if it would save nothing.
func (r *run) shrink(ctx context.Context, how hook.Compaction, manual bool) error {
	r.compactions++
	messages, overhead := r.log.Messages(), r.overhead()
	size, tokens := overhead+compact.Size(messages...), compact.Tokens(r.log, overhead)
	space, err := r.measure(how, size, tokens)
	if err != nil {
		return err
	}
	c, restated, err := r.planCompaction(ctx, how, manual, space)
	if err != nil {
		return err
	}
	after := overhead + compact.Size(c.Apply(messages)...)
	if after >= size {
		return cmp.Or(r.forgo(c, restated), ErrCannotShrink)
	}
	c.TokensBefore, c.TokensAfter = tokens, min(int(float64(after)/float64(size)*float64(tokens)), tokens-1)
	events := append([]chat.Event{chat.CompactionEvent.New(c)}, restated...)
	if !manual { // the session's history of states shows it, and the work goes on
		events = append(events, chat.StateEvent.New(chat.Compacted), chat.StateEvent.New(chat.Executing))
	}
	if err := r.Record(events...); err != nil {
		return err
	}
	r.justCompacted = manual
	r.rt.Logger.Info("compacted", "session", r.ID, "before", c.TokensBefore, "after", c.TokensAfter, "summary", c.Summary != nil)
	r.tools = nil // the new epoch may offer others
	_, err = r.fire(ctx, &hook.Compacted{Scope: r.scope, Compactions: r.compactions})
	return err
}

// forgo drops a compaction that would save nothing. The anchors are restated all
// the same, and its summary has been paid for.
func (r *run) forgo(c chat.Compaction, restated []chat.Event) error {
	if c.Summary == nil {
		return r.Record(restated...)
	}
	return r.Edit(func(s *chat.Session) { s.Usage, s.Cost = s.Usage.Add(c.Summary.Usage), s.Cost+c.Summary.Cost })
}

// planCompaction tries the gentlest means first. Where it only stubs on request,
// it also returns the events that restate the anchors.
func (r *run) planCompaction(ctx context.Context, how hook.Compaction, manual bool, space room) (c chat.Compaction, restated []chat.Event, err error) {
	messages, settings, aim := r.log.Messages(), r.rt.Config.Compaction, space.messages
	from := compact.Tail(messages, settings.TailTurns, min(cmp.Or(settings.PreserveRecentTokens*compact.BytesPerToken, aim), aim*2/3))
	old, kept := messages[:from], messages[from:]
	c = chat.Compaction{Anchors: []string{}, Stubs: map[string]string{}}
	if settings.Prune || how == hook.StubsOnly {
		c.Stubs = compact.Stubs(old)
	}
	stubsDo := compact.Size(c.Apply(old)...) <= max(aim-compact.Size(kept...), aim/3)

	in := hook.Compacting{Scope: r.scope, Kept: kept, Room: max(aim/4, leastRoom), Instructions: compact.Instructions, Manual: manual}
	if _, err := r.fire(ctx, &in); err != nil {
		return c, nil, err
	}
	switch {
	case how == hook.StubsOnly && len(in.Anchors) > 0:
		restated = []chat.Event{chat.Reminder("anchors", compact.Anchors(in.Anchors))}
	case how == hook.StubsOnly, len(old) == 0, stubsDo && how != hook.Summarise:
		in.Anchors = nil // they are still in the history
	default:
		notes := r.summarise(ctx, in.Instructions, r.unstubbed(old), space.notes, space.window)
		c.Summary, c.Stubs = compact.Summary(in.Anchors, notes.Text()), map[string]string{}
		c.Summary.Model, c.Summary.Usage, c.Summary.Cost = notes.Model, notes.Usage, notes.Cost
		if len(kept) > 0 {
			c.Keep = kept[0].ID
		}
	}
	for _, anchor := range in.Anchors {
		c.Anchors = append(c.Anchors, anchor.Name)
	}
	maps.Copy(c.Stubs, compact.Clips(kept, space.kept))
	return c, restated, context.Cause(ctx)
}
