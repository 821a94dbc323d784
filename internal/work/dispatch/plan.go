// Package dispatch runs a plan: a graph of steps, each in its own worktree, and merges into
// the project only those whose checks pass.
//
// The parts need no scheduler, so that other runners can share them: [Load] reads
// a plan, [Host.Work] does one step on a tree, [worktree.Repo.Merge] combines
// trees, and [Host.Land] and [Host.Conclude] put the result in the user's working
// tree and judge it. [Host.Run] drives them with package graph on this machine.
//
// Progress is in the hosting session's log before it is acted on, so a plan that
// is stopped in any way can be resumed without repeating a step that passed. Work
// that is not merged is kept as a patch, and no worktree outlives its step.
package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// The limits that a pattern or a plan has unless it says otherwise.
const (
	usualConcurrency = 5
	usualCandidates  = 3
	tddRounds        = 5
	longPipeline     = 6

	// MaxCandidates is the most agents in one tournament.
	MaxCandidates = 5
)

// File is a plan as it is written.
type File struct {
	Goal        string      `json:"goal,omitempty" desc:"What the whole plan is for."`
	Concurrency int         `json:"concurrency,omitempty" min:"1" desc:"How many steps may be at work at once."`
	Steps       []plan.Step `json:"steps" required:"true"`
	Pos         config.Pos  `json:"-"`
}

// Defaults returns a plan that has only the default values.
func Defaults() File { return File{Concurrency: usualConcurrency} }

// candidateCount returns how many agents attempt the step side by side.
func candidateCount(s plan.Step) int {
	if s.Pattern != plan.Tournament {
		return 1
	}
	return cmp.Or(max(len(s.Approaches), len(s.Models), s.Candidates), usualCandidates)
}

// Load reads a plan file, in YAML or JSON. A fault in it is a [*config.Error].
func Load(path string, names Names) (*plan.Plan, error) {
	text, err := config.ReadText(path)
	if errors.Is(err, os.ErrNotExist) {
		err = &config.Error{File: path, Problem: "there is no such plan file", Remedy: "check the path"}
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, text, names)
}

// Parse is [Load] for text.
func Parse(name, text string, names Names) (*plan.Plan, error) {
	// Parsing takes a hundred times a file's size in memory, and its start may show that there are too many steps.
	const start = 256 << 10
	if len(text) > 2*start {
		var head File
		if _, err := config.ParseData(name, text[:strings.LastIndexByte(text[:start], '\n')+1], &head); err == nil && len(head.Steps) > graph.MaxSteps {
			return nil, tooMany(head.Steps[graph.MaxSteps])
		}
	}
	file := Defaults()
	file.Pos.File = name
	doubts, err := config.ParseData(name, text, &file)
	if err != nil {
		return nil, err
	}
	// Settings only warn of these. In a plan, a misspelt key could drop a check.
	if len(doubts) > 0 {
		problem := strings.NewReplacer(" is ignored", "", ", and only this one counts", "").Replace(strings.Join(doubts, "\n"))
		return nil, &config.Error{Problem: problem, Remedy: "reeve schema plan lists the keys"}
	}
	return Compile(file, names)
}

func tooMany(s plan.Step) error {
	return s.Pos.Errorf("split it into several plans", "the plan is over the limit of 1,000 steps")
}

func stepFault(s plan.Step, remedy, format string, args ...any) error {
	return &config.Error{File: s.Pos.File, Line: s.Pos.Line, Problem: fmt.Sprintf("step %q: ", s.ID) + fmt.Sprintf(format, args...), Remedy: remedy}
}
