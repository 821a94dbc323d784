package transcript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
)

// checking is a check of the examination under way.
type checking struct {
	receipt.Progress
	began      int64
	background bool
}

// Background notes that the checks that are running have been sent to the background.
func (t *Transcript) Background() {
	for i := range t.checks {
		t.checks[i].background = true
	}
}

// dropEndedChecks leaves those that go on in the background.
func (t *Transcript) dropEndedChecks() {
	t.checks = slices.DeleteFunc(t.checks, func(c checking) bool { return c.Evidence != nil })
}

// prove draws the events about criteria and their checks.
func (t *Transcript) prove(e chat.Event) {
	if list, ok := receipt.ChecklistEvent.Of(e); ok {
		t.declare(list.Criteria)
	} else if p, ok := receipt.ProgressEvent.Of(e); ok {
		behind := slices.ContainsFunc(t.checks, func(c checking) bool { return c.background }) // as are all of one examination
		t.checks = append(slices.DeleteFunc(t.checks, func(c checking) bool { return c.Check == p.Check && c.Tree == p.Tree }), checking{p, e.Time, behind})
	} else if r, ok := receipt.RetryEvent.Of(e); ok {
		t.finishing = false
		said := fmt.Sprintf("Not done: retry %d of %d.", r.Number, r.Of)
		if r.Why != "" {
			said = fmt.Sprintf("Not done, retry %d of %d: %s.", r.Number, r.Of, text.Line(r.Why, 400))
		}
		t.dropEndedChecks()
		if r.Same {
			said += " The last attempt tried nothing new."
		}
		t.Note(labelled("VERIFY", append(t.checklist(t.criteria), style.Warn.Block(said, t.Inner()-labelWidth)...))...)
	} else if r, ok := receipt.Event.Of(e); ok && (r.Unfinished == "" || t.Full) {
		t.verdict(r)
	} else if stage, ok := receipt.PhaseEvent.Of(e); ok {
		t.Note((style.Muted | style.Bold).Block(stage.String(), t.Inner())...)
	} else if command, ok := receipt.StandingEvent.Of(e); ok && command == "" {
		t.Say("Removed the checks that you had added.")
	} else if ok {
		t.Note(labelled("CHECK", style.Plain.Text(command).Add(style.Muted, " must pass before work that changes files is done.").Wrap(t.Inner()-labelWidth))...)
	}
}

// declare prints the criteria when the model has added or reworded one, unless their results are about to follow.
func (t *Transcript) declare(criteria []receipt.Criterion) {
	isNew := func(c receipt.Criterion) bool {
		return c.Owner == receipt.Model && !slices.ContainsFunc(t.criteria, func(old receipt.Criterion) bool { return old.ID == c.ID && old.State == c.State })
	}
	if !t.finishing && slices.ContainsFunc(criteria, isNew) {
		var rows []style.Line
		for _, c := range criteria {
			c.Status, c.Evidence = receipt.Pending, nil
			rows = append(rows, t.criterion(c)...)
		}
		t.Note(labelled("GOAL", rows)...)
	}
	t.criteria = criteria
	t.dropEndedChecks()
}

func (t *Transcript) checklist(criteria []receipt.Criterion) (rows []style.Line) {
	for _, c := range criteria {
		rows = append(rows, t.criterion(c)...)
	}
	return rows
}

func criterionMark(s receipt.Status) style.Line {
	switch s {
	case receipt.Passed, receipt.Fails:
		return outcome(s == receipt.Passed).Add(style.Plain, " ")
	case receipt.Attested, receipt.Flaky:
		return style.Warn.Text("~ ")
	case receipt.Dropped:
		return style.Muted.Text("– ")
	case receipt.Pending, receipt.Unchecked:
	}
	return style.Muted.Text("○ ")
}

// criterion draws a state with its checks, and under it the output of those that failed.
func (t *Transcript) criterion(c receipt.Criterion) []style.Line {
	state, width := text.Line(c.State, 200), t.Inner()-labelWidth
	var facts []string
	var output []style.Line
	for _, k := range c.Checks {
		if name := text.Line(k.String(), 100); !strings.Contains(state, name) {
			facts = append(facts, name)
		}
	}
	for _, e := range c.Evidence {
		if facts = append(facts, ended(e)); !e.Passed && e.Content != e.Reason || t.Full {
			output = append(output, t.lastLines(e.Content, width-4, outputRows)...)
		}
	}
	if c.Status != receipt.Passed && c.Status != receipt.Fails && c.Status != receipt.Pending {
		facts = append(facts, string(c.Status))
	}
	row := style.Plain.Text(state).Add(style.Muted, strings.TrimRight("  "+style.Dotted(facts...), " "))
	return append(style.Hang(criterionMark(c.Status), row, width), style.Prefix(style.Faint.Text("  │ "), output)...)
}

