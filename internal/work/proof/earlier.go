package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/proof/experiment"
	"github.com/reeve/reeve/internal/workspace"
)

// prompts lists the session's prompts, oldest first.
func (j *Case) prompts() (ids []string) {
	for _, prompt := range chat.PromptEvent.All(j.scope.Log) {
		ids = append(ids, prompt.ID)
	}
	return ids
}

// allPrompts also lists those that were taken out of the conversation, if some of their work stayed.
func (j *Case) allPrompts() []string {
	rt, onPath := j.prover.Runtime, j.prompts()
	stayed := func(c tree.Change) bool {
		now, _, _ := tree.Read(filepath.Join(j.scope.Workspace.Root(), c.Path))
		return now == c.After && now != c.Before
	}
	var logged []string
	events, _ := rt.Store.Events(j.session.ID, string(chat.PromptEvent)) // the job's own writes report a broken store
	for _, e := range events {
		prompt, _ := chat.PromptEvent.Of(e)
		if slices.Contains(onPath, prompt.ID) {
			logged = append(logged, prompt.ID)
		} else if changes, _ := rt.Undo.Changes(prompt.ID); slices.ContainsFunc(changes, stayed) {
			logged = append(logged, prompt.ID)
		}
	}
	return append(slices.DeleteFunc(onPath, func(id string) bool { return slices.Contains(logged, id) }), logged...)
}

// earlierTests returns the changes to tests by those of the session's earlier
// prompts that no experiment accepted, so that one prompt cannot weaken what the
// next is proven by. Unknown names the tests of which only a receipt still knows,
// since journals do not outlast archiving or an export.
//
// A change that has been committed counts as accepted, unless the prompt that made it also ran git commit.
func (j *Case) earlierTests(ctx context.Context, work experiment.Work) (changes []tree.Change, unknown []string) {
	accepted := map[string]bool{}
	prompt := ""
	events := slices.Concat(j.scope.Log.Events(string(chat.PromptEvent)), j.scope.Log.Events(string(receipt.Event)))
	slices.SortFunc(events, func(a, b chat.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, e := range events {
		if p, ok := chat.PromptEvent.Of(e); ok {
			prompt = p.ID
		} else if r, _ := receipt.Event.Of(e); len(r.Experiments) > 0 && r.Verdict != receipt.Failed {
			accepted[prompt] = true
			unknown = slices.DeleteFunc(unknown, func(path string) bool { return slices.Contains(r.ChangedTests, path) })
		} else if !j.prover.Runtime.Undo.Holds(prompt) {
			unknown = append(unknown, r.ChangedTests...)
		}
	}
	var suspect []tree.Change
	for _, id := range j.allPrompts() {
		if accepted[id] || id == j.prompt || slices.Contains(j.earlier, id) { // the last two are the job's own change
			continue
		}
		journalled, _ := j.prover.Runtime.Undo.Changes(id) // there is none with undo off
		suspect = append(suspect, journalled...)
	}
	changes = work.OldestTests(suspect)
	paths := slices.Concat(unknown, tree.Paths(changes))
	if len(paths) == 0 {
		return nil, nil
	}
	unaccepted := slices.Concat(j.uncommitted(ctx, paths), j.selfCommitted())
	changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return !slices.Contains(unaccepted, c.Path) })
	slices.Sort(unknown)
	return changes, slices.DeleteFunc(slices.Compact(unknown), func(path string) bool { return !slices.Contains(unaccepted, path) })
}

// commitEvent holds the id of a prompt one of whose agents ran git commit.
const commitEvent chat.Kind[string] = "agent-commit"

// noteCommit logs a call that makes a commit.
func (j *Case) noteCommit(call *chat.Call) error {
	if j.top != nil || call.Tool != "bash" || !commits(call.Args) {
		return nil
	}
	return j.session.Record(commitEvent.New(j.prompt))
}

// commits reports whether the arguments of bash run git commit, or may.
func commits(args string) bool {
	var a struct{ Command string }
	if !strings.Contains(args, "commit") || json.Unmarshal([]byte(args), &a) != nil {
		return false
	}
	line, err := shell.Analyse(a.Command, "/", func(string) string { return "" })
	// Any program but these few may be a wrapper of git, or run the text that it is given.
	return err != nil || strings.Contains(a.Command, "git commit") || slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return !slices.Contains([]string{"echo", "printf", "grep", "rg"}, c.Name()) &&
			slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Text == "commit" })
	})
}

// selfCommitted returns the paths that were changed by the prompts that also made a commit.
func (j *Case) selfCommitted() (paths []string) {
	for _, prompt := range slices.Compact(commitEvent.All(j.scope.Log)) {
		changes, _ := j.prover.Runtime.Undo.Changes(prompt) // there is no journal with undo off
		paths = append(paths, tree.Paths(changes)...)
	}
	return paths
}

// uncommitted returns the paths that differ from the last commit, or all of them if git cannot tell.
func (j *Case) uncommitted(ctx context.Context, paths []string) []string {
	w := j.prover.Runtime.Project.For(j.rights, nil)
	argv := []string{"git", "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--ignored", "-uall", "--"}
	out, err := w.Exec(ctx, workspace.Program{Argv: append(argv, paths...), Dir: w.Root(), Confined: true, Analyses: true}, nil)
	if err != nil || out.Exit != 0 {
		return paths
	}
	dirty := lists.Map(gitcmd.Records(string(out.Stdout)), func(record string) string { return record[min(len(record), len("XY ")):] })
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !slices.Contains(dirty, path) })
}
