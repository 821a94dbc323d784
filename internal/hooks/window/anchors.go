package window

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/sys/text"
)

// listRoom bounds the lists of files and of decisions, in bytes.
const listRoom = 4000

func anchoring(name string, sections func(*hook.Compacting) []chat.Section) hook.Hook {
	return hook.Hook{
		Name: name,
		Compacting: func(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
			in.Anchors = append(in.Anchors, slices.DeleteFunc(sections(in), func(s chat.Section) bool { return s.Text == "" })...)
			return hook.Outcome{}, nil
		},
	}
}

func contextInjector() hook.Hook {
	return anchoring("compaction-context-injector", func(in *hook.Compacting) []chat.Section {
		var changed []string
		for _, file := range in.Log.Files() {
			if file.Changed {
				changed = append(changed, in.Workspace.Rel(file.Path))
			}
		}
		return []chat.Section{
			{Name: "The user's messages, word for word", Text: usersWords(in)},
			{Name: "Decisions", Text: list(chat.DecisionEvent.All(in.Log))},
			{Name: "Files changed", Text: list(changed)},
		}
	})
}

// usersWords copies the user's messages that a compaction removes: the first and
// the latest in full, and the others, newest first, while they fit. Only one that
// would fill the window by itself loses its middle.
func usersWords(in *hook.Compacting) string {
	prompts := in.Log.Prompts()
	whole := max(compact.Window(in.Log, in.Model)*compact.BytesPerToken/4, 2*in.Room)
	copies, room, skipped := make([]string, len(prompts)), in.Room, 0
	for i, m := range slices.Backward(prompts) {
		words := compact.Words(m)
		switch {
		case slices.ContainsFunc(in.Kept, func(kept *chat.Message) bool { return kept.ID == m.ID }):
		case i == 0 || i == len(prompts)-1 || len(words) <= room:
			copies[i] = fmt.Sprintf("<message n=\"%d\">\n%s\n</message>\n", i+1, compact.Clip(words, whole))
			if i != len(prompts)-1 {
				room -= len(copies[i])
			}
		default:
			skipped++
		}
	}
	if skipped > 0 {
		copies = append(copies, fmt.Sprintf("(%s did not fit; recall finds them.)", text.Count(skipped, "more message")))
	}
	return strings.Join(copies, "")
}

// list returns the last of the items that fit, a line for each.
func list(items []string) string {
	from, room := len(items), listRoom
	for ; from > 0 && room > 0; from-- {
		room -= len(items[from-1])
	}
	var b strings.Builder
	if from > 0 {
		fmt.Fprintf(&b, "(and %d more)\n", from)
	}
	for _, item := range items[from:] {
		fmt.Fprintf(&b, "- %s\n", compact.Clip(item, listRoom))
	}
	return b.String()
}

func todoPreserver() hook.Hook {
	return anchoring("compaction-todo-preserver", func(in *hook.Compacting) []chat.Section {
		var b strings.Builder
		for _, todo := range in.Log.OpenTodos() {
			fmt.Fprintf(&b, "- [%s] %s\n", todo.Status, todo.Content)
		}
		return []chat.Section{{Name: "Open todos", Text: b.String()}}
	})
}
