// Package todo provides todowrite, with which an agent keeps its own list of
// work. The list lives in the session's log, so it outlasts compaction.
package todo

import (
	"context"
	_ "embed" // for the description
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
)

//go:embed todowrite.md
var doc string

// maxItems keeps the list, which every compaction carries over, from filling the window.
const maxItems = 200

type list struct {
	Todos []chat.Todo `json:"todos"`
}

// Write returns the todowrite tool.
func Write() *tool.Tool {
	return tool.New(tool.Spec[list]{Name: "todowrite", Effect: chat.Notes, Doc: doc, Run: write})
}

func write(_ context.Context, _ *tool.Call, l list) (tool.Result, error) {
	if len(l.Todos) > maxItems {
		return tool.Result{}, fmt.Errorf("the list has %d items, over the limit of %d; merge some, or drop the completed ones", len(l.Todos), maxItems)
	}
	todos, open := make([]chat.Todo, len(l.Todos)), 0
	for i, t := range l.Todos {
		if strings.TrimSpace(t.Content) == "" {
			return tool.Result{}, fmt.Errorf("item %d has no content; say what is to be done", i+1)
		}
		if t.Priority == "" {
			t.Priority = "medium"
		}
		if todos[i] = t; t.Open() {
			open++
		}
	}
	return tool.Result{
		Text: fmt.Sprintf("Saved: %d of %d open.", open, len(todos)), Title: fmt.Sprintf("%d todos", open),
		Detail: chat.TodoDetail{Todos: todos}, Events: []chat.Event{chat.TodosEvent.New(todos)},
	}, nil
}
