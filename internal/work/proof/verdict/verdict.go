// Package verdict decides what a check's runs on old and new trees show.
//
// [Weigh] is a pure function of its arguments. It asks for each run when it
// needs it, so a run that could not change the finding is never made. Prompts,
// plans, the fleet and `reeve prove` all come to their verdict through it and
// [receipt.Receipt.Decide], which sums up the findings.
package verdict

import (
	"slices"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/report"
	"github.com/reeve/reeve/internal/sys/text"
)

// Change is what differs between the starting and the final tree.
type Change struct {
	// Code says that anything but tests differs.
	Code bool
	// Dependencies says that a manifest or a lock file is among that.
	Dependencies bool
	// Tests are the changed tests, fixtures, runner settings and scripts of the check.
	Tests []string
	// NewTests says that there are new tests which are in every tree, such as one that the check names.
	NewTests bool
	// Runner says that a runner setting or a script is among those.
	Runner bool
	// Untested says that the starting tree had no test file.
	Untested bool
	// Examples are the source files in which a doctest was edited or removed.
	Examples []string
}

// Run is a check's result on one tree.
type Run struct {
	Passed bool
	Report report.Report
	// Broken, if not empty, says why a failure tells nothing of the tree: a
	// timeout, a missing program, or a tree that could not be made.
	Broken string
	// Undefined says that the check asks for a package script or a make target that the tree lacks.
	Undefined bool
	// Impossible says that the tree could not be made, so the check never ran.
	Impossible bool
	// Copied, if not empty, says why it ran in a copy and not at the project's path.
	Copied string
	// Suspect says that the view itself may have made it fail.
	Suspect bool
}

// Lab returns the check's result on a tree. It must give the same answer each
// time, and the same for two names of one tree: with no changed tests, Without is Start.
type Lab func(receipt.Tree) Run

// Result is a finding, with the reason for any but [receipt.Witnessed].
type Result struct {
	Finding receipt.Finding
	Reason  string
}

// Weigh judges a check that passes on the final tree. If wantWitness is false,
// because another check has one, it runs no more than it takes to see that no test was lost.
func Weigh(change Change, wantWitness bool, lab Lab) Result {
	w := &weighing{Change: change, lab: lab, final: lab(receipt.Final)}
	if len(w.Tests) > 0 {
		if result, settled := w.oldTests(); settled {
			return result
		}
	}
	switch {
	case !w.Code && len(w.Tests) == 0 && !w.NewTests:
		return noWitness("nothing was changed")
	case !w.Code:
		return noWitness("only tests were changed")
	case !wantWitness && !w.final.Report.Known():
		return noWitness("another check has the witness")
	}
	if result, lost := w.lostTests(); lost {
		return result
	}
	return w.witness()
}

type weighing struct {
	Change
	lab   Lab
	final Run
	// viewPassed is set once the check has passed in a view, which makes a control needless.
	viewPassed bool
}

func noWitness(reason string) Result  { return Result{receipt.NoWitness, reason} }
func doubted(reason string) Result    { return Result{receipt.Doubted, reason} }
func undermined(reason string) Result { return Result{receipt.Undermined, reason} }

func skipsOrMisses(lost string) Result {
	return undermined("the new code makes the runner skip or miss tests: " + lost)
}

// inView runs the check on a tree that differs from the final one.
func (w *weighing) inView(tree receipt.Tree) Run {
	run := w.lab(tree)
	w.viewPassed = w.viewPassed || run.Passed
	return run
}

// viewsFail says why no failure in a view means anything, or returns "".
func (w *weighing) viewsFail() string {
	if w.viewPassed {
		return ""
	}
	control := w.inView(receipt.Control)
	switch {
	case control.Passed:
		return ""
	case control.Copied != "":
		return "the check fails in any copy of the project, and " + control.Copied
	}
	return "the check fails in any view of the project, or when it runs a second time"
}

// oldTests runs the starting tests on the new code. The result is settled unless they hold.
func (w *weighing) oldTests() (result Result, settled bool) {
	old := w.inView(receipt.OldTests)
	const unknown = "tests were changed, and their old versions could not be tried: "
	switch {
	case old.Passed, onlyUncovered(old) && !w.Runner:
		return Result{}, false
	case old.Impossible:
		return doubted(unknown + old.Broken), true
	}
	start := w.inView(receipt.Start)
	if why := w.viewsFail(); why != "" {
		return doubted(unknown + why), true
	}
	if start.Impossible {
		return undermined("it passes only because tests were changed, and whether on purpose cannot be told: " + start.Broken), true
	}
	if foundNone(old) && foundNone(start) {
		return Result{}, false
	}
	if w.Untested && !start.Passed && !old.Report.Known() {
		return doubted("the project had no tests at the start, so all that the check runs is new"), true
	}
	if old.Undefined && start.Undefined {
		return doubted("the script or target that the check runs is new, so it is not your check"), true
	}
	names := few(slices.Concat(old.Report.Failing(), old.Report.Unloaded))
	if names == "" {
		names = few(w.Tests)
	}
	if why := w.notOnPurpose(old, start); why != "" {
		return undermined("it passes only because tests were changed. The old versions fail (" + names + "), " + why), true
	}
	if lost := lostBetween(w.lab(receipt.Without).Report, w.final.Report); lost != "" {
		return skipsOrMisses(lost), true
	}
	return doubted("behaviour was changed on purpose: old tests that passed at the start fail now, " +
		"and their new versions fail without the change (" + names + ")"), true
}

