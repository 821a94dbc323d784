package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
)

// file judges reading or editing a path under each of its names.
func (s *Scope) file(key, tool, path string) []Decision {
	if len(path) > filesys.MaxPath {
		return []Decision{{Action: config.Deny, Key: key, Target: path, Agent: s.Agent(), Why: "the path is over the limit of 4,096 bytes", Instead: "Use a shorter one"}}
	}
	names := spellings(path)
	d := s.names(names, func(name string) Decision { return s.path(key, name, false) })
	parts := []Decision{d}
	if key == Edit && tool == write {
		parts[0] = stricter(d, s.names(names, s.writeRules))
	}
	if !filesys.Within(s.root, names[0]) {
		if outside := s.external(key, names[0], false); outside.Source != FromDefault || !opensOutside(d) {
			parts = append(parts, outside)
		}
	}
	return parts
}

// opensOutside reports whether another program's allow names a path outside the
// project. Those programs have no second question about leaving it.
func opensOutside(d Decision) bool {
	return d.Action == config.Allow && d.Rule.Syntax == setup.Glob && d.Source == FromSettings
}

// names returns the strictest verdict on a path's spellings. A link from
// outside the project counts only where a rule singles it out.
func (s *Scope) names(names []string, judge func(string) Decision) Decision {
	d := judge(names[0])
	for _, name := range names[1:] {
		if alias := judge(name); alias.Specific() || filesys.Within(s.root, name) {
			d = stricter(d, alias)
		}
	}
	return d
}

// path judges one spelling of a path, wherever it lies.
func (s *Scope) path(key, path string, exact bool) Decision {
	sub := s.pathSubject(path)
	sub.exact = exact
	return s.judgePath(key, path, sub)
}

func (s *Scope) judgePath(key, path string, sub subject) Decision {
	d := s.capped(key, func(rs *ruleset) Decision {
		if key == Read {
			return s.guardSecrets(rs.decide(key, sub), path)
		}
		return rs.decide(key, sub)
	})
	if key == Edit {
		d = stricter(d, s.guardEdit(path))
		if s.asksEdits && filesys.Within(s.policy.Root, path) {
			d = stricter(d, Decision{Action: config.Ask, Source: FromReeve, Agent: s.Agent(), Why: "the mode is ask before edits"})
			d.eachTime = true
		}
	}
	if s.policy.Veto != nil {
		if veto, ok := s.policy.Veto(key, s.Original(path)); ok {
			d = veto
			d.Agent = s.Agent()
		}
	}
	return s.about(d, key, path)
}

func (s *Scope) writeRules(path string) Decision {
	sub := s.pathSubject(path)
	sub.exact = true
	return s.about(s.capped(write, func(rs *ruleset) Decision { return rs.decide(write, sub) }), Edit, path)
}

// about completes a decision on a path.
func (s *Scope) about(d Decision, key, path string) Decision {
	d.Key, d.Target = key, path
	if rel, inside := s.relative(path); inside && filesys.Within(s.root, path) {
		d.Target = rel
	}
	switch {
	case d.Insist, d.eachTime:
	case d.Specific():
		d.Always = d.Target
	default:
		d.Always = "*"
	}
	return d
}

// DotEnv reports whether a file's name marks it as holding secret variables.
// A template such as .env.sample does not, nor does source code such as app.env.ts.
func DotEnv(path string) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	if foldCase {
		name = strings.ToLower(name)
	}
	if !strings.Contains(name, ".env") {
		return false
	}
	template := slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return slices.Contains([]string{"example", "sample", "template", "tmpl", "tpl", "dist"}, part)
	})
	source := text.Among(filepath.Ext(name), ".ts .tsx .mts .cts .js .jsx .mjs .cjs .py .go .rs .rb .php .java .kt .cs .md")
	return (strings.Contains(name+".", ".env.") || strings.Contains(name+".", ".envrc.")) && !template && !source
}

