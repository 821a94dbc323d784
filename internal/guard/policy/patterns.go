package policy

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/network"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
)

// A rule is a [config.Rule] with every way in which its pattern may be meant.
type rule struct {
	config.Rule
	forms []string // wildcard patterns
	globs []string // of paths, as in [setup.Glob]
	hosts []string // as in [setup.Host]
}

// applies reports whether the rule is for key. With exact, a wildcard in its key does not count.
func (r *rule) applies(key string, exact bool) bool {
	return (r.Key == key || !exact && Match(r.Key, key)) && (r.Except == "" || !text.Among(key, r.Except))
}

func (r *rule) matches(s subject) bool {
	if s.needs != nil && !s.needs(r.Pattern) || s.program && r.Direct {
		return false
	}
	if s.redirected != "" && strings.ContainsAny(r.Pattern, "<>") && Match(r.Pattern, s.redirected) {
		return true
	}
	fold := func(text string) string { return text }
	if foldCase && s.abs != "" && r.Action != config.Allow {
		fold = strings.ToLower
	}
	for _, form := range r.forms {
		if s.abs != "" && strings.HasPrefix(form, "/") && Match(fold(form), fold(s.abs)) {
			return true
		}
		for _, text := range s.texts {
			if Match(fold(form), fold(text)) {
				return true
			}
		}
	}
	covers := func(glob string) bool { return glob != "" && globCovers(fold(glob), fold(s.texts[0]), fold(s.abs)) }
	if slices.ContainsFunc(r.globs, covers) {
		return r.Unless == "" || !slices.ContainsFunc(strings.Split(r.Unless, "\n"), covers)
	}
	return slices.ContainsFunc(r.hosts, func(host string) bool { return hostMatches(host, s.texts[0]) })
}

// globCovers reports whether a glob matches a path or a folder above it. A relative
// glob sees only what is inside the project. Unlike in [pathglob.Covers], one without a slash matches only at the top.
func globCovers(glob, rel, abs string) bool {
	name := rel
	switch {
	case abs == "": // the subject is a rule's own pattern
		return glob == rel
	case glob[0] == '/':
		name = abs
	case rel == ".." || strings.HasPrefix(rel, "../"):
		return false
	}
	if !strings.HasPrefix(name, strings.TrimSuffix(fixedPart(glob), "/")) {
		return false
	}
	for ; name != "/" && name != "."; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(glob, name) {
			return true
		}
	}
	return glob == "**" || glob == "/" || glob == "/**"
}

// fixedPart returns what every path that a glob matches starts with.
func fixedPart(glob string) string {
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		return glob[:i]
	}
	return glob
}

// hostMatches tests the host of an address, or a host with or without a port.
func hostMatches(pattern, address string) bool {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	if name, port, ok := strings.Cut(pattern, ":"); ok && !strings.Contains(port, ":") {
		usual := httpc.UsualPort(u)
		if pattern = name; port != "*" && port != u.Port() && (u.Port() != "" || usual != "" && port != usual) {
			return false
		}
	}
	pattern = strings.Trim(network.Normal(pattern), "[]")
	if rest, ok := strings.CutPrefix(pattern, "*."); ok || pattern == "*" {
		pattern = "*/**/" + rest
	}
	return pattern == "*/**/*" || doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(network.Normal(u.Hostname()), ".", "/"))
}

// spell lists the ways in which a rule's pattern may be meant. An allow has only its
// own. A restriction also has those of other programs, so that none silently matches nothing.
func (p *Policy) spell(r config.Rule) rule {
	out := rule{Rule: r}
	switch r.Syntax {
	case setup.Wildcard:
	case setup.Host:
		out.hosts = []string{r.Pattern}
		return out
	case setup.Glob:
		out.globs = p.globs(r, r.Pattern)
		return out
	}
	patterns := []string{r.Pattern}
	if tidy := strings.Join(strings.Fields(r.Pattern), " "); r.Key == Bash && r.Action != config.Allow && tidy != r.Pattern {
		patterns = append(patterns, tidy) // text that is pasted from a page has no-break spaces
	}
	if r.Action != config.Allow && r.Written == "" {
		patterns = append(patterns, config.Alternatives(r.Pattern)...)
		for _, pattern := range patterns {
			patterns = append(patterns, p.otherwise(r.Key, pattern)...)
		}
		for _, pattern := range patterns {
			host, marked := strings.CutPrefix(pattern, "domain:")
			switch {
			case isPathKey(r.Key) && strings.Contains(pattern, "[") && doublestar.ValidatePattern(pattern):
				out.globs = append(out.globs, p.globs(r, strings.TrimPrefix(pattern, "./"))...)
				if strings.HasPrefix(pattern, "*") {
					out.globs = append(out.globs, "**/"+pattern)
				}
			case r.Key == "webfetch" && !blanket(pattern) && (marked || !strings.Contains(pattern, "/")):
				out.hosts = append(out.hosts, host)
			}
		}
	}
	for _, r.Pattern = range patterns {
		out.forms = append(out.forms, p.forms(r)...)
	}
	return out
}

