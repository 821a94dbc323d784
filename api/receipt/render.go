package receipt

import (
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	lineLength  = 400
	shownOutput = 2000 // bytes from the end of each piece of evidence
)

// Meaning says in one sentence what the verdict shows.
func (r *Receipt) Meaning() string {
	switch r.Verdict {
	case Proven:
		if r.Version == 1 {
			return "Your checks pass on the final tree, and no existing test or runner setting changed."
		}
		return "A check of yours fails without the change and passes with it, and the old tests hold."
	case Pass:
		return "Your checks pass and the old tests hold, but none was seen to need the change."
	case SelfChecked:
		return "The checks pass, but that is not proof."
	case Unverified:
		return "No check ran."
	case Failed:
	}
	return "The work does not meet its criteria."
}

// Line returns the criterion as one clean line of a checklist.
func (c *Criterion) Line() string {
	return text.Line(fmt.Sprintf("%s %s: %s (%s)", c.Status.Mark(), c.ID, c.State, c.standing()), lineLength)
}

func (c *Criterion) standing() string {
	s := fmt.Sprintf("%s's, %s", c.Owner, c.Status)
	switch {
	case c.Status == Pending:
		s = fmt.Sprintf("%s's, not run yet", c.Owner)
	case c.Status.Holds() && c.Baseline == Fails:
		s += ", failed before"
	case c.Status.Holds() && c.Baseline.Holds():
		s += ", also when declared"
	}
	if len(c.Amendments) > 0 {
		s += ", amended"
	}
	return s
}

// fact is a labelled line of a receipt.
type fact struct{ label, text string }

// facts lists what is worth saying beside the verdict and the criteria.
func (r *Receipt) facts() (facts []fact) {
	add := func(label, s string) {
		if s != "" {
			facts = append(facts, fact{label, text.Line(s, 2*lineLength)})
		}
	}
	for _, reason := range r.Reasons {
		add("Reason", reason)
	}
	add("Challenge", r.Challenge.Line())
	add("Blocked", r.Blocked)
	if n := len(r.Diagnoses); n > 0 {
		add("Diagnosis", strings.TrimSuffix(r.Diagnoses[n-1].Cause+"; "+r.Diagnoses[n-1].Change, "; "))
	}
	if o := r.Ownership; o.Disowned() {
		add("Doubt", fmt.Sprintf("the agent does not stand by its approach: “%s” Alternatives: “%s”", o.Approach, o.Alternatives))
	} else if o != nil {
		add("Approach", o.Approach)
	}
	add("Summary", r.Summary)
	add("Changed", Few(r.Changed))
	add("Volatile", Few(r.Volatile))
	var denied []string
	for _, d := range r.Denied {
		denied = append(denied, d.Tool+" "+text.Line(d.Target, 60))
	}
	add("Denied", Few(denied))
	if r.Tree != "" && r.Attempts == 0 && r.Start != nil {
		add("Tree", text.Head(r.Tree, 12)+", against the commit "+text.Head(r.Start.Commit, 12))
	} else if r.Tree != "" {
		add("Tree", text.Head(r.Tree, 12)+", after "+text.Count(r.Attempts, "attempt"))
	}
	return facts
}

// Text returns the receipt for a terminal. Its first line has the verdict.
func (r *Receipt) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Receipt: %s. %s\n", text.Line(string(r.Verdict), 20), r.Meaning())
	for _, c := range r.Criteria {
		fmt.Fprintf(&b, "  %s\n", c.Line())
	}
	for _, line := range Table(r.Experiments, len(r.Criteria) > 1) {
		fmt.Fprintf(&b, "  %s\n", line)
	}
	for _, f := range r.facts() {
		fmt.Fprintf(&b, "  %-9s %s\n", f.label, f.text)
	}
	if r.Tree != "" {
		fmt.Fprintf(&b, "  %s\n", notCovered)
	}
	return b.String()
}

// Markdown returns the receipt for a pull request.
func (r *Receipt) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "## Receipt: %s\n\n%s\n\n", escape(string(r.Verdict)), r.Meaning())
	if len(r.Criteria) > 0 {
		b.WriteString("| | Criterion | State | Standing |\n|---|---|---|---|\n")
		for _, c := range r.Criteria {
			fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", c.Status.Mark(), escape(c.ID), escape(c.State), escape(c.standing()))
		}
		b.WriteString("\n")
	}
	for _, e := range r.Experiments {
		if rows := e.Rows(); len(rows) > 0 {
			fmt.Fprintf(&b, "| | %s | Result | Tests |\n|---|---|---|---|\n", escape(e.Check))
			for _, row := range rows {
				fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", row.Mark, escape(row.Label), row.Result, escape(row.Detail))
			}
			b.WriteString("\n")
		}
	}
	for _, f := range r.facts() {
		fmt.Fprintf(&b, "- **%s:** %s\n", f.label, escape(f.text))
	}
	if r.Tokens.Total() > 0 {
		fmt.Fprintf(&b, "- **Spent:** %s, $%.4f\n", text.Count(r.Tokens.Total(), "token"), r.Cost)
	}
	fold := func(title, about, details string) {
		fmt.Fprintf(&b, "\n<details><summary>%s</summary>\n\n%s\n\n%s\n\n</details>\n", title, escape(about), text.Fenced(text.Clean(details), "text"))
	}
	for _, c := range r.Criteria {
		if details := c.details(); details != "" {
			fold("Evidence", c.ID, details)
		}
	}
	for _, e := range r.Experiments {
		for _, run := range e.Runs {
			if run.Output != "" {
				fold("Experiment", run.Tree.Label(), "$ "+e.Check+"\n"+run.Output)
			}
		}
	}
	if c := r.Challenge; c != nil && c.Diff != "" {
		fold("Challenge", c.Line(), strings.TrimSpace(c.Diff+"\n"+c.Output))
	}
	fmt.Fprintf(&b, "\n%s\n", notCovered)
	return b.String()
}

func (c *Criterion) details() string {
	var parts []string
	for _, a := range c.Amendments {
		parts = append(parts, fmt.Sprintf("Before an amendment: %s %v\nReason: %s", a.State, a.Checks, a.Reason))
	}
	for _, e := range c.Evidence {
		parts = append(parts, fmt.Sprintf("$ %s\n%s\n[%s]", e.Source, text.Tail(e.Content, shownOutput), Outcome(e)))
	}
	return strings.Join(parts, "\n\n")
}

// Outcome says in a few words how a check ended.
func Outcome(e check.Evidence) string {
	if e.Passed {
		return fmt.Sprintf("passed in %.1f s", e.Seconds)
	}
	return "failed: " + text.Line(e.Reason, lineLength)
}

// escape keeps text from being read as markup, a link or a mention.
func escape(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text.Line(s, 2*lineLength), "://", ":\u200b//") {
		if strings.ContainsRune("\\`*_[]<>|&~$", r) {
			b.WriteByte('\\')
		}
		if b.WriteRune(r); r == '@' || r == '#' {
			b.WriteString("\u200b")
		}
	}
	return b.String()
}
