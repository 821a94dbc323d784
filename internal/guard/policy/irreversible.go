package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/text"
)

// irreversible asks about the commands of a line that no undo could take back.
// Each ask is a part of its own, so that the answer to a rule's ask, such as an
// "always" for `git push *`, does not answer it as well.
func (s *Scope) irreversible(commands []shell.Command, unobserved bool) (parts []Decision) {
	removals := &removals{scope: s, budget: maxFoldersSearched}
	lossesOf := func(c shell.Command) (command, losses []string) {
		command, losses = remoteLosses(c.Argv())
		if len(losses) == 0 && unobserved {
			return shell.Texts(c.Named()), unsavedLosses(c, removals)
		}
		return command, losses
	}
	for _, c := range commands {
		command, losses := lossesOf(c)
		if len(losses) == 0 {
			continue
		}
		written := shell.Join(c.Words)
		spellings := []string{written, strings.Join(command, " "), shell.Join(c.Bare()), cmp.Or(c.Source, written)}
		d := s.capped(Bash, func(rs *ruleset) Decision {
			for _, text := range spellings {
				d := rs.decide(Bash, plain(text))
				if d.Action == config.Allow && !d.Rule.Untrusted && namesLosses(d.Rule.Pattern, c, losses, lossesOf) {
					return d
				}
			}
			return Decision{Action: config.Ask, Source: FromGuard, Agent: rs.agent, Why: losses[0] + ", and undo cannot take that back"}
		})
		if d.Action == config.Allow {
			continue
		}
		d.Key, d.Target, d.exact = Bash, written, true
		if repeatable(c) {
			d.Always = strings.Join(command, " ")
		}
		parts = append(parts, d)
	}
	return parts
}

// namesLosses reports whether a pattern that matches c spells out all its losses.
// It does if it has no wildcard, or if the words that it spells out cause them on their own.
func namesLosses(pattern string, c shell.Command, losses []string, lossesOf func(shell.Command) (_, _ []string)) bool {
	if literal(pattern) == pattern {
		return true
	}
	var named []string
	for _, filler := range []string{"", "x"} { // "--force*" needs the first, and "origin :*" the second
		example := shell.Command{Dir: c.Dir}
		for word := range strings.FieldsSeq(strings.ReplaceAll(pattern, "*", filler)) {
			example.Words = append(example.Words, shell.Word{Text: word})
		}
		_, found := lossesOf(example)
		named = append(named, found...)
	}
	if slices.Contains(named, forcesPush) {
		named = append(named, leasesPush)
	}
	return !slices.ContainsFunc(losses, func(loss string) bool { return !slices.Contains(named, loss) })
}

// repeatable reports whether c's words mean the same each time, so that they can be approved for good.
// What a removal takes depends on where it runs and what is there.
func repeatable(c shell.Command) bool {
	vague := func(w shell.Word) bool { return w.Unknown || strings.ContainsAny(w.Text, "*?") }
	return !slices.ContainsFunc(c.Words, vague) && !removes(c.Name()) && c.Name() != "find"
}

// unsavedLosses lists what a command destroys that a snapshot does not hold.
func unsavedLosses(c shell.Command, r *removals) []string {
	loss := ""
	switch name := c.Name(); {
	case name == "git":
		loss = gitLoss(shell.ParseGit(c.Argv()))
	case name == "find":
		loss = r.find(c)
	case removes(name):
		loss = r.remove(c)
	}
	if loss == "" {
		return nil
	}
	return []string{loss}
}

// gitLoss says what a git command destroys beyond files that a snapshot holds and refs that can be set again.
func gitLoss(call shell.Git) string {
	o := call.Options("force/f exclude/e= dry-run/n prune ignored/x only-ignored/X all/a delete/d keep-unreachable/k")
	first := append(o.All(), "")[0]
	sets := func(prefix string) bool {
		return slices.ContainsFunc(call.Settings, func(setting string) bool {
			return strings.HasPrefix(setting, prefix) && !strings.HasSuffix(setting, "=never")
		})
	}
	prunesEarly := slices.ContainsFunc(o.Given["prune"], func(date string) bool { return date != "" && date != "never" })
	switch verb := call.Verb; {
	case o.Has("dry-run help") && verb != "repack": // whose -n is no dry run
		return ""
	case verb == "clean" && len(o.Given["force"]) > 1:
		return "it deletes nested repositories"
	case verb == "clean" && o.Has("ignored only-ignored"):
		return "it deletes ignored files"
	case verb == "gc" && (prunesEarly || sets("gc.pruneexpire") || sets("gc.reflogexpire")),
		verb == "prune", verb == "filter-repo",
		verb == "reflog" && text.Among(first, "expire delete drop"),
		verb == "repack" && o.Has("all") && o.Has("delete") && !o.Has("keep-unreachable"):
		return "it destroys commits that no branch or tag holds"
	case verb == "stash" && first == "clear":
		return "it drops every stash"
	case o.Has("force") && (verb == "worktree" && first == "remove" || verb == "submodule" && first == "deinit"):
		return "it deletes another checkout with its uncommitted work"
	}
	return ""
}
