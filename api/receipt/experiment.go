package receipt

import "io/fs"

// Tree names the mix of old and new files on which a check ran.
type Tree string

// The trees. "Tests" stands for tests, fixtures, runner settings and the check's scripts.
const (
	Final    Tree = "final"     // the project itself, as the work left it
	OldTests Tree = "old-tests" // the starting tests on the new code
	Without  Tree = "without"   // the final tests on the starting code
	Start    Tree = "start"     // the starting tests on the starting code
	// Control is the final tree in a view. It shows that a view alone does not fail the check.
	Control Tree = "control"
	// NewDependencies is Without, but with the final manifests and lock files.
	NewDependencies Tree = "new-dependencies"
	// Challenged is the final tree with a challenger's test. It is in no [Experiment].
	Challenged Tree = "challenged"
)

// Label names a tree for a reader.
func (t Tree) Label() string {
	switch t {
	case Final:
		return "Final tree"
	case OldTests:
		return "Old tests, new code"
	case Without:
		return "Without the change"
	case Start:
		return "At the start"
	case Control:
		return "Final tree, in a view"
	case NewDependencies:
		return "Only the new dependencies"
	case Challenged:
		return "With the challenger's test"
	}
	return string(t)
}

// Finding is what the runs of one check show.
type Finding string

// The findings.
const (
	// Witnessed means that the old tests hold, and that the check fails without the change.
	Witnessed Finding = "witnessed"
	// NoWitness means that the old tests hold, and that nothing was seen to need the change.
	NoWitness Finding = "no-witness"
	// Doubted means that the old tests were changed on purpose or by leave, or could not be run.
	Doubted Finding = "doubted"
	// Undermined means that the pass rests on changed, skipped or missing tests.
	Undermined Finding = "undermined"
)

// Experiment is one of the user's commands, run on the final tree and on others.
type Experiment struct {
	Check   string  `json:"check"`
	Finding Finding `json:"finding" enum:"witnessed,no-witness,doubted,undermined"`
	Reason  string  `json:"reason,omitempty" desc:"Why it has no witness, is doubted or is undermined."`
	Runs    []Run   `json:"runs"`
}

// Run is a check's result on one tree.
type Run struct {
	Tree    Tree    `json:"tree" enum:"final,old-tests,without,start,control,new-dependencies"`
	Passed  bool    `json:"passed"`
	Reason  string  `json:"reason,omitempty" desc:"Why it failed."`
	Seconds float64 `json:"seconds"`
	Copy    bool    `json:"copy,omitempty" desc:"It ran in a copy of the project, and not at the project's path."`
	Tests   *Tests  `json:"tests,omitempty" desc:"From the runner's own report. An unknown runner has none."`
	Output  string  `json:"output,omitempty" desc:"The end of what it printed, if it failed."`

	// [Receipt.Decide] derives these two, so that every table of runs says the same.
	Bearing Bearing `json:"bearing,omitempty" enum:"for,against" desc:"Whether the result speaks for the proof or against it."`
	Summary string  `json:"summary,omitempty" desc:"The counts, or the reason, in a few words."`
}

// Bearing is what a run means for the proof. One that decides nothing has none.
type Bearing string

// The bearings.
const (
	For     Bearing = "for"
	Against Bearing = "against"
)

// Tests are the counts of one run.
type Tests struct {
	Runner  string `json:"runner"`
	Ran     int    `json:"ran"`
	Failed  int    `json:"failed"`
	Skipped int    `json:"skipped"`
	// Packages says that Ran counts packages, since the runner did not list its tests.
	Packages bool     `json:"packages,omitempty"`
	Failing  []string `json:"failing,omitempty" desc:"The first few that failed."`
	Unloaded []string `json:"unloaded,omitempty" desc:"The first few suites that did not compile or load."`
}

// Origin says how to get the starting tree back from the final one.
type Origin struct {
	Tree   string       `json:"tree" desc:"Its fingerprint."`
	Commit string       `json:"commit,omitempty" desc:"The commit that it was at, or was compared with."`
	Files  []OriginFile `json:"files" desc:"The files that differ from the final tree, as they were."`
}

// OriginFile is a changed file as it was at the start.
type OriginFile struct {
	Path   string      `json:"path"`
	Mode   fs.FileMode `json:"mode,omitempty" desc:"Go's file mode. There is none if the file did not exist."`
	Size   int64       `json:"size,omitempty"`
	SHA256 string      `json:"sha256,omitempty"`
}

// Challenge is a fresh agent's attempt at a test that the task implies and the code fails.
type Challenge struct {
	Outcome ChallengeOutcome `json:"outcome" enum:"none,withstood,mended,open"`
	Note    string           `json:"note,omitempty" desc:"The challenger's own words, or why there was no test."`
	Check   string           `json:"check,omitempty" desc:"The check that failed with its test."`
	Diff    string           `json:"diff,omitempty" desc:"Its test."`
	Output  string           `json:"output,omitempty" desc:"The end of what that check printed."`
}

// ChallengeOutcome says what came of a [Challenge].
type ChallengeOutcome string

// The outcomes.
const (
	NoChallenge ChallengeOutcome = "none"      // the challenger wrote no test that could be run
	Withstood   ChallengeOutcome = "withstood" // the code passed its test
	Mended      ChallengeOutcome = "mended"    // the code failed its test, and passes it now
	OpenFault   ChallengeOutcome = "open"      // the code fails its test
)
