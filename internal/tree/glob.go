package tree

import (
	"math/bits"
	"strings"

	"github.com/reeve/reeve/internal/sys/pathglob"
)

// Globs is a set of patterns in ripgrep's dialect, which is .gitignore's with
// {a,b} added: one without a slash matches a name at any depth, and one with a
// slash matches a path from where the walk starts. The zero Globs is empty.
type Globs struct{ rules rules }

// ParseGlobs compiles patterns, skipping empty ones.
func ParseGlobs(globs ...string) (Globs, error) {
	var g Globs
	for _, glob := range globs {
		texts, err := pathglob.Expand(glob)
		if err != nil {
			return Globs{}, err
		}
		for _, text := range texts {
			if strings.HasPrefix(text, "./") {
				text = text[1:]
			} else if strings.HasPrefix(text, "!") {
				text = `\` + text
			}
			if p := parsePattern(text); p != nil {
				g.rules = append(g.rules, rule{p, p.reach(0)})
			}
		}
	}
	return g, nil
}

// Match reports whether a pattern matches a file of this name in the folder
// where the walk starts.
func (g Globs) Match(name string) bool {
	selected, _ := g.rules.match(name, false)
	return selected
}

// names reports whether a pattern spells out this entry of the folder, with no wildcard.
func (rs rules) names(name string) bool {
	for _, r := range rs {
		for left := r.at; left != 0; left &= left - 1 {
			if s := r.segments[bits.TrailingZeros64(left)]; s.kind == literal && s.text == name {
				return true
			}
		}
	}
	return false
}
