package receipt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// The marks of a [Row].
const (
	Good    = "✓" // the run came out as a proof needs it to
	Bad     = "✗"
	Neutral = "·"
)

// Row is one run of an experiment as clean words, for any table.
type Row struct {
	Mark, Label, Result, Detail string
}

// Rows returns the experiment's table. One that ran only on the final tree has none.
func (e Experiment) Rows() (rows []Row) {
	if len(e.Runs) < 2 {
		return nil
	}
	for _, run := range e.Runs {
		row := Row{Mark: run.Bearing.mark(), Label: text.Line(run.Tree.Label(), 40), Result: "fails", Detail: text.Line(run.Summary, 200)}
		if run.Passed {
			row.Result = "passes"
		}
		rows = append(rows, row)
	}
	return rows
}

// Table returns the experiments as lines for a terminal, to stand under their
// criteria. Titled puts each check above its rows, which a lone criterion makes needless.
func Table(experiments []Experiment, titled bool) (lines []string) {
	for _, e := range experiments {
		rows := e.Rows()
		if len(rows) > 0 && titled {
			lines = append(lines, text.Line(e.Check, lineLength))
		}
		for _, row := range rows {
			line := fmt.Sprintf("  %s %-*s  %-6s  %s", row.Mark, e.LabelWidth(), row.Label, row.Result, row.Detail)
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	return lines
}

// LabelWidth is the length of the longest label among the rows.
func (e Experiment) LabelWidth() (width int) {
	for _, row := range e.Rows() {
		width = max(width, len(row.Label))
	}
	return width
}

func (b Bearing) mark() string {
	switch b {
	case For:
		return Good
	case Against:
		return Bad
	}
	return Neutral
}

// summarised returns the experiment with each run's bearing and summary.
func (e Experiment) summarised() Experiment {
	e.Runs = slices.Clone(e.Runs)
	for i, run := range e.Runs {
		switch {
		case run.Tree == Final, run.Tree == OldTests && run.Passed, run.Tree == Without && e.Finding == Witnessed:
			e.Runs[i].Bearing = For
		case run.Tree == OldTests && e.Finding == Undermined:
			e.Runs[i].Bearing = Against
		}
		e.Runs[i].Summary = run.summary()
	}
	return e
}

func (r Run) summary() string {
	var parts []string
	if t := r.Tests; t != nil {
		unit := "test"
		if t.Packages {
			unit = "package"
		}
		switch {
		case t.Failed > 0 && !t.Packages:
			parts = append(parts, fmt.Sprintf("%d of %s failed", t.Failed, text.Count(t.Ran, unit)))
		case t.Failed > 0:
			parts = append(parts, fmt.Sprint(t.Failed, " failed"))
		case t.Ran > 0 || len(t.Unloaded) == 0:
			parts = append(parts, text.Count(t.Ran, unit)+" ran")
		}
		if t.Skipped > 0 {
			parts = append(parts, fmt.Sprint(t.Skipped, " skipped"))
		}
		if len(t.Unloaded) > 0 {
			parts = append(parts, text.Count(len(t.Unloaded), "suite")+" did not build or load")
		}
		if names := slices.Concat(t.Failing, t.Unloaded); len(names) > 0 {
			parts[len(parts)-1] += ": " + strings.Join(names[:min(len(names), 3)], ", ")
		}
	}
	if !r.Passed && (r.Tests == nil || len(r.Tests.Failing)+len(r.Tests.Unloaded) == 0) {
		parts = append(parts, r.Reason)
	}
	if r.Copy {
		parts = append(parts, "in a copy")
	}
	return text.Line(strings.Join(parts, ", "), 200)
}

// Line says what came of a challenge, or nothing if there was none.
func (c *Challenge) Line() string {
	if c == nil {
		return ""
	}
	line := "no test could be tried"
	switch c.Outcome {
	case Withstood:
		line = "the code passed a fresh agent's test"
	case Mended:
		line = "a fresh agent's test failed, and the code was mended"
	case OpenFault:
		line = "a fresh agent's test fails"
	case NoChallenge:
	}
	return strings.TrimSuffix(line+": "+c.Note, ": ")
}
