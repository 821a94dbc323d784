package transcript

import (
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// list prints the list of todos when it has new items or has just been
// finished. The steps between show only in the live area.
func (t *Transcript) list(todos []chat.Todo) {
	same := slices.EqualFunc(t.todos, todos, func(a, b chat.Todo) bool { return a.Content == b.Content })
	finished := slices.ContainsFunc(t.todos, chat.Todo.Open) && !slices.ContainsFunc(todos, chat.Todo.Open)
	if t.todos = todos; same && !finished && !t.Full {
		return
	}
	var rows []style.Line
	for _, todo := range todos {
		rows = append(rows, style.Hang(todoMark(todo), todoText(todo), t.Inner()-labelWidth)...)
	}
	t.Note(labelled("TODO", rows)...)
}

// labelWidth is the width of the column that names a list.
const labelWidth = 8

func labelled(label string, rows []style.Line) []style.Line {
	return style.Lead((style.Muted | style.Bold).Text(label).Pad(labelWidth), rows)
}

func todoMark(todo chat.Todo) style.Line {
	switch todo.Status {
	case "completed":
		return style.Good.Text("✓ ")
	case "in_progress":
		return style.Accent.Text("◐ ")
	case "cancelled":
		return style.Muted.Text("– ")
	}
	return style.Muted.Text("○ ")
}

func todoText(todo chat.Todo) style.Line {
	ink := style.Plain
	if todo.Status == "cancelled" {
		ink = style.Muted | style.Strike
	} else if !todo.Open() {
		ink = style.Muted
	}
	return ink.Text(text.Line(todo.Content, 300))
}

// Todo returns a row that says how far the list has got, or nil if nothing on it is open.
func (t *Transcript) Todo() style.Line {
	current := slices.IndexFunc(t.todos, func(todo chat.Todo) bool { return todo.Status == "in_progress" })
	if current < 0 {
		current = slices.IndexFunc(t.todos, chat.Todo.Open)
	}
	if current < 0 {
		return nil
	}
	return style.Muted.Text(fmt.Sprintf("%d of %d: %s", current+1, len(t.todos), text.Line(t.todos[current].Content, 200)))
}
