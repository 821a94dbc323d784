package policy

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// line judges every command in a command line and the files that it names.
func (s *Scope) line(text, dir string, unobserved bool) []Decision {
	whole := Decision{Action: config.Allow, Agent: s.Agent(), Why: "the line runs no program"}
	if d := s.capped(Bash, func(rs *ruleset) Decision { return rs.best(Bash, false) }); d.Action == config.Deny {
		whole = d
	}
	line, err := shell.Analyse(text, dir, s.policy.Env)
	switch {
	case whole.Action == config.Deny:
	case errors.As(err, new(shell.LimitError)):
		whole.Action, whole.Why, text = config.Deny, err.Error(), "command"
		whole.Instead = "Write it to a script file instead"
	case err != nil:
		whole.Action, whole.Why = config.Ask, "the command cannot be parsed: "+err.Error()
	}
	whole.Key, whole.Target = Bash, text
	parts := s.irreversible(line.Commands, unobserved)
	for _, c := range line.Commands {
		parts = append(parts, s.command(c))
	}
	parts = slices.Concat(parts, s.spans(line.Pipes, piped), s.spans([]string{strings.TrimSpace(text)}, joined), []Decision{whole})
	seen := map[shell.File]bool{}
	looks := err == nil && !slices.ContainsFunc(line.Commands, mayWrite)
	var worktrees []string // the outside folders that the line makes, whose verdict covers what it then does there
	for _, f := range append(line.Files, shell.File{Path: dir, Use: shell.Enter}) {
		if seen[f] {
			continue
		}
		seen[f] = true
		if f.Use == shell.Enter && looks && !filesys.Within(s.root, filesys.Resolve(f.Path)) {
			f.Use = shell.Print
		}
		for _, d := range s.operand(f) {
			switch {
			case d.Key != External:
			case f.Use == shell.Worktree && d.Opens != "" && !filesys.Exists(d.Opens):
				worktrees = append(worktrees, d.Opens)
			case worktrees != nil && d.Source == FromDefault && filesys.WithinAny(worktrees, filesys.Resolve(f.Path)):
				continue
			}
			parts = append(parts, d)
		}
	}
	return parts
}

// mayWrite reports whether a command needs the folder that it runs in to be writable. The sandbox stops one that is misjudged.
func mayWrite(c shell.Command) bool {
	if c.Name() == "git" {
		return !text.Among(shell.ParseGit(c.Argv()).Verb, "status log diff show blame grep ls-files rev-parse describe")
	}
	return !c.Wrapper && !onlyPrints(c) && c.Name() != "rg" && c.Name() != "find"
}

// piped and joined pick the patterns that span several commands, as "curl * | sh" and "cd * && rm *" do.
func piped(pattern string) bool { return strings.Contains(pattern, "|") }

func joined(pattern string) bool {
	return strings.ContainsAny(pattern, ";&`\n") || text.Mentions(pattern, "||", "$(", "<(", "<<")
}

// spans applies the restrictions whose patterns span commands to these parts of a line.
func (s *Scope) spans(runs []string, spanning func(pattern string) bool) (parts []Decision) {
	restricted := false
	s.eachRule(Bash, func(r *rule) { restricted = restricted || spanning(r.Pattern) })
	if !restricted {
		return nil
	}
	for _, run := range runs {
		d := s.capped(Bash, func(rs *ruleset) Decision {
			if d := rs.decide(Bash, subject{texts: []string{run}, needs: spanning}); spanning(d.Rule.Pattern) {
				return d
			}
			return Decision{Action: config.Allow}
		})
		if d.Action != config.Allow {
			d.Key, d.Target = Bash, run
			parts = append(parts, d)
		}
	}
	return parts
}

