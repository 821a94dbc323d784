package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/edits"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/lsp/client"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	askWait  = 15 * time.Second // for a report that the model asked for
	editWait = 5 * time.Second  // for all the reports after one edit
	// A server that let that pass is probably still loading, so for a while edits give it less.
	laggardWait = 500 * time.Millisecond
	laggardFor  = 10 * time.Second

	maxListed    = 100
	maxAfterEdit = 20 // errors of one file
	maxEdited    = 12 // files of one series of edits
)

func severities() []string { return []string{"", "error", "warning", "information", "hint"} }

// finding is a diagnostic that the agent may see. Its JSON is the protocol's.
type finding struct {
	place
	Range    client.Range `json:"range"`
	Severity int          `json:"severity"`
	Message  string       `json:"message"`
}

func (f finding) String() string {
	return fmt.Sprintf("%s  %s: %s", f.place, severities()[f.Severity], f.Message)
}

// checkup is what a file's servers say of it.
type checkup struct {
	findings []finding
	unlisted int      // dropped, or on protected lines
	unknown  []string // why a server gave no report
}

// check gathers the findings of one severity, or of all for 0.
func (s *Servers) check(ctx context.Context, w *workspace.Workspace, kinds []*kind, path string, severity int, wait time.Duration) (c checkup) {
	for _, k := range kinds {
		err := s.with(ctx, w, k, path, func(q *query) error {
			report, err := q.report(ctx, wait)
			if err != nil {
				return fmt.Errorf("%s: %s", k.id, q.scrub(q.file, err.Error()))
			}
			c.add(q, report, severity)
			return nil
		})
		if err != nil {
			c.unknown = append(c.unknown, err.Error())
		}
	}
	return c
}

func (q *query) report(ctx context.Context, wait time.Duration) (*client.Report, error) {
	if lagged := q.lagged.Load(); wait == editWait && lagged != nil && time.Since(*lagged) < laggardFor {
		wait = laggardWait
	}
	ctx, cancel := context.WithTimeoutCause(ctx, wait, fmt.Errorf("no report within %v", wait))
	defer cancel()
	report, err := q.Diagnose(ctx, q.file.path)
	if err == nil {
		q.lagged.Store(nil)
	} else if ctx.Err() != nil && wait != laggardWait {
		q.lagged.Store(new(time.Now()))
	}
	return report, err
}

func (c *checkup) add(q *query, report *client.Report, severity int) {
	// Those that were dropped are no worse than the last that was kept.
	if report.Dropped > 0 && (severity == 0 || report.Diagnostics[len(report.Diagnostics)-1].Severity <= severity) {
		c.unlisted += report.Dropped
	}
	for _, d := range report.Diagnostics {
		if severity != 0 && d.Severity != severity {
			continue
		}
		if p, visible := q.locate(filesys.URI(q.file.path), d.Range.Start); visible {
			c.findings = append(c.findings, finding{p, d.Range, d.Severity, strings.Join(strings.Fields(q.scrub(q.file, d.Message)), " ")})
		} else {
			c.unlisted++
		}
	}
}

func (c checkup) lines(name string, limit int) (lines []string) {
	for _, f := range c.findings[:min(len(c.findings), limit)] {
		lines = append(lines, f.String())
	}
	if more := c.unlisted + max(len(c.findings)-limit, 0); more > 0 {
		lines = append(lines, fmt.Sprintf("(%d more are not shown)", more))
	}
	for _, reason := range c.unknown {
		lines = append(lines, fmt.Sprintf("Diagnostics of %s are unknown (%s); build or test to find out.", name, reason))
	}
	return lines
}

func (s *Servers) diagnostics(ctx context.Context, call *tool.Call, a diagnosticsArgs) (tool.Result, error) {
	w := call.Workspace
	path, kinds, err := s.admit(ctx, w, a.FilePath)
	if err != nil {
		return tool.Result{}, err
	}
	severity := max(slices.Index(severities(), a.Severity), 0)
	lines := s.check(ctx, w, kinds, path, severity, askWait).lines(w.Rel(path), maxListed)
	none := fmt.Sprintf("No %s in %s.", strings.TrimSpace(severities()[severity]+" diagnostics"), w.Rel(path))
	return tool.Result{Title: w.Rel(path), Text: cmp.Or(strings.Join(lines, "\n"), none)}, nil
}

