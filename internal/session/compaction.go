package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/session/compact"
	"github.com/reeve/reeve/internal/text"
)

const (
	// A compaction aims at this share of the window, or of the request if that is
	// smaller, so that the next one is a long way off.
	targetShare = 0.6
	// Past this share, the system prompt and the tools leave no room to work in.
	mostOverhead = 0.85

	leastRoom      = 2000 // bytes
	longestSummary = 12000
	usefulSummary  = 200
)

// ErrCannotShrink is returned when a history is as short as it can be made.
var ErrCannotShrink = errors.New("the history cannot be made any shorter")

// Compact summarises the session's history now. It is for [Input.Instead].
func (s *Session) Compact(ctx context.Context) error {
	r := s.running.Load()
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
	switch {
	case !errors.Is(err, ErrCannotShrink):
		return err
	case how == hook.Overflowed:
		return fmt.Errorf("the request overflows the context window, and %w: %w", err, r.failure)
	}
	return nil
}

func (r *run) shrink(ctx context.Context, how hook.Compaction, manual bool) error {
	r.compactions++
	messages, overhead := r.log.Messages(), r.overhead()
	size, tokens := overhead+compact.Size(messages...), compact.Tokens(r.log, overhead)
	// The provider's count says what this session's text really weighs.
	weight := min(max(float64(size)/float64(max(tokens, 1)), 1), 2*compact.BytesPerToken)
	window := int(float64(compact.Window(r.log, r.scope.Model)) * weight)
	if window > 0 && float64(overhead) > mostOverhead*float64(window) {
		return fmt.Errorf("%w, since the instructions and tools alone take about %d of the window's %d tokens",
			ErrCannotShrink, int(float64(overhead)/weight), int(float64(window)/weight))
	}
	if window == 0 {
		window = size
	}
	room := max(int(targetShare*float64(min(window, size)-overhead)), leastRoom)

	c, restated, err := r.planCompaction(ctx, how, manual, room, window)
	if err != nil {
		return err
	}
	after := overhead + compact.Size(c.Apply(messages)...)
	if after >= size {
		return cmp.Or(r.forgo(c, restated), ErrCannotShrink)
	}
	c.TokensBefore, c.TokensAfter = tokens, min(int(float64(after)/float64(size)*float64(tokens)), tokens-1)
	events := append([]chat.Event{chat.CompactionEvent.New(c), chat.StateEvent.New(chat.Compacted)}, restated...)
	if !manual {
		events = append(events, chat.StateEvent.New(chat.Executing))
	}
	if err := r.Record(events...); err != nil {
		return err
	}
	r.rt.Logger.Info("compacted", "session", r.ID, "before", c.TokensBefore, "after", c.TokensAfter, "summary", c.Summary != nil)
	r.tools = nil // the new epoch may offer others
	_, err = r.fire(ctx, hook.Lifecycle, &hook.Input{Moment: hook.Compacted, Manual: manual})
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

// planCompaction tries the gentlest means first, to fit the messages in room bytes.
func (r *run) planCompaction(ctx context.Context, how hook.Compaction, manual bool, room, window int) (c chat.Compaction, restated []chat.Event, err error) {
	messages, settings := r.log.Messages(), r.rt.Config.Compaction
	from := compact.Tail(messages, settings.TailTurns, min(cmp.Or(settings.PreserveRecentTokens*compact.BytesPerToken, room), room*2/3))
	old, kept := messages[:from], messages[from:]
	c.Anchors = []string{}
	if settings.Prune || how == hook.StubsOnly {
		c.Stubs = compact.Stubs(old)
	}
	// What the model has not seen yet is clipped only to fit the window itself.
	keptRoom := max(room*2/3, (window-r.overhead())*3/4-room/3)
	if how == hook.Overflowed && r.compactions > 1 {
		keptRoom = room * 2 / 3
	}
	clips := compact.Clips(kept, keptRoom)
	stubbed := compact.Size(c.Apply(old)...)
	summarise := how == hook.Summarise || how != hook.StubsOnly && stubbed > max(room-compact.Size(kept...), room/3)

	in := hook.Input{Moment: hook.Compacting, Kept: kept, Room: max(room/4, leastRoom), Instructions: compact.Instructions, Manual: manual}
	if _, err := r.fire(ctx, hook.Lifecycle, &in); err != nil {
		return c, nil, err
	}
	if summarise && len(old) > 0 {
		notes := r.summarise(ctx, in.Instructions, old, min(max(room/5, leastRoom/2), longestSummary), window)
		c.Summary, c.Stubs = compact.Summary(in.Anchors, notes.Text()), map[string]string{}
		c.Summary.Model, c.Summary.Usage, c.Summary.Cost = notes.Model, notes.Usage, notes.Cost
		if len(kept) > 0 {
			c.Keep = kept[0].ID
		}
	} else if how == hook.StubsOnly && len(in.Anchors) > 0 {
		restated = []chat.Event{chat.Reminder("anchors", compact.Anchors(in.Anchors))}
	}
	for _, anchor := range in.Anchors {
		if c.Summary != nil || restated != nil {
			c.Anchors = append(c.Anchors, anchor.Name)
		}
	}
	maps.Insert(clips, maps.All(c.Stubs))
	c.Stubs = clips
	return c, restated, context.Cause(ctx)
}

// summarise returns notes of at most room bytes on the messages, with what they
// cost. If the model fails, or says next to nothing, the log supplies them.
func (r *run) summarise(ctx context.Context, instructions string, messages []*chat.Message, room, window int) *chat.Message {
	model := r.summariser(ctx)
	total, notes := &chat.Message{Model: model.Ref}, ""
	if own := compact.Window(r.log, model) * compact.BytesPerToken; own > 0 && model != r.scope.Model {
		window = own
	}
	for _, chunk := range compact.Chunks(messages, max(window*6/10-room, leastRoom)) {
		reply, err := r.askForNotes(ctx, model, instructions, notes, chunk, room)
		if err != nil {
			r.Publish(chat.NoticeEvent.New(fmt.Sprintf("no summary could be had, so the history was compacted without one: %v", err)))
			notes = ""
			break
		}
		r.budget.spend(reply.Cost)
		total.Usage, total.Cost = total.Usage.Add(reply.Usage), total.Cost+reply.Cost
		notes = text.Head(strings.TrimSpace(reply.Text()), room)
	}
	if len(notes) < usefulSummary {
		notes = strings.TrimSpace(notes + "\n" + compact.Digest(messages, room))
	}
	total.Add(chat.Text(notes))
	return total
}

// summariser returns the model that the settings name for the compaction agent, or else the run's.
func (r *run) summariser(ctx context.Context) *provider.Model {
	if ref := r.rt.Config.Agent["compaction"].Model.Ref(); ref.Model != "" {
		if model, err := r.rt.Models.Resolve(ctx, ref); err == nil {
			return model
		}
	}
	return r.scope.Model
}

// askForNotes gives up sooner than a turn would, since there is a way to do without.
func (r *run) askForNotes(ctx context.Context, model *provider.Model, instructions, notes, chunk string, room int) (*chat.Message, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if notes != "" {
		chunk = "[earlier notes]\n" + notes + "\n\n" + chunk
	}
	prompt := fmt.Sprintf("<history>\n%s</history>\n\nWrite the notes, in at most %d words.", chunk, room/8)
	request := provider.Request{
		Session: r.ID, Parent: r.scope.ParentID, System: instructions,
		Messages: []*chat.Message{chat.NewMessage(chat.User, chat.Text(prompt))},
		Params:   provider.Params{MaxOutput: min(model.MaxOutput(), room)},
	}
	reply, err := model.Stream(ctx, &request, func(p provider.Progress) {
		r.observe(progressEvent("", p)) // no screen shows it, but a child that is summarising has not stalled
		if p.Kind == provider.Retry && (p.Attempt > 1 || p.Wait > 30*time.Second) {
			cancel(errors.New(p.Text))
		}
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return reply, nil
}