func (s *Scope) command(c shell.Command) Decision {
	words, named, bare := shell.Join(c.Words), shell.Join(c.Named()), shell.Join(c.Bare())
	full := strings.TrimSpace(strings.Join(c.Env, " ") + " " + words)
	harmless := !slices.ContainsFunc(c.Env, func(a string) bool { return !s.harmless(a, len(c.Words) == 0) })
	written := plain(full)
	if c.Source != "" && (harmless || strings.HasPrefix(c.Source, c.Env[0])) {
		written.texts = append(written.texts, c.Source)
		written.redirected = c.Redirected
	}
	d := s.capped(Bash, func(rs *ruleset) Decision {
		d, stripped := rs.decide(Bash, written), rs.decide(Bash, plain(words))
		switch {
		case d.Specific():
		case c.Wrapper || (words == "" && harmless):
			d.Action, d.Why = config.Allow, "it changes nothing by itself"
		case harmless:
			d = lenient(d, stripped)
		}
		// A disguise inherits no allow, and escapes no rule that names the command.
		if stripped.Specific() && len(c.Env) > 0 {
			d = stricter(d, stripped)
		}
		if named != words {
			if unmasked := rs.decide(Bash, plain(named)); unmasked.Specific() {
				d = stricter(d, unmasked)
			}
		}
		// A rule that also matches with the options in place has had its say, and a later one may have outranked it.
		if bare != named {
			if unmasked := rs.decide(Bash, plain(bare)); unmasked.Specific() && !Match(unmasked.Rule.Pattern, named) {
				d = stricter(d, unmasked)
			}
		}
		return stricter(s.guardCommand(d, c), stricter(rs.doubt(c, c.Named()), rs.doubt(c, c.Bare())))
	})
	d.Key, d.Target = Bash, full
	if harmless && words != "" && !c.Dynamic && d.Source != FromReeve && !strings.ContainsAny(c.Words[0].Text, "*?") {
		d.Target, d.Always = words, c.Prefix()
	}
	return d
}

// harmless reports whether an assignment cannot change which code a command
// runs. One that stands alone matters only if the variable is exported.
func (s *Scope) harmless(assignment string, alone bool) bool {
	name, _, _ := strings.Cut(assignment, "=")
	switch name {
	case "CI", "DEBUG", "TZ", "LANG", "LC_ALL", "TERM", "NO_COLOR", "FORCE_COLOR", "PORT", "NODE_ENV", "RAILS_ENV",
		"GOOS", "GOARCH", "CGO_ENABLED", "RUST_LOG", "RUST_BACKTRACE", "PYTHONUNBUFFERED":
		return true
	}
	return alone && name != "PATH" && s.policy.Env(name) == ""
}

// doubt asks about a command that a rule might match once these words of it are expanded.
func (rs *ruleset) doubt(c shell.Command, words []shell.Word) Decision {
	d := Decision{Action: config.Allow}
	i := slices.IndexFunc(words, func(w shell.Word) bool { return w.Unknown })
	if !c.Dynamic && i < 0 {
		return d
	}
	sure := shell.Join(words[:max(i, 0)]) + " "
	restricted := len(rs.own.lists)+len(rs.builtin.lists) > 0 && rs.decide(Bash, plain("\x00")).Action != config.Allow
	rs.each(Bash, func(r *rule) {
		if r.Action != config.Allow {
			rest, ok := strings.CutPrefix(r.Pattern, sure)
			restricted = true
			if ok && rest != "" && unicode.IsLetter(rune(rest[0])) && !Match(r.Pattern, shell.Join(words)) {
				d.Action = config.Ask
			}
		}
	})
	if c.Dynamic && restricted {
		d.Action = config.Ask
	}
	d.Source, d.Agent, d.Why = FromReeve, rs.agent, "the shell is restricted, and what this runs cannot be known beforehand; spell the command out"
	return d
}

// guardCommand applies the default denies.
func (s *Scope) guardCommand(d Decision, c shell.Command) Decision {
	switch name := c.Name(); name {
	case "sudo", "doas":
		return guard(d, config.Deny, Bash, name+" *", strings.HasPrefix(d.Rule.Pattern, name))
	case "rm":
		targets, recursive := rmArguments(c)
		for _, w := range targets {
			path := filepath.Clean(filesys.Anchor(c.Dir, strings.TrimRight(w.Text, "*")))
			everything := w.Text != "" && (!strings.HasSuffix(w.Text, "*") || strings.HasSuffix(w.Text, "/*") || w.Text == "*")
			if recursive && everything && (filesys.Within(path, s.policy.Home) || path == filepath.Clean(s.policy.Env("HOME"))) {
				pattern := "rm -rf ~"
				if path == "/" {
					pattern = "rm -rf /"
				}
				return guard(d, config.Deny, Bash, pattern, d.Rule.Pattern == cmp.Or(c.Source, pattern))
			}
		}
	}
	return d
}

