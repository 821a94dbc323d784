package acp

import (
	"slices"

	"github.com/reeve/reeve/internal/chat"
)

// showWork sends the session's todos as the editor's plan.
func (v *view) showWork(event chat.Event) {
	if todos, ok := chat.TodosEvent.Of(event); ok {
		v.update("plan", object{"entries": todoEntries(todos)})
	}
}

// todoEntries leaves out what was cancelled, since the protocol could only call it completed.
func todoEntries(todos []chat.Todo) []object {
	entries := []object{}
	for _, todo := range todos {
		if !slices.Contains([]string{"high", "low"}, todo.Priority) {
			todo.Priority = "medium"
		}
		if todo.Status != "cancelled" {
			entries = append(entries, object{"content": todo.Content, "status": todo.Status, "priority": todo.Priority})
		}
	}
	return entries
}
