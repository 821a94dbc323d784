package review

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

// Event is logged at the end of a review.
const Event chat.Kind[*Report] = "review"

// Report is what a review found. Its JSON is public.
type Report struct {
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
	Outcome Outcome `json:"outcome"`
	Output  string  `json:"output"`
	// Before is its outcome without the change. It is only tried if the command fails with it.
	Before Outcome `json:"before,omitempty"`
}

// Outcome is how a command ended.
type Outcome string

// The outcomes.
const (
	Fails  Outcome = "fails"
	Passes Outcome = "passes"
	// NotRun is the outcome of a command that was refused, not found, hindered by the sandbox, or too slow.
	NotRun Outcome = "not-run"
)

type answer struct {
	Findings []Claim `json:"findings"`
	Summary  string  `json:"summary" desc:"One or two sentences on the change as a whole"`
}

// tool returns the tool through which the reviewer fills in the report.
func (r *Report) tool() *tool.Tool {
	give := func(_ context.Context, call *tool.Call, a answer) (tool.Result, error) {
		w, findings := call.Workspace, []Finding{}
		for _, claim := range a.Findings {
			name, inside := strings.CutPrefix(filepath.Clean(claim.File), w.Root()+"/")
			if !inside && !filepath.IsLocal(name) || claim.Line < 1 || claim.Severity == "" {
				return tool.Result{}, fmt.Errorf("%q needs a severity, a file of the project and a line from 1; call again with all findings", claim.Title)
			}
			claim.File, claim.Title, claim.Body = name, w.Rights().Mask(claim.Title), w.Rights().Mask(claim.Body)
			findings = append(findings, Finding{Claim: claim})
		}
		r.Findings, r.Summary, r.Complete = findings, w.Rights().Mask(a.Summary), true
		return tool.Result{Text: "Recorded. You may stop.", Title: text.Count(len(findings), "finding")}, nil
	}
	return tool.New(tool.Spec[answer]{Name: "findings", Effect: chat.Talks, Doc: "Give all your findings, once you have looked.", Run: give})
}

func (r *Report) rank() {
	place := func(f Finding) int {
		n := 2 * slices.Index([]string{"critical", "high", "medium", "low"}, f.Severity)
		if !f.Confirmed {
			n++
		}
		return n
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return place(a) - place(b) })
}

// Markdown returns the report for people. It reads well as plain text too.
func (r *Report) Markdown() string {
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
	case t == nil || t.Outcome == NotRun:
		lead = "Not confirmed: this could not be run."
	case t.Outcome == Passes:
		lead = "Not confirmed: this was meant to fail, and it passes."
	case t.Before == Passes:
		lead = "This fails with the change, and passes without it."
	case t.Before == Fails:
		lead = "This fails with the change, and also without it."
	default:
		lead = "This fails with the change."
	}
	shown := "$ " + strings.TrimSpace(f.Command)
	if t := f.Trial; t != nil && t.Outcome != Passes {
		lines := strings.Split(t.Output, "\n")
		shown += "\n" + strings.Join(lines[max(len(lines)-8, 0):], "\n")
	}
	fence := text.Fence(shown)
	return "\n" + lead + "\n" + fence + "\n" + shown + "\n" + fence
}
