package api

import (
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Target says which change is meant. The zero value is all that is uncommitted.
type Target struct {
	// Base makes it the working tree against its merge base with this ref.
	Base string `json:"base,omitempty"`
	// Trunk is like Base, for the branch that others usually start from.
	Trunk bool `json:"trunk,omitempty"`
	// Commit makes it that commit against its first parent.
	Commit string `json:"commit,omitempty"`
}

// ReviewEvent is logged at the end of a review.
const ReviewEvent chat.Kind[*Review] = "review"

// Review is what a review found. Its JSON is public.
type Review struct {
	Change string `json:"change"` // in words
	Files  int    `json:"files"`
	// Complete says that the reviewer gave its findings as data. Otherwise all that it said is in Summary.
	Complete bool   `json:"complete"`
	Summary  string `json:"summary"`
	// Findings are ranked by severity, and then the confirmed ones first.
	Findings []Finding `json:"findings"`
}

// Claim is a finding as the reviewer gives it.
type Claim struct {
	Severity string `json:"severity" enum:"critical,high,medium,low"`
	File     string `json:"file" desc:"From the project's root"`
	Line     int    `json:"line" desc:"In the new file"`
	Title    string `json:"title"`
	Body     string `json:"body" desc:"The input that triggers it, the consequence and the fix"`
	Command  string `json:"command,omitempty" desc:"A shell command that fails because of it"`
}

// Finding is a claim, with what reeve saw of it.
type Finding struct {
	Claim
	Confirmed bool   `json:"confirmed"`
	Trial     *Trial `json:"trial,omitempty"`
}

// Trial is how a finding's command went.
type Trial struct {
	Outcome TrialOutcome `json:"outcome"`
	Output  string       `json:"output"`
	// Before is its outcome without the change. It is only tried if the command fails with it.
	Before TrialOutcome `json:"before,omitempty"`
}

// TrialOutcome is how a command ended.
type TrialOutcome string

// The outcomes.
const (
	TrialFails  TrialOutcome = "fails"
	TrialPasses TrialOutcome = "passes"
	// TrialNotRun is the outcome of a command that was refused, not found, hindered by the sandbox, or too slow.
	TrialNotRun TrialOutcome = "not-run"
)

// Markdown returns the report for people. It reads well as plain text too.
func (r *Review) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Reviewed %s, in %s", r.Change, text.Count(r.Files, "file"))
	switch {
	case !r.Complete:
		b.WriteString(". The reviewer gave no list of findings. It said:")
	case len(r.Findings) == 0:
		b.WriteString(": no findings.")
	default:
		fmt.Fprintf(&b, ": %s.", text.Count(len(r.Findings), "finding"))
	}
	if r.Summary != "" {
		b.WriteString("\n\n" + r.Summary)
	}
	for i, f := range r.Findings {
		marker, kind := fmt.Sprint(i+1, ". "), f.Severity
		if f.Confirmed {
			kind += ", confirmed"
		}
		item := fmt.Sprintf("[%s] %s:%d: %s\n%s%s", kind, text.Line(f.File, 300), f.Line, text.Line(f.Title, 200), strings.TrimSpace(f.Body), f.evidence())
		b.WriteString("\n\n" + marker + strings.ReplaceAll(item, "\n", "\n"+strings.Repeat(" ", len(marker))))
	}
	return b.String()
}

func (f Finding) evidence() string {
	var lead string
	switch t := f.Trial; {
	case f.Command == "":
		return ""
	case t == nil || t.Outcome == TrialNotRun:
		lead = "Not confirmed: this could not be run."
	case t.Outcome == TrialPasses:
		lead = "Not confirmed: this was meant to fail, and it passes."
	case t.Before == TrialPasses:
		lead = "This fails with the change, and passes without it."
	case t.Before == TrialFails:
		lead = "This fails with the change, and also without it."
	default:
		lead = "This fails with the change."
	}
	shown := "$ " + strings.TrimSpace(f.Command)
	if t := f.Trial; t != nil && t.Outcome != TrialPasses {
		lines := strings.Split(t.Output, "\n")
		shown += "\n" + strings.Join(lines[max(len(lines)-8, 0):], "\n")
	}
	return "\n" + lead + "\n" + text.Fenced(shown, "")
}