// operand judges a file that a command line names. A redirection is an edit.
// An argument is only a guess at one, so it counts where a rule singles it out;
// the sandbox does the rest.
func (s *Scope) operand(f shell.File) []Decision {
	names := spellings(f.Path)
	target := names[0]
	key := Edit
	if f.Use == shell.Print || f.Use == shell.Scan {
		key = Read
	}
	var parts []Decision
	d := s.names(names, func(name string) Decision { return s.path(key, name, key == Read) })
	if d.Insist {
		d.Opens = target
	}
	switch {
	case f.Use == shell.Enter, f.Use == shell.Worktree, key == Edit && s.temp(target) && !d.Insist:
	case (f.Use == shell.Redirect || f.Use == shell.Stray) && s.builds(d, target):
	case f.Use == shell.Redirect, d.Insist:
		parts = append(parts, d)
	case d.Action == config.Deny && (d.Specific() || f.Use == shell.Stray),
		d.Action == config.Ask && d.Specific() && d.Source != FromGuard && f.Use != shell.Stray:
		if key == Edit || filesys.Exists(target) {
			parts = append(parts, d)
		}
	}
	if f.Use != shell.Stray && !filesys.Within(s.root, target) {
		outside := s.external(key, target, true)
		if f.Use == shell.Worktree {
			outside = s.newWorktree(outside, target)
		}
		granted := filesys.WithinAny(s.policy.Writable, target) || key == Read && filesys.WithinAny(s.policy.Exposed, target)
		if (granted || opensOutside(d)) && outside.Source == FromDefault || f.Use == shell.Scan && (outside.Action != config.Deny || !outside.Specific()) {
			return parts
		}
		parts = append(parts, outside)
	}
	return parts
}

// builds reports whether a verdict only says that the agent may not edit the project, and a
// real path lies in one of the ignored folders, to which such an agent's commands may write.
func (s *Scope) builds(edit Decision, path string) bool {
	dir := filepath.Dir(path)
	return edit.Action == config.Deny && !edit.Specific() && filesys.Within(s.root, dir) && !s.Governs(path) &&
		s.policy.Ignored != nil && s.policy.Ignored(s.root, dir)
}

// newWorktree narrows the verdict on an outside folder that git is to make. A new
// folder beside the project is where worktrees usually go, and needs no approval.
func (s *Scope) newWorktree(outside Decision, path string) Decision {
	if filesys.Exists(path) || outside.Opens == "" {
		return outside
	}
	outside.Opens, outside.Target, outside.Always = path, path+"/*", path+"/*"
	// A shell finds programs in ~/bin, and settings under names that start with a dot.
	name := filepath.Base(path)
	if outside.Source == FromDefault && filepath.Dir(path) == filepath.Dir(s.policy.Root) && name[0] != '.' && name != "bin" {
		outside.Action, outside.Why = config.Allow, "it is a new worktree beside the project"
	}
	return outside
}

// unsandboxed asks about running a line unconfined. An approval can cover only commands that are spelled out.
func (s *Scope) unsandboxed(text, dir string) (asks []Decision) {
	ask := Decision{
		Action: config.Ask, Key: Bash, AlwaysKey: Unsandboxed, Target: text, Agent: s.Agent(), Source: FromReeve,
		Why: "the command would run outside the sandbox", Insist: true,
	}
	line, err := shell.Analyse(text, dir, s.policy.Env)
	whole := []Decision{ask}
	if err != nil || slices.ContainsFunc(line.Files, func(f shell.File) bool { return f.Use == shell.Redirect && f.Path != os.DevNull }) {
		return whole
	}
	for _, c := range line.Commands {
		d := s.command(c)
		if d.Always == "" || slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Unknown }) {
			return whole
		}
		ask.Target, ask.Always = d.Target, d.Always
		asks = append(asks, ask)
	}
	if asks == nil {
		return whole
	}
	return asks
}
