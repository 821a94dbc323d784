package experiment

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/view"
	"github.com/reeve/reeve/internal/work/proof/suite"
	"github.com/reeve/reeve/internal/work/proof/verdict"
)

// Trial is one run of a check.
type Trial struct {
	verdict.Run
	Evidence check.Evidence
	// Read says that the check read one of the swapped files.
	Read bool
}

// Lab runs checks in views, and remembers each result by the tree that gave it.
// The zero Lab is ready. It is for one goroutine at a time.
type Lab struct {
	// Watch, if set, is told of each run as it starts, and again with its evidence.
	Watch func(receipt.Progress)

	trials map[trialKey]Trial
}

type trialKey struct {
	check        check.Check
	final, swaps string // the final tree's fingerprint, and how the tree differs from it
}

// Forget drops what the lab remembers. It is due when something may have changed that no fingerprint covers.
func (l *Lab) Forget() { l.trials = nil }

// Weigh runs the experiments that the verdict needs, for each of the user's
// commands. Final returns a command's evidence on the final tree, where it must
// have passed. The only error is that of ctx.
func (l *Lab) Weigh(ctx context.Context, w Work, final func(check.Check) check.Evidence) (experiments []receipt.Experiment, err error) {
	commands := w.Commands()
	if len(commands) == 0 {
		return nil, nil
	}
	tests := w.Suite()
	strict, lenient := w.strictAndLenient()
	all, excusable := w.trees(strict, tests), !slices.Equal(strict, lenient)
	wantWitness := true
	for _, c := range commands {
		e := l.weighPastLinters(ctx, w, all, c, final(c), wantWitness)
		if e.Finding == receipt.Undermined && excusable {
			// The receipt keeps the runs with every old test, which show what was excused.
			if rest := l.weighPastLinters(ctx, w, w.trees(lenient, tests), c, final(c), false); rest.Finding == receipt.Undermined {
				e = rest
			} else {
				e.Finding, e.Reason = receipt.Doubted, w.excuse(all.Tests)
			}
		}
		wantWitness = wantWitness && e.Finding != receipt.Witnessed
		experiments = append(experiments, e)
	}
	return experiments, context.Cause(ctx)
}

// excuse says why a pass that rests on changed tests is no failure.
func (w Work) excuse(changed []string) string {
	allowed := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !suite.Matches(w.MayChange, name) })
	switch {
	case len(allowed) > 0:
		return "the pass rests on tests that you allowed to change: " + receipt.Few(allowed)
	case len(w.Earlier) == 0:
		return "tests no longer run, which you allowed"
	}
	names := tree.Paths(w.Earlier)
	return "the pass rests on tests that were changed earlier in this session, and you have not committed that: " + receipt.Few(names)
}

func (l *Lab) weigh(ctx context.Context, w Work, t trees, c check.Check, final check.Evidence, wantWitness bool) receipt.Experiment {
	e := receipt.Experiment{Check: c.String()}
	listed := map[string]bool{}
	result := verdict.Weigh(t.Change, wantWitness, func(name receipt.Tree) verdict.Run {
		trial, identity := asTrial(final), string(receipt.Final)
		if r := t.recipes[name]; name == receipt.Control || r.key() != "" {
			trial, identity = l.try(ctx, w, c, name, r), r.key()
		}
		if !listed[identity] && !trial.Impossible {
			listed[identity] = true
			e.Runs = append(e.Runs, trial.summary(name))
		}
		return trial.Run
	})
	e.Finding, e.Reason = result.Finding, result.Reason
	return e
}

// On runs any check on one of the work's trees, in a view.
func (l *Lab) On(ctx context.Context, w Work, c check.Check, name receipt.Tree) Trial {
	return l.try(ctx, w, c, name, w.trees(w.counted(), w.Suite()).recipes[name])
}

// With runs a check on the final tree with some files swapped.
func (l *Lab) With(ctx context.Context, w Work, c check.Check, name receipt.Tree, swaps []view.Swap) Trial {
	return l.try(ctx, w, c, name, &recipe{swaps: swaps})
}

func (l *Lab) try(ctx context.Context, w Work, c check.Check, name receipt.Tree, r *recipe) Trial {
	key := trialKey{c, w.Files.Fingerprint(), r.key()}
	if known, ok := l.trials[key]; ok {
		return known
	}
	impossible := func(why string) Trial { return Trial{Run: verdict.Run{Impossible: true, Broken: why}} }
	if ctx.Err() != nil {
		return impossible("it was stopped")
	}
	if r.lacks != "" {
		return impossible("the starting content of " + r.lacks)
	}
	runner := w.Runner
	v, err := runner.Workspace.View(ctx, w.Files, r.swaps)
	if err != nil {
		return impossible(text.Line(err.Error(), 300))
	}
	defer v.Close() // what it cannot delete goes with the next sweep
	runner.Workspace, runner.Live = runner.Workspace.Through(v), nil
	if len(r.swaps) > 0 && w.Suite().RunsGit(c.Run) {
		runner.Workspace.HideSwapsFromGit(ctx)
	}
	l.watch(receipt.Progress{Check: c.String(), Tree: name})
	inView := c
	if r.muted {
		inView.Run = suite.MuteLinters(c.Run)
	}
	if v.Copied != nil {
		inView.Run = retarget(inView.Run, w.root(), v.Root())
	}
	evidence, stopped := runner.Run(ctx, inView, !w.Gated && slices.Contains(w.Checks, c))
	l.watch(receipt.Progress{Check: c.String(), Tree: name, Evidence: &evidence})

	trial := asTrial(evidence)
	trial.Read = v.SwapsWereRead()
	// An overlay that is not root's cannot rename a folder, and says that it is on another device.
	trial.Suspect = evidence.Hindered || !trial.Read || strings.Contains(strings.ToLower(evidence.Content), "cross-device")
	if v.Copied != nil {
		trial.Copied = text.Line(v.Copied.Error(), 200)
	}
	if stopped == nil {
		if l.trials == nil {
			l.trials = map[trialKey]Trial{}
		}
		l.trials[key] = trial
	}
	return trial
}

