package tui

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/editor"
)

// work is what the user has handed over, and what waits to be.
type work struct {
	current  *order // sent, and not yet done
	logged   bool   // the session has taken it on
	stopping bool
	reported bool  // its failure has been shown
	since    int64 // when the session became busy, in epoch milliseconds

	steering  []string // in the session's inbox
	queued    []order
	resumable bool // the last prompt was cut short, so an empty one carries on
	cutOff    bool // the host keeps jobs that were cut off, so an empty prompt resumes them
}

// order is work, with the draft that it came from.
type order struct {
	api.Job
	draft editor.Draft
}

func promptOrder(d editor.Draft, words string) order {
	return order{api.Job{Prompt: api.Prompt{Text: words, Media: d.Files(), Mentions: true}}, d}
}

func (w *work) waiting() bool { return len(w.steering)+len(w.queued) > 0 }

func (a *app) busy() bool { return a.work.current != nil || a.view.running }

// prompting reports whether the work under way is an agent's, which alone can be steered.
func (a *app) prompting() bool {
	return a.busy() && (a.work.current == nil || a.work.current.Kind == api.PromptJob)
}

// detachable reports whether the session waits for something that can go to the background, and since when.
func (a *app) detachable() (since int64, ok bool) {
	since, waits := a.view.transcript.Waiting()
	return since, waits && (a.prompting() || a.work.current != nil && a.work.current.Kind == api.ShellJob)
}

// toBackground reports whether there was anything to send there.
func (a *app) toBackground() bool {
	if _, ok := a.detachable(); !ok {
		return false
	}
	a.view.transcript.Background()
	send(a, api.Background, a.view.id, nil)
	return true
}

// dispatch does what a draft says.
func (a *app) dispatch(d editor.Draft, later bool) {
	if a.work.cutOff && !a.busy() && d.Label() == "" {
		a.work.cutOff = false
		send(a, api.Resume, a.view.id, nil)
		return
	}
	if a.work.resumable && !a.busy() && d.Label() == "" {
		d = editor.NewDraft("Carry on.")
	}
	words := strings.TrimSpace(d.Text())
	o := promptOrder(d, words)
	name, arguments := a.slash(words)
	if c := findBuiltin(name); c != nil && !a.offers(name) {
		if !a.run(c, arguments) {
			a.giveBack(d)
		}
		return
	}
	switch {
	case words == "", words == "!":
		return
	case name != "":
		o.Prompt.Command, o.Prompt.Text = name, arguments
	case strings.HasPrefix(words, "!"):
		o.Job = api.Job{Kind: api.ShellJob, Prompt: api.Prompt{Text: strings.TrimSpace(words[1:])}}
	case a.prompting() && !later && !a.work.stopping && o.Prompt.Media == nil:
		a.work.steering = append(a.work.steering, words)
		try(a, api.Steer, api.Words{ID: a.view.id, Text: words}, func(_ api.None, err error) {
			if err != nil {
				a.work.delivered(words)
				a.refused(d, err.Error())
			}
		})
		return
	}
	a.start(o)
}

// slash splits "/name arguments". A path such as /etc/hosts names no command.
func (a *app) slash(words string) (name, arguments string) {
	name, ok := strings.CutPrefix(words, "/")
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	if !ok || strings.Contains(name, "/") && !a.offers(name) {
		return "", ""
	}
	return name, arguments
}

// start hands over work, or queues it if the session is busy.
func (a *app) start(o order) {
	w := &a.work
	if a.busy() {
		w.queued = append(w.queued, o)
		return
	}
	*w = work{current: &o, queued: w.queued, steering: w.steering, since: time.Now().UnixMilli()}
	o.Job = a.address(o.Job)
	try(a, api.Start, o.Job, func(_ string, err error) {
		if err != nil {
			a.done(api.JobState{ID: o.ID, Ending: api.Ending{Kind: api.Failed, Error: err.Error()}})
		}
	})
}

// address completes a job with the open session and with what the user has chosen for it.
func (a *app) address(job api.Job) api.Job {
	job.ID, job.Create, job.Title = chat.NewID("job"), true, a.Title
	job.Prompt.Session, job.Prompt.Agent, job.Prompt.Model = a.view.id, a.Choice.Agent, a.Choice.Model
	job.Prompt.AskBeforeEdits = a.askBeforeEdits && job.Kind == api.PromptJob
	if job.Kind == api.CompactJob {
		job.Prompt.Model = chat.ModelRef{} // the session's own
	}
	a.Title, a.view.stored = "", true
	return job
}

// accepted prints a message of the user's that has entered the log, as it was typed if it is the prompt.
func (a *app) accepted(m *chat.Message) {
	words := m.Words()
	if w := &a.work; w.current != nil && !w.logged {
		words = w.current.draft.Label()
	} else {
		w.delivered(words)
	}
	a.view.transcript.Prompt(words)
	a.view.transcript.Attachments(m)
}

