package tui

import (
	"cmp"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// locate learns where the open session works, and what is checked out there now.
func (a *app) locate() {
	backend := a.Backend
	call(a, nil, api.Where, api.None{}, func(here api.Whereabouts, err error) {
		if err == nil && backend == a.Backend {
			a.here = here
		}
	})
}

// pickWorktree starts a session in the worktree with this name, or offers those that there are.
func (a *app) pickWorktree(name string) {
	switch {
	case a.Hosts == nil:
		a.flash = "worktrees are for a project on this machine"
	case name != "":
		a.enterWorktree(name)
	default:
		fetch(a, api.Worktrees, api.None{}, func(all []api.Worktree) {
			naming := &pane.Prompt{Title: "Name the worktree. Its branch will be reeve/NAME.", Hint: "fix-login", Submit: a.enterWorktree}
			if len(all) == 0 {
				a.show(naming)
				return
			}
			items := []pane.Item{{Label: "A new one", Pick: func() { a.show(naming) }}}
			for _, w := range all {
				items = append(items, pane.Item{Label: w.Name, Detail: workIn(w), Pick: func() { a.enterWorktree(w.Name) }})
			}
			a.show(pane.NewPicker("Start a session in a worktree", items))
		})
	}
}

func (a *app) enterWorktree(name string) {
	a.flash = "making the worktree ready"
	send(a, api.OpenWorktree, strings.TrimSpace(name), func(w api.OpenedWorktree) {
		a.flash = ""
		a.startOn(a.Hosts.Join(a.ctx, chat.Session{Project: w.Root, Directory: w.Dir}), "New session on "+w.Branch)
	})
}

func workIn(w api.Worktree) string {
	return style.Dotted(text.Count(w.Commits, "commit"), text.Count(w.Uncommitted, "uncommitted file"))
}

// finishWorktree offers to merge, keep or discard the worktree of the open session.
func (a *app) finishWorktree(string) {
	if a.here.Worktree == "" {
		a.flash = "this session is not in a worktree; /worktree starts one"
		return
	}
	a.offerToFinish(false)
}

func (a *app) offerToFinish(leaving bool) {
	try(a, api.FindWorktree, a.here.Worktree, func(w api.Worktree, err error) {
		if err != nil {
			a.view.transcript.Fail(err.Error())
			a.quit = leaving
			return
		}
		finish := func(discard bool) func() {
			return func() {
				send(a, api.FinishWorktree, api.Finishing{Name: w.Name, Discard: discard}, func(said string) { a.finished(said, leaving || w.Root == a.Config.Paths.Root) })
			}
		}
		a.show(pane.NewPicker(w.Branch+" has "+workIn(w), []pane.Item{
			{Label: "Keep", Detail: "go on later with reeve --worktree " + w.Name, Pick: func() { a.quit = leaving }},
			{Label: "Merge", Detail: "commit it all, merge it into " + cmp.Or(w.Into, "the main checkout") + " and remove the worktree", Pick: finish(false)},
			{Label: "Discard", Detail: "remove the worktree; git keeps its work under another ref", Pick: finish(true)},
		}))
	})
}

// finished leaves a worktree that is gone, for the terminal's own project if it has another.
func (a *app) finished(said string, leaving bool) {
	a.view.transcript.Say(said)
	a.here, a.view.stored = api.Whereabouts{}, false
	if leaving || a.Backend == a.home {
		a.quit = true
	} else {
		a.newSession("")
	}
}
