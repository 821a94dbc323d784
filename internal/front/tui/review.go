package tui

import (
	"cmp"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/front/tui/diff"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) showTranscript(string) { a.read(a.view.id, "Transcript") }

// read opens a session in a pager with nothing folded, and follows it as it goes on.
func (a *app) read(id, title string) {
	v := a.view
	r := &reader{app: a, id: id}
	r.pager = &pane.Pager{Title: style.Bold.Text(title), Section: "prompt", Follow: true, Draw: r.draw}
	v.watcher = r.watch
	try(a, api.Load, api.Tail{Session: id}, func(h api.History, err error) {
		if err != nil {
			v.watcher = nil
			v.transcript.Fail(err.Error())
			return
		}
		for _, e := range r.events { // those that came meanwhile
			if len(h.Events) == 0 || e.Seq > h.Events[len(h.Events)-1].Seq {
				h.Events = append(h.Events, e)
			}
		}
		r.events, r.shown = h.Events, true
		a.show(r.pager)
	})
}

// reader draws a session for a pager. It draws each event once, unless the width changes.
type reader struct {
	*app
	id     string
	pager  *pane.Pager
	shown  bool
	events []chat.Event

	drawer   *transcript.Transcript
	drawn    int // events
	rows     []style.Line
	sections []int
}

func (r *reader) watch(e chat.Event) {
	if r.shown && !slices.Contains(r.panes, pane.Pane(r.pager)) {
		r.view.watcher = nil
	} else if n := len(r.events); e.Session == r.id && e.Seq != 0 && (n == 0 || e.Seq > r.events[n-1].Seq) {
		r.events = append(r.events, e)
		r.pager.Refresh()
	}
}

func (r *reader) draw(width int) ([]style.Line, []int) {
	if r.drawer == nil || r.drawer.Width != width {
		r.drawer, r.drawn, r.rows, r.sections = r.newTranscript(width, true), 0, nil, nil
	}
	for _, e := range r.events[r.drawn:] {
		if m, ok := chat.MessageEvent.Of(e); ok && m.FromUser() {
			r.sections = append(r.sections, len(r.rows))
		}
		r.drawer.Apply(e)
		for _, row := range r.drawer.Take() {
			r.rows = append(r.rows, row.Break(width)...)
		}
	}
	r.drawn = len(r.events)
	return r.rows, r.sections
}

// showDiff opens the changes of the session, the working tree, the branch, or all since a ref.
// Left to choose, it takes the first of those three that has any.
func (a *app) showDiff(which string) {
	tree, branch := api.Comparing{}, api.Comparing{Target: api.Target{Trunk: true}}
	switch own := (api.Comparing{Own: true}); {
	case which == "tree":
		a.showFirst(tree)
	case which == "branch":
		a.showFirst(branch)
	case which != "" && which != "session":
		a.showFirst(api.Comparing{Target: api.Target{Base: which}})
	case which == "" && a.here.Branch != "":
		a.showFirst(own, tree, branch)
	default:
		a.showFirst(own)
	}
}

// showFirst opens the first of some changes in which a file differs.
func (a *app) showFirst(choices ...api.Comparing) {
	asked := choices[0]
	show := func(c api.Comparison) {
		switch {
		case len(c.Files) > 0 && asked.Own:
			a.showChanges(style.Dotted("this session's", "/diff tree and /diff branch show more"), c.Files)
		case len(c.Files) > 0:
			a.showChanges(c.Name, c.Files)
		case len(choices) > 1:
			a.showFirst(choices[1:]...)
		case asked.Own:
			a.flash = "this session has left no file changed"
		default:
			a.flash = "no file differs in " + c.Name
		}
	}
	if asked.Session = a.storedID(); asked.Own && asked.Session == "" {
		show(api.Comparison{})
	} else {
		fetch(a, api.Compare, asked, show)
	}
}

// storedID returns the open session's id, or "" if the host does not know of it yet.
func (a *app) storedID() string {
	if a.view.stored {
		return a.view.id
	}
	return ""
}

func (a *app) showChanges(name string, changes []opencode.FileDiff) {
	var files []*diff.File
	added, removed := 0, 0
	for _, c := range changes {
		unshown := "The content is not shown: it is empty, not text, too large, or protected by the rules."
		if c.SameContent {
			unshown = "Its content is the same."
		}
		f := diff.Parse(cmp.Or(c.Patch, unshown))[0]
		f.Path, f.Added, f.Removed = c.File, c.Additions, c.Deletions
		if c.RenamedFrom != "" {
			f.Remark = "renamed from " + c.RenamedFrom
		} else if c.Status != "modified" {
			f.Remark = c.Status
		}
		if c.Mode != "" {
			f.Remark = style.Dotted(f.Remark, "mode "+c.Mode)
		}
		files, added, removed = append(files, f), added+f.Added, removed+f.Removed
	}
	title := style.Bold.Text("Changes").Add(style.Muted, "  "+text.Count(len(files), "file")+"  ")
	a.show(&pane.Pager{
		Title:   style.Join(title, diff.Counts(added, removed), style.Muted.Text("  "+name)),
		Section: "file", Draw: func(width int) ([]style.Line, []int) { return drawChanges(files, width) },
	})
}

func drawChanges(files []*diff.File, width int) (rows []style.Line, sections []int) {
	name := func(ink style.Style, f *diff.File) []style.Line {
		return style.Join(ink.Text(" "+f.Path+"  "), diff.Counts(f.Added, f.Removed), style.Muted.Text("  "+f.Remark)).Break(width)
	}
	if len(files) > 1 {
		rows, sections = append(rows, nil), append(sections, 0)
		for _, f := range files {
			rows = append(rows, name(style.Plain, f)...)
		}
	}
	for _, f := range files {
		sections = append(sections, len(rows))
		rows = append(append(append(rows, nil), name(style.Accent|style.Bold, f)...), f.Draw(width)...)
	}
	return rows, sections
}
