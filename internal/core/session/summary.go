package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

// usefulSummary is the size in bytes below which the log adds to a model's notes.
const usefulSummary = 200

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

// unstubbed returns the messages with the tool results that earlier compactions
// shortened as they first were, since notes on a stub would say nothing.
func (r *run) unstubbed(messages []*chat.Message) []*chat.Message {
	if len(r.log.Events(string(chat.CompactionEvent))) == 0 {
		return messages
	}
	whole, at := slices.Clone(messages), map[string]int{}
	for i, m := range messages {
		if m.Result != nil {
			at[m.ID] = i
		}
	}
	err := r.rt.Store.Walk(r.ID, func(e chat.Event) {
		if m, ok := chat.MessageEvent.Of(e); ok {
			if i, wanted := at[m.ID]; wanted {
				whole[i] = m
			}
		}
		texts, _ := chat.EditEvent.Of(e) // what a hook took out stays out
		for id := range texts {
			if i, wanted := at[id]; wanted {
				whole[i] = messages[i]
			}
		}
	})
	if err != nil {
		return messages
	}
	return whole
}

// summariser returns the model that the settings name for the compaction agent, or else the run's.
func (r *run) summariser(ctx context.Context) *provider.Model {
	if ref := r.rt.Config.Agent["compaction"].Model.Ref(); ref.Model != "" {
		if model, err := r.rt.Models.Resolve(ctx, ref); err == nil && r.budget.admit(ctx, model) == nil {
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
		Params:   provider.Params{Variant: "quick", MaxOutput: min(model.MaxOutput(), room)},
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