// delivered takes words off the list of those that wait. A hook may have changed them.
func (w *work) delivered(words string) {
	if i := max(slices.Index(w.steering, words), 0); i < len(w.steering) {
		w.steering = slices.Delete(w.steering, i, i+1)
	}
}

func (a *app) refused(d editor.Draft, reason string) {
	a.view.transcript.Fail(reason)
	a.giveBack(d)
}

// giveBack returns a draft to the editor with the menu closed, since that would hide the reason.
func (a *app) giveBack(d editor.Draft) {
	a.editor.Prepend(d)
	a.completion.dismissed, _ = a.editor.Word()
}

// done ends the work under way, and starts what is queued unless something went wrong.
func (a *app) done(d api.JobState) {
	w, t := &a.work, a.view.transcript
	o := w.current
	if o == nil && a.view.running { // work that was begun elsewhere
		a.theirsEnded(d.Kind != "")
	} else if o == nil && d.Kind == api.Invalid { // it logged nothing
		t.Fail(d.Error)
	}
	if o == nil || o.ID != d.ID {
		return
	}
	t.Stop()
	w.current, a.view.running = nil, false
	failed, interrupted := d.Kind != "", d.Kind == api.Interrupted
	switch {
	case failed && !w.logged && interrupted:
		a.editor.Prepend(o.draft)
	case failed && !w.logged:
		a.refused(o.draft, d.Err().Error())
	case interrupted:
		t.Say("Interrupted.")
	case failed && !w.reported:
		t.Fail(d.Err().Error())
	}
	if w.resumable = failed && w.logged && o.Kind == api.PromptJob; w.resumable && !interrupted {
		t.Say("Nothing is lost. " + a.keys.hint(submit, "tries again, and ") + "/model picks another model.")
	}
	if o.Kind == api.PromptJob && !failed && !a.prompted {
		a.prompted = true
		a.learnPrompts()
	}
	a.goOn(failed)
}

// theirsEnded follows the end of work that this terminal did not start, or has turned back to.
func (a *app) theirsEnded(failed bool) {
	a.view.running = false
	a.view.transcript.Stop()
	a.goOn(failed || a.work.stopping)
}

// goOn follows the end of any work, another client's too. After a failure, what waits goes back to the user.
func (a *app) goOn(failed bool) {
	a.locate() // the work may have changed the branch
	if a.work.stopping = false; failed {
		a.takeBack()
	} else {
		a.next()
	}
	v := a.view
	try(a, api.Waiting, v.id, func(b api.Backlog, err error) { // another client may have steered, and earlier jobs may still be kept
		if err == nil && a.view == v && !a.busy() {
			a.work.steering = b.Steers
			a.offerCutOff(b)
		}
	})
}

// next starts the oldest of what waits. Words that came too late to steer go first.
func (a *app) next() {
	w := &a.work
	if len(w.steering) > 0 {
		a.withdraw(func(d editor.Draft) {
			if d.Text() != "" {
				w.queued = slices.Insert(w.queued, 0, promptOrder(d, d.Text()))
			}
			a.next()
		})
	} else if len(w.queued) > 0 && !a.busy() {
		o := w.queued[0]
		w.queued = w.queued[1:]
		a.start(o)
	}
}

func (a *app) withdraw(then func(editor.Draft)) {
	a.work.steering = nil
	send(a, api.Withdraw, a.view.id, func(texts []string) { then(editor.NewDraft(strings.Join(texts, "\n"))) })
}

// takeBack moves all that waits into the editor.
func (a *app) takeBack() {
	for _, o := range slices.Backward(a.work.queued) {
		a.editor.Prepend(o.draft)
	}
	if a.work.queued = nil; len(a.work.steering) > 0 {
		a.withdraw(a.editor.Prepend)
	}
}

// keeps reports whether the work that was under way is among the cut-off jobs.
func (a *app) keeps(b api.Backlog) bool {
	own := a.work.current
	return slices.ContainsFunc(b.CutOff, func(job api.Words) bool { return own == nil || job.ID == own.ID })
}

// offerCutOff lists the jobs that were under way or waiting when their host ended.
func (a *app) offerCutOff(b api.Backlog) {
	if a.work.cutOff = len(b.CutOff) > 0; a.work.cutOff {
		a.view.transcript.Warn(b.ListCutOff())
		a.view.transcript.Say("Nothing is lost. " + a.keys.hint(submit, "carries on with all of it, and ") + "/drop forgets it.")
	}
}

func (a *app) drop(string) {
	a.work.cutOff = false
	send(a, api.Drop, a.view.id, func(api.None) { a.flash = "no job that was cut off is kept now" })
}

func (a *app) interrupt() {
	if !a.busy() {
		return
	}
	a.work.stopping = true
	send(a, api.Interrupt, a.view.id, nil)
}

// order starts work that a command stands for.
func (a *app) order(kind api.JobKind) {
	a.start(order{api.Job{Kind: kind}, editor.NewDraft("/" + string(kind))})
}
