package tui

import (
	"cmp"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
)

func (a *app) pickTask(string) {
	fetch(a, api.Tasks, a.view.id, func(tasks []api.NestedTask) {
		var items []pane.Item
		for _, task := range tasks {
			mark := style.Join(style.Plain.Text(strings.Repeat("  ", task.Depth)), transcript.TaskMark(task.State), style.Plain.Text(" "))
			items = append(items, pane.Item{
				Mark: mark, Label: transcript.TaskName(task.Task), Detail: task.Description, Note: string(task.State),
				Pick: func() { a.handleTask(task.Task) },
			})
		}
		if items == nil {
			a.flash = "this session has started no agent and no background job"
			return
		}
		a.show(pane.NewPicker("Tasks", items))
	})
}

func (a *app) handleTask(task api.Task) {
	name := transcript.TaskName(task) + ": " + task.Description
	open := func() { a.read(task.ID, name) }
	if !task.Child() {
		open = func() {
			a.show(&pane.Pager{Title: style.Bold.Text(name), Follow: true, Draw: func(width int) ([]style.Line, []int) {
				return style.Plain.Block(cmp.Or(task.Result, task.Error, "(no output)"), width), nil
			}})
		}
	}
	if task.State.Final() {
		open()
		return
	}
	steer := &pane.Prompt{Title: "Steer " + name, Hint: "it reads this before its next step", Submit: func(words string) {
		send(a, api.SteerTask, api.Words{ID: task.ID, Text: words}, func(api.None) {
			a.view.transcript.Say("To " + transcript.TaskName(task) + ": " + words)
		})
	}}
	items := []pane.Item{{Label: "open", Detail: "read what it has done so far", Pick: open}}
	if task.Child() {
		items = append(items, pane.Item{Label: "steer", Detail: "tell it something", Pick: func() { a.show(steer) }})
	}
	items = append(items, pane.Item{Label: "cancel", Detail: "stop it; whoever started it is told", Pick: func() { send(a, api.CancelTask, task.ID, nil) }})
	a.show(pane.NewPicker(name, items))
}