// otherwise returns what a pattern would mean in Claude Code, if that differs.
func (p *Policy) otherwise(key, pattern string) (patterns []string) {
	if key == Bash || key == "*" {
		patterns = claude.Restricted(Bash, pattern)
	}
	rest, rooted := strings.CutPrefix(pattern, "/")
	first, _, _ := strings.Cut(rest, "/")
	switch {
	case key == "webfetch":
		patterns = claude.Restricted(key, pattern)
	case !rooted || !isPathKey(key):
	case first == "":
		patterns = append(patterns, rest)
	case key != External && !Match(first, topFolder(p.Root)) && !Match(first, topFolder(p.Home)):
		patterns = append(patterns, rest) // from the project's root
	}
	return slices.DeleteFunc(patterns, func(other string) bool { return other == pattern })
}

func topFolder(path string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return top
}

func isPathKey(key string) bool {
	return key == Read || key == Edit || key == write || key == External || key == "*"
}

// globs lists the equivalent spellings of a glob.
func (p *Policy) globs(r config.Rule, glob string) []string {
	if rest, ok := strings.CutPrefix(glob, "~"); ok && (rest == "" || rest[0] == '/') {
		glob = pathglob.Escape(p.Home) + rest
	}
	globs := []string{glob, norm.NFC.String(glob), norm.NFD.String(glob)}
	// A link inside the project could have been planted, so it never widens an allow.
	if dir := fixedFolder(glob, fixedPart(glob)); dir != "" && (r.Action != config.Allow || filepath.IsAbs(glob)) {
		globs = append(globs, setup.Place{Root: p.Root}.Anchor(filesys.Resolve(filesys.Anchor(p.Root, dir)), glob[len(dir):]))
	}
	slices.Sort(globs)
	return slices.Compact(globs)
}

// fixedFolder returns the whole names in the fixed start of a pattern.
func fixedFolder(pattern, fixed string) string {
	if fixed == pattern {
		return fixed
	}
	return strings.TrimSuffix(fixed[:strings.LastIndexByte(fixed, '/')+1], "/")
}

// forms lists the equivalent spellings of a wildcard pattern.
func (p *Policy) forms(r config.Rule) []string {
	pattern := p.expandHome(r.Pattern)
	switch {
	case blanket(pattern):
		return []string{"*"}
	case !isPathKey(r.Key):
		return slices.Compact([]string{r.Pattern, pattern})
	}
	pattern = strings.TrimPrefix(pattern, "./")
	forms := []string{pattern}
	if strings.HasSuffix(pattern, "/") {
		forms[0] += "*"
	} else if literal(pattern) == pattern && (r.Action != config.Allow || r.Key == External) {
		forms = append(forms, pattern+"/*")
	}
	for _, form := range forms {
		forms = append(forms, strings.ReplaceAll(strings.TrimPrefix(form, "**/"), "/**/", "/"))
	}
	for _, form := range forms { // an accent can be typed and stored in two ways
		forms = append(forms, norm.NFC.String(form), norm.NFD.String(form))
	}
	forms = slices.Compact(forms)
	// A link inside the project could have been planted, so it never widens an allow.
	if r.Action != config.Allow || filepath.IsAbs(pattern) {
		for _, form := range forms {
			forms = append(forms, p.resolvePattern(form))
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// resolvePattern respells the fixed start of a pattern without links, and
// relative to the project if it lies there, so that it holds in a worktree too.
func (p *Policy) resolvePattern(pattern string) string {
	fixed := fixedFolder(pattern, literal(pattern))
	if fixed == "" {
		return pattern
	}
	resolved := filesys.Resolve(filesys.Anchor(p.Root, fixed)) + pattern[len(fixed):]
	if rel, ok := strings.CutPrefix(resolved, p.Root+"/"); ok && literal(rel) != "" {
		return rel
	}
	return resolved
}

func (p *Policy) expandHome(pattern string) string {
	if rest, found := filesys.CutHome(pattern); found {
		return p.Home + rest
	}
	return pattern
}