// Hooks returns the hook that adds a file's new errors to the result of an edit.
// Of edits that follow each other in a reply, the last reports for all, since the states
// between them are broken on purpose. It uses servers that are up, and starts none.
func (s *Servers) Hooks() []hook.Hook {
	var open sync.Map // a session's id -> its *series, until that has been reported
	take := func(in *tool.Scope) *series {
		stored, _ := open.LoadAndDelete(in.SessionID)
		if earlier, ok := stored.(*series); ok && earlier.reply == in.Log.LastReply() {
			return earlier
		}
		return &series{reply: in.Log.LastReply(), baselines: map[string]checkup{}}
	}
	before := func(ctx context.Context, in *hook.Calling) (hook.Outcome, error) {
		if !s.reportsTo(in.Workspace) {
			return hook.Outcome{}, nil
		}
		if intents := edits.Intents(in.Call); intents != nil {
			run := take(&in.Scope)
			s.beforeEdit(ctx, in.Workspace, run, intents)
			open.Store(in.SessionID, run)
		}
		return hook.Outcome{}, nil
	}
	after := func(ctx context.Context, in *hook.Called) (hook.Outcome, error) {
		run := take(&in.Scope)
		for _, touch := range in.Workspace.Touched() {
			if touch.Changed && !slices.Contains(run.changed, touch.Path) {
				run.changed = append(run.changed, touch.Path)
			}
		}
		switch {
		case len(run.changed) == 0 || !s.reportsTo(in.Workspace):
		case editFollows(run.reply, in.Call.ID):
			open.Store(in.SessionID, run)
		default:
			in.Result.Text += s.afterEdit(ctx, in.Workspace, run, in.Result.Detail)
		}
		return hook.Outcome{}, nil
	}
	return []hook.Hook{{Name: "lsp-diagnostics", Calling: before, Called: after}}
}

// series is a run of edits in one reply.
type series struct {
	reply     *chat.Message
	changed   []string           // real paths
	baselines map[string]checkup // each file's errors before its first edit, where they are known
}

// editFollows reports whether the reply's next call after this one is a file tool's change.
func editFollows(reply *chat.Message, callID string) bool {
	calls := reply.Calls()
	next := slices.IndexFunc(calls, func(c *chat.Call) bool { return c.ID == callID }) + 1
	return next > 0 && next < len(calls) && edits.Intents(calls[next]) != nil
}

// reportsTo reports whether there is a server, and the agent may hear its diagnostics.
func (s *Servers) reportsTo(w *workspace.Workspace) bool {
	s.mu.Lock()
	running := len(s.running) > 0
	s.mu.Unlock()
	return running && w.Rights().Offers("lsp_diagnostics", key)
}

func (s *Servers) errorsIn(ctx context.Context, w *workspace.Workspace, path string) checkup {
	if !w.Exists(path) || !w.Rights().CanRead(path) {
		return checkup{}
	}
	return s.check(ctx, w, s.upFor(w, path), path, client.Error, editWait)
}

// beforeEdit notes the errors of the files that a call is the first of its series to change.
func (s *Servers) beforeEdit(ctx context.Context, w *workspace.Workspace, run *series, intents []edits.Intent) {
	ctx, cancel := context.WithTimeout(ctx, 2*editWait)
	defer cancel()
	for _, intent := range intents {
		path, source := w.RealPath(w.Respell(intent.Path)), w.RealPath(w.Respell(cmp.Or(intent.From, intent.Path)))
		if slices.Contains(run.changed, path) || len(s.upFor(w, path)) == 0 {
			continue
		}
		if c, known := run.baselines[source]; known && source != path {
			run.baselines[path] = c
		} else if len(run.baselines) < maxEdited {
			if c := s.errorsIn(ctx, w, source); len(c.unknown) == 0 {
				run.baselines[path] = c
			}
		}
	}
}

// afterEdit describes the errors of the files that a series changed, and puts those that it lists in the call's detail.
func (s *Servers) afterEdit(ctx context.Context, w *workspace.Workspace, run *series, detail chat.Detail) (note string) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*editWait, fmt.Errorf("no report within %v", 2*editWait))
	defer cancel()
	checked := 0
	for _, path := range run.changed {
		if len(s.upFor(w, path)) == 0 {
			continue
		}
		if checked++; checked > maxEdited {
			return note + "\n\nThe other files were not checked for errors."
		}
		c, heading, old := s.errorsIn(ctx, w, path), "Errors:", 0
		if earlier, known := run.baselines[path]; known {
			heading, old = "New errors:", c.without(earlier)
		}
		lines := c.lines(w.Rel(path), maxAfterEdit)
		if len(c.findings) > 0 {
			lines = slices.Insert(lines, 0, heading)
			if found := chat.DiagnosticsOf(detail); found != nil {
				found[path] = c.findings[:min(len(c.findings), maxAfterEdit)]
			}
		}
		if old > 0 {
			lines = append(lines, fmt.Sprintf("%s still has %s from before.", w.Rel(path), text.Count(old, "error")))
		}
		if len(lines) > 0 {
			note += "\n\n" + strings.Join(lines, "\n")
		}
	}
	return note
}

// without drops the findings that were there before, and counts them. Lines
// move, so one is known by its message and, among equals, by the text of its line.
func (c *checkup) without(earlier checkup) (old int) {
	left := slices.Clone(earlier.findings)
	for _, sameLine := range []bool{true, false} {
		c.findings = slices.DeleteFunc(c.findings, func(f finding) bool {
			i := slices.IndexFunc(left, func(e finding) bool { return e.Message == f.Message && (!sameLine || e.preview == f.preview) })
			if i >= 0 {
				left = slices.Delete(left, i, i+1)
			}
			return i >= 0
		})
	}
	unlisted := min(c.unlisted, earlier.unlisted)
	c.unlisted -= unlisted
	return len(earlier.findings) - len(left) + unlisted
}