// retarget returns a command with a copy's path wherever it has the project's. A path that
// would need quoting is never put in, since how to quote it depends on where it stands.
func retarget(command, root, copied string) string {
	if !regexp.MustCompile(`^[\w./-]+$`).MatchString(copied) {
		return command
	}
	whole := regexp.MustCompile(`(^|[\s'"=:(])` + regexp.QuoteMeta(root) + `($|[\s'"/:;&|)])`)
	return whole.ReplaceAllString(command, "${1}"+copied+"${2}")
}

func (l *Lab) watch(p receipt.Progress) {
	if l.Watch != nil {
		l.Watch(p)
	}
}

func asTrial(e check.Evidence) Trial {
	const endedByTimeout, cannotExecute, notFound = 124, 126, 127
	run := verdict.Run{Passed: e.Passed, Report: e.Report}
	switch {
	case e.Passed || e.Type != check.TestOutput:
	case e.TimedOut || e.Exit == nil || *e.Exit == cannotExecute || *e.Exit == notFound:
		run.Broken = e.Reason
	case e.Report.Failed == 0 && (e.Report.TimedOut || *e.Exit == endedByTimeout && strings.Contains(e.Source, "timeout")):
		run.Broken = "its own timeout ended it"
	default:
		run.Undefined = lacksRecipe(e)
	}
	return Trial{Run: run, Evidence: e}
}

// lacksRecipe reports whether make, npm, pnpm or yarn said that one of a command's words names nothing.
func lacksRecipe(e check.Evidence) bool {
	complaints := []string{"No rule to make target '%s'.", `Missing script: "%s"`, "Missing script: %s\n", `Command "%s" not found`}
	for word := range strings.FieldsSeq(e.Source) {
		for _, complaint := range complaints {
			if strings.Contains(e.Content+"\n", fmt.Sprintf(complaint, word)) {
				return true
			}
		}
	}
	return false
}

// summary is what a receipt keeps of a run.
func (t Trial) summary(name receipt.Tree) receipt.Run {
	const keptOutput, keptNames = 2000, 20
	run := receipt.Run{Tree: name, Passed: t.Passed, Reason: t.Evidence.Reason, Seconds: t.Evidence.Seconds, Copy: t.Copied != ""}
	if !t.Passed && t.Evidence.Content != t.Evidence.Reason {
		run.Output = text.Tail(t.Evidence.Content, keptOutput)
	}
	if r := t.Report; r.Known() {
		failing := r.Failing()
		run.Tests = &receipt.Tests{
			Runner: strings.Join(r.Runners, ", "), Ran: r.Passed + r.Failed + r.Scripts, Failed: r.Failed, Skipped: r.Skipped, Packages: r.Coarse,
			Failing: failing[:min(len(failing), keptNames)], Unloaded: r.Unloaded[:min(len(r.Unloaded), keptNames)],
		}
	}
	return run
}

// Compare says, for a model, how a check that fails now came out at the start. It returns "" if that is not known.
func Compare(now check.Evidence, start Trial) string {
	then := start.Evidence
	was, is := slices.Concat(then.Report.Failing(), then.Report.Unloaded), slices.Concat(now.Report.Failing(), now.Report.Unloaded)
	fresh := slices.DeleteFunc(slices.Clone(is), func(name string) bool { return slices.Contains(was, name) })
	switch {
	case start.Impossible:
		return ""
	case start.Passed:
		return "It passed at the start, so your change broke it."
	case len(fresh) > 0:
		return "It failed at the start too, but these failures are new: " + text.Line(receipt.Few(fresh), 600)
	case len(is) > 0 && len(is) < len(was):
		return "These failed at the start too, with others that pass now."
	case len(is) > 0 || now.Reason == then.Reason && withoutTimes(now.Content) == withoutTimes(then.Content):
		return "It failed the same way at the start."
	}
	last := then.Content[strings.LastIndexByte(then.Content, '\n')+1:]
	return "It failed at the start too, in another way: " + text.Line(cmp.Or(last, then.Reason), 200)
}

// withoutTimes drops the numbers that have a fraction or a unit of time, which differ between two runs of one failure.
func withoutTimes(output string) string {
	words := slices.DeleteFunc(strings.Fields(output), func(word string) bool {
		word = strings.Trim(word, "(),")
		number := strings.TrimRight(word, "ms")
		return number != "" && strings.Trim(number, "0123456789.:") == "" && (number != word || strings.ContainsAny(number, ".:"))
	})
	return strings.Join(words, " ")
}

// FailsWithout reports whether a check that a model wrote fails, and not by a fault of its own, without the change.
func (w Work) FailsWithout(ctx context.Context, l *Lab, c check.Check) bool {
	if c.Run != "" {
		trial := l.On(ctx, w, c, receipt.Without)
		return !trial.Passed && trial.Broken == ""
	}
	// File tools do not see through a view, so a file check is given the old content itself.
	for _, change := range w.Changes {
		if c.File != "" && w.Runner.Workspace.Abs(c.File) == filepath.Join(w.root(), change.Path) {
			before, _, ok := w.sides(change)
			return ok && !c.Accepts(before)
		}
	}
	if c.Judge != "" {
		return false
	}
	evidence, _ := w.Runner.Run(ctx, c, false) // the caller sees a context that has ended
	return !evidence.Passed
}

// Glob returns the glob that matches only one path from the root.
func Glob(name string) string { return "/" + pathglob.Escape(name) }
