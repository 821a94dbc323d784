package tui

import (
	"maps"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/version"
)

func historyFile(p api.Paths) string {
	return filepath.Join(p.State, "history", filesys.NameFor(p.Root)+".jsonl")
}

func homeless(p api.Paths, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", p.Home+"/"); ok {
		return strings.TrimSuffix("~/"+rest, "/")
	}
	return path
}

// greet prints what needs no word from the engine.
func (a *app) greet(warnings []string) {
	t, paths := a.view.transcript, a.Config.Paths
	t.Note(style.Bold.Text("reeve").Add(style.Muted, " "+version.String()+"  "+homeless(paths, paths.Dir)).Wrap(t.Inner())...)
	if a.Notice != "" {
		t.Say(a.Notice)
	}
	if len(warnings) > 0 {
		t.Warn(strings.Join(warnings, "\n"))
	}
}

// begin turns to the engine, once the terminal has said what colour it is or the user has pressed a key.
func (a *app) begin() {
	if a.begun {
		return
	}
	a.begun = true
	send(a, api.Effects, api.None{}, func(effects chat.Effects) { maps.Copy(a.effects, effects) })
	if a.Session.ID != "" {
		a.Title = ""
		a.open(a.Session, nil)
	} else {
		a.connectTo(a.home)
	}
	call(a, a.lastSent, api.Describe, api.None{}, orFail(a, func(p api.Project) {
		if a.project = p; len(p.Warnings) > 0 {
			a.view.transcript.Warn(strings.Join(p.Warnings, "\n"))
		}
		if p.CutOff != "" && !a.view.stored && a.Prompt == "" {
			a.view.transcript.Say("The last session, \"" + p.CutOff + "\", was cut off. /sessions continues it.")
		}
		a.refillMenu()
	}))
	fetch(a, api.Welcome, api.None{}, func(lines []string) {
		if len(lines) > 0 {
			a.view.transcript.Say(strings.Join(lines, "\n"))
		}
	})
	a.resolve(func() {
		switch {
		case a.chosen.Problem != "":
			a.editor.Prepend(editor.NewDraft(a.Prompt))
			a.noModel()
		case a.Prompt != "":
			a.dispatch(editor.NewDraft(a.Prompt), false)
		}
	})
}

// resolve finds out which agent and model the next prompt gets.
func (a *app) resolve(then func()) {
	a.Choice.Session = a.view.id
	asked := a.Choice
	call(a, a.lastSent, api.Resolve, asked, func(r api.Resolved, err error) {
		if err != nil {
			r = api.Resolved{Agent: asked.Agent, Problem: err.Error()}
		}
		if asked == a.Choice {
			a.chosen = r
		}
		if then != nil {
			then()
		}
	})
}