// ended says why a check failed, or else how long it took if that is worth saying.
func ended(e check.Evidence) string {
	if !e.Passed || e.Seconds < 0.1 {
		return text.Line(e.Reason, 200)
	}
	return Duration(wait.Seconds(e.Seconds))
}

func (t *Transcript) verdict(r *receipt.Receipt) {
	changed, width := text.Count(len(r.Changed), "file")+" changed", t.Inner()-labelWidth
	if r.Verdict == receipt.Unverified {
		t.Note(style.Faint.Block("Unverified: "+changed+" and no check ran. /check COMMAND adds one.", t.Inner())...)
		return
	}
	ink, remarks := style.Warn, r.Reasons
	switch r.Verdict {
	case receipt.Proven:
		ink = style.Good
	case receipt.Pass:
		ink = style.Accent
	case receipt.Failed:
		ink, remarks = style.Bad, slices.DeleteFunc(slices.Clone(remarks), func(s string) bool { return strings.Contains(s, " fails: ") }) // the list shows those
		if n := len(r.Diagnoses); n > 0 {
			remarks = append(remarks, "the agent's diagnosis: "+r.Diagnoses[n-1].Cause)
		}
	case receipt.SelfChecked, receipt.Unverified:
	}
	if r.Challenge != nil {
		remarks = append(slices.Clip(remarks), "challenge: "+r.Challenge.Line())
	}
	if r.Blocked != "" {
		remarks = append(slices.Clip(remarks), "blocked: "+r.Blocked)
	}
	if r.Ownership.Disowned() {
		remarks = append(slices.Clip(remarks), "the agent does not stand by its approach: "+r.Ownership.Approach)
	}
	if len(r.Changed) == 0 {
		changed = "no file changed"
	}
	t.dropEndedChecks()
	rows := append(t.checklist(r.Criteria), experimentRows(r, width)...)
	rows = append(rows, (ink|style.Bold).Text(strings.ToUpper(string(r.Verdict))).Add(style.Muted, "  "+changed+" · /receipt").Wrap(width)...)
	for _, remark := range remarks {
		rows = append(rows, style.Muted.Block(text.Line(strings.ReplaceAll(remark, "with --check", "with /check"), 400), width)...)
	}
	t.Note(labelled("VERIFY", rows)...)
}

// experimentRows draws each experiment as a small table.
func experimentRows(r *receipt.Receipt, width int) (lines []style.Line) {
	inks := map[string]style.Style{receipt.Good: style.Good, receipt.Bad: style.Bad, receipt.Neutral: style.Muted}
	for _, e := range r.Experiments {
		rows := e.Rows()
		if len(r.Criteria) > 1 && len(rows) > 0 {
			lines = append(lines, style.Muted.Block(text.Line(e.Check, 200), width)...)
		}
		for _, row := range rows {
			result := style.Plain.Text(fmt.Sprintf("%-*s  %-6s", e.LabelWidth(), row.Label, row.Result)).Add(style.Muted, "  "+row.Detail)
			lines = append(lines, style.Hang(inks[row.Mark].Text("  "+row.Mark+" "), result, width)...)
		}
	}
	return lines
}

func (t *Transcript) liveChecks(now int64) (rows []style.Line) {
	for _, c := range t.checks {
		mark, remark := style.Accent.Text("◐"), elapsed(c.began, now)
		name := c.Check
		if c.Tree != "" {
			name += " (" + strings.ToLower(c.Tree.Label()) + ")"
		}
		switch {
		case c.Evidence != nil && c.Tree != "": // the verdict says what its result means
			mark, remark = style.Muted.Text(receipt.Neutral), style.Muted.Text(ended(*c.Evidence))
		case c.Evidence != nil:
			mark, remark = outcome(c.Evidence.Passed), style.Muted.Text(ended(*c.Evidence))
		case c.background:
			remark = style.Muted.Text(inBackground)
		}
		rows = append(rows, t.heading(mark, "check", name, remark)...)
	}
	return rows
}
