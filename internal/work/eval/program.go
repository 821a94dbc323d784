package eval

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

// program returns how to start a contender on the copy.
func (c *checkout) program(who Contender) (workspace.Program, error) {
	r, cfg := c.run, c.run.workspace.Config()
	p := workspace.Program{Dir: c.dir(), Env: []string{SessionsVariable + "=" + filepath.Join(r.home, "sessions")}}
	if cfg.Trusted {
		p.Env = append(p.Env, "REEVE_TRUST=1") // the copy has the project's own settings
	}
	if who.Args == nil {
		brief := r.brief(c.task)
		const longestArgument = 100_000
		p.Argv = []string{"/bin/sh", "-c", who.Name, "sh", text.Head(brief, longestArgument)}
		p.Env = append(p.Env, "REEVE_EVAL_PROMPT="+text.Head(brief, longestArgument))
	} else {
		p.Argv = append([]string{sandbox.Self(), "run", "--format=json", "--check=" + r.Check, "--timeout=" + r.Timeout.String()}, who.Args...)
		if r.CheckTimeout > 0 {
			p.Argv = append(p.Argv, fmt.Sprint("--check-timeout=", r.CheckTimeout))
		}
		if r.MaxCost > 0 {
			p.Argv = append(p.Argv, fmt.Sprint("--max-cost=", r.MaxCost-r.spent))
		}
	}
	if !r.inPlace {
		return p, nil
	}
	standIn, err := r.standIn(c.root)
	p.Argv, p.Env = standIn.Command(p.Argv...), append(p.Env, "PWD="+standIn.Dir)
	return p, err
}

// standIn shows a copy at the project's path, and empty places where the later commits could be found.
func (r *run) standIn(root string) (sandbox.StandIn, error) {
	paths := r.workspace.Config().Paths
	later, _ := filepath.Glob(filepath.Join(paths.Data, "*.db*")) // the pattern is sound
	for _, name := range []string{recordsFolder, "undo", "worktrees", "checkouts", "views", "tool-output", "plans"} {
		path := filepath.Join(paths.Data, name)
		if filesys.Within(path, paths.Root) {
			continue // covering it would cover the copy too
		}
		if err := os.MkdirAll(path, 0o700); err != nil {
			return sandbox.StandIn{}, err
		}
		later = append(later, path)
	}
	if plans := filepath.Join(paths.OpenCodeData, "plans"); filesys.IsDir(plans) {
		later = append(later, plans)
	}
	// The project may be a linked worktree, whose commits are kept in another.
	if common := tree.FindGit(paths.Root).Common; !filesys.Within(paths.Root, common) {
		if main := filepath.Dir(common); filepath.Base(common) == ".git" && !filesys.Within(main, paths.Root) && !filesys.Within(main, paths.Data) {
			common = main
		}
		if !filesys.Within(common, paths.Root) {
			later = append(later, common)
		}
	}
	s := sandbox.StandIn{Dir: paths.Dir, Swaps: []sandbox.Swap{{Shown: root, At: paths.Root}}}
	for i, path := range later {
		empty := filepath.Join(r.home, fmt.Sprint("empty", i))
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = os.MkdirAll(empty, 0o700)
		} else if err == nil {
			err = os.WriteFile(empty, nil, 0o600)
		}
		if err != nil {
			return s, err
		}
		s.Swaps = append(s.Swaps, sandbox.Swap{Shown: empty, At: path})
	}
	return s, nil
}

// probe finds out whether a copy can be shown at the project's path, and says what follows if not.
func (r *run) probe(ctx context.Context) error {
	paths := r.workspace.Config().Paths
	if err := os.MkdirAll(r.home, 0o700); err != nil {
		return err
	}
	obstacle := "reeve's data folder lies inside the project"
	if !filesys.Within(paths.Root, paths.Data) {
		standIn := sandbox.StandIn{Swaps: []sandbox.Swap{{Shown: r.home, At: paths.Root}}}
		tried, err := r.workspace.Exec(ctx, workspace.Program{Argv: standIn.Command()}, nil)
		if err != nil {
			return err
		}
		r.inPlace, obstacle = tried.Exit == 0, text.Line(tried.Stderr, 200)
	}
	if !r.inPlace {
		r.Progress("warning: agents work in a copy elsewhere, since " + obstacle + ". One that looks for the project " +
			"can read the later commits, and an editable install runs today's code.")
	}
	return nil
}