func (s *Scope) guardSecrets(d Decision, path string) Decision {
	if s.policy.Credential != nil && s.policy.Credential(s.Original(path)) && !filesys.WithinAny(s.policy.Exposed, path) {
		named := filesys.Within(filepath.Dir(path), literal(s.policy.expandHome(d.Rule.Pattern)))
		d = guard(d, config.Deny, Read, path, named)
	}
	if DotEnv(path) {
		pattern := "*.env.*"
		if ending := filepath.Ext(path); ending == ".env" || ending == ".envrc" {
			pattern = "*" + ending
		}
		d = guard(d, config.Ask, Read, pattern, strings.Contains(d.Rule.Pattern, ".env"))
	}
	return d
}

// guardEdit applies what no rule lifts: protected globs and the files that govern reeve.
func (s *Scope) guardEdit(path string) Decision {
	d := Decision{Action: config.Allow, Source: FromReeve, Agent: s.Agent()}
	if glob, ok := s.protected(path); ok {
		d.Action, d.Why = config.Deny, "it is protected for this job (--protect "+glob+")"
	} else if filesys.Within(s.policy.Root, path) && !filesys.Within(s.root, path) {
		d.Action, d.Why = config.Deny, "this agent works in its own copy of the project"
		d.Instead = "Use " + filesys.Rebase(path, s.policy.Root, s.root) + " instead, or a relative path"
	} else if s.Governs(path) {
		d.Action, d.Why, d.Insist = config.Ask, "the file governs reeve, so only a person can approve a change", true
	}
	return d
}

// protectPatterns spells a protected glob from the project's root. As in
// .gitignore, one without a slash matches at any depth.
func (s *Scope) protectPatterns(glob string) []string {
	glob = s.policy.expandHome(glob)
	if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
		return []string{filepath.Join("**", glob)}
	}
	var patterns []string
	for _, dir := range []string{s.root, s.dir} {
		if rel, inside := s.relative(filepath.Clean(filesys.Anchor(dir, glob))); inside {
			patterns = append(patterns, rel)
		}
	}
	return patterns
}

// protected returns the glob that matches path or a folder above it.
func (s *Scope) protected(path string) (string, bool) {
	if len(s.protect) == 0 {
		return "", false
	}
	rel, inside := s.relative(path)
	for _, glob := range s.protect {
		if inside && rel != "." && pathglob.Covers("./"+glob, rel) {
			return glob, true
		}
	}
	return "", false
}

// external judges going outside the project to a real path, to Read or to Edit. Commands use temp folders whatever the rules say.
func (s *Scope) external(key, path string, command bool) Decision {
	dir := path
	if !filesys.IsDir(path) {
		dir = filepath.Dir(path)
	}
	folder := filepath.Join(dir, "*")
	sub := s.pathSubject(path)
	sub.texts = append(sub.texts, folder)
	temp, free := s.temp(path), filesys.Within(s.root, path) || filesys.Within(s.policy.Root, path) || filesys.WithinAny(s.policy.Free, path)
	d := s.capped(External, func(rs *ruleset) Decision {
		d := rs.decide(External, sub)
		refused := d.Action == config.Deny && d.Rule.Key == External && !command
		if filesys.Within(s.root, path) || (!d.Specific() && (free || (temp && !refused))) {
			return Decision{Action: config.Allow, Agent: rs.agent, Why: "the folder is free to use"}
		}
		return d
	})
	d.Key, d.Target, d.Always = External, folder, folder
	if key == Read {
		d.AlwaysKey = ExternalRead
	} else if !temp && !free && dir != "/" {
		d.Opens = dir
	}
	return d
}

// Content judges showing a file's content by any route but the read tool, so
// rules that turn every tool off ("*") do not count. The path is real.
func (s *Scope) Content(path string) Decision {
	return s.path(Read, path, true)
}

// CanRead reports whether a search may show a real path's content. A blanket
// ask does not stop it, since the search was approved in its own right.
func (s *Scope) CanRead(path string) bool {
	d := s.Content(path)
	return d.Action == config.Allow || (d.Action == config.Ask && !d.Specific())
}

// Protects reports whether a glob given to [Scope.Protect] covers a real path.
func (s *Scope) Protects(path string) bool {
	_, ok := s.protected(path)
	return ok
}
