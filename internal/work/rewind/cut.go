package rewind

import (
	"cmp"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/undo"
)

// Cut takes back a message from one of its parts on, with all that follows.
// Until the next prompt, [Rewinder.Redo] reverses it.
//
// Files are journaled a prompt at a time, so it refuses a point that has calls
// that may have changed them on both sides, within its own prompt.
func (r *Rewinder) Cut(id, message, part string) error {
	return r.rewrite(id, func(w *store.Writer) error {
		steps, err := r.steps(id)
		if steps = pick(api.Rewind{Conversation: true, From: message}, steps, nil); err != nil || len(steps) == 0 {
			return cmp.Or(err, api.Errorf(api.NothingToDo, "there is nothing to take back at message %s", message))
		}
		c := cut{message: message, part: part}
		err = r.Runtime.Store.Walk(id, func(event chat.Event) {
			if m, ok := chat.MessageEvent.Of(event); ok && slices.Contains(steps[0].messages, m.ID) {
				c.take(event.Parent, m)
			}
		})
		if err != nil {
			return err
		}
		if changes, _ := r.Runtime.Undo.Changes(steps[0].id); !slices.ContainsFunc(c.dropped, r.mayChangeFiles) {
			steps = steps[1:]
		} else if len(changes) > 0 && slices.ContainsFunc(c.kept, r.mayChangeFiles) {
			return api.Usagef("this prompt may have changed files both before and after part %s, and reeve restores them a prompt at a time; leave out partID to take it back whole", part)
		}
		dropped, err := dropInbox(new(api.Rewound), w)
		if err != nil {
			return err
		}
		record := chat.Undone{Prompts: []string{}, Leaf: w.Leaf(), Files: true, Message: message, Part: part}
		for _, s := range slices.Backward(steps) {
			if record.Prompts = slices.Insert(record.Prompts, 0, s.id); s.id != "" {
				if _, err := r.Runtime.Undo.Undo(s.id, undo.Options{}); err != nil {
					return err
				}
			}
		}
		_, err = w.Commit(store.Update{
			Leaf: &c.leaf, Events: append(c.again, chat.StateEvent.New(chat.Custom)), Delivered: dropped,
			Edit: func(s *chat.Session) { s.Undone = append(slices.Clip(s.Undone), record) },
		})
		return err
	})
}

// cut divides one prompt's messages at a part.
type cut struct {
	message, part string

	leaf          int64        // the event before the message
	again         []chat.Event // what is left of the message, and the results of its calls
	kept, dropped []*chat.Call
	open          []*chat.Call // the message's kept calls, until the next reply
}

func (c *cut) take(parent int64, m *chat.Message) {
	switch {
	case m.ID == c.message:
		// A part that is not logged, such as OpenCode's step-finish, comes after all that are.
		left := *m
		if i := slices.IndexFunc(m.Parts, func(p chat.Part) bool { return p.ID == c.part }); i >= 0 {
			left.Parts = m.Parts[:i]
		}
		left.Usage, left.Cost = chat.Usage{}, 0 // the session has counted them
		c.leaf, c.again, c.open = parent, []chat.Event{chat.MessageEvent.New(&left)}, left.Calls()
		c.kept, c.dropped = append(c.kept, c.open...), m.Calls()[len(c.open):]
	case c.again == nil:
		c.kept = append(c.kept, m.Calls()...)
	case m.Role == chat.Assistant:
		c.dropped, c.open = append(c.dropped, m.Calls()...), nil
	case m.Result != nil && slices.ContainsFunc(c.open, func(call *chat.Call) bool { return call.ID == m.Result.CallID }):
		c.again = append(c.again, chat.MessageEvent.New(m))
	}
}

func (r *Rewinder) mayChangeFiles(call *chat.Call) bool { return !r.Runtime.Effect(call.Tool).Looks() }