// foundNone reports whether a runner failed for no other reason than that it found no test.
func foundNone(run Run) bool {
	r := run.Report
	return run.Broken == "" && r.Known() && r.Passed+r.Failed+r.Skipped+len(r.Unloaded) == 0 && !r.Partial
}

// onlyUncovered reports whether every test passed, and the check failed for want of coverage.
func onlyUncovered(run Run) bool {
	r := run.Report
	return run.Broken == "" && r.Known() && r.Uncovered && r.Failed == 0 && !incomplete(r)
}

// notOnPurpose says why old tests that fail on the new code were not simply
// brought up to date with it. It returns "" if they were.
func (w *weighing) notOnPurpose(old, start Run) string {
	if !w.Code || !start.Passed && !onlyNewlyBroken(old.Report, start.Report) {
		return "as they did at the start"
	}
	without := w.inView(receipt.Without)
	if without.Passed || without.Broken != "" {
		return "and no new version fails without the change"
	}
	broken := old.Report
	switch {
	case !broken.Known():
		return ""
	case broken.Failed == 0 && len(broken.Unloaded) == 0 && w.Runner:
		return "in a step that the change took out of the check"
	case len(broken.Unloaded) > 0 && ran(w.final.Report) < ran(start.Report):
		return "and fewer tests run than at the start"
	}
	orphans := slices.DeleteFunc(families(broken), func(family string) bool {
		return hasNewVersion(family, broken, without.Report, w.final.Report)
	})
	orphans = withoutRenamed(orphans, broken, without.Report, w.final.Report)
	if len(orphans) > 0 {
		return "and no test of the same or a like name fails without the change (" + few(orphans) + ")"
	}
	return ""
}

// lostTests looks for tests that the new code makes the runner skip or miss. Each
// comparison is of the same tests on the old code and on the new.
func (w *weighing) lostTests() (result Result, found bool) {
	without := w.inView(receipt.Without)
	lost := lostBetween(without.Report, w.final.Report)
	if lost == "" && len(w.Tests) > 0 {
		// The final tests say nothing of an old one that is gone, nor of any if they do not compile.
		old := w.lab(receipt.OldTests).Report
		if incomplete(without.Report) || old.Skipped > without.Report.Skipped {
			lost = lostBetween(w.inView(receipt.Start).Report, old, w.final.Report)
		}
	}
	if lost != "" {
		return skipsOrMisses(lost), true
	}
	// A doctest cannot be told from its code, so it ran here as it was at the start.
	for _, test := range without.Report.Tests {
		if test.Doc && test.Outcome == report.Failed && inOneOf(test.File, w.Examples) {
			return undermined("it passes only because a failing example was changed (" + text.Line(test.Name, 200) + ")"), true
		}
	}
	return Result{}, false
}

// witness decides whether the check's failure without the change is owed to the change.
func (w *weighing) witness() Result {
	without := w.lab(receipt.Without)
	// If the runner reports, and names no failure, something failed before or after the tests.
	noTestFailed := (without.Report.Known() || w.final.Report.Known()) && without.Report.Failed == 0
	switch {
	case w.final.Report.Known() && ran(w.final.Report)+w.final.Report.Scripts == 0:
		return noWitness("the check ran no test")
	case without.Passed && without.Copied != "":
		return noWitness("the check also passes without the change, but it ran in a copy and may have used the project's own files; " + without.Copied)
	case without.Passed && without.Report.Known() && ran(without.Report) < ran(w.final.Report):
		return noWitness("the check also passes without the change, where some of its tests do not run")
	case without.Passed:
		return noWitness("the check also passes without the change: a refactor, or no test covers it")
	case without.Broken != "":
		return noWitness("without the change the check gave no answer: " + without.Broken)
	}
	if without.Suspect || without.Copied != "" || noTestFailed {
		if why := w.viewsFail(); why != "" {
			return noWitness(why)
		}
	}
	if noTestFailed && w.Dependencies && w.lab(receipt.NewDependencies).Passed {
		return noWitness("without the change the check fails only for want of its new dependencies")
	}
	return Result{Finding: receipt.Witnessed}
}
