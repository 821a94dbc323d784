package setup

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// ModelLimits says which of Claude's models may be used, from any provider. The zero value allows all.
// An entry is a family such as "opus", a version such as "opus-4-5", or a model's id.
type ModelLimits struct {
	// Available is where the list of allowed models is written, or nil if there is none.
	Available *syntax.Pos
	Allowed   []string
	// Exact says that a version in Allowed does not cover its successors, as 5 covers 5.1.
	Exact  bool
	Denied []Value
}

// Forbids returns the setting that rules a model out, or nil. Usual says that it is its provider's default.
func (l ModelLimits) Forbids(id string, usual bool) *syntax.Pos {
	if !strings.Contains(strings.ToLower(id), "claude") {
		return nil
	}
	model := parseClaude(id)
	for _, denied := range l.Denied {
		if parseClaude(denied.Text).covers(model, false) {
			return &denied.Pos
		}
	}
	if usual && (len(l.Allowed) == 0 || slices.Contains(l.Allowed, "default")) {
		return nil
	}
	var kin []claude
	for _, written := range l.Allowed {
		if entry := parseClaude(written); entry.family == model.family {
			kin = append(kin, entry)
		} else if entry.family == "opusplan" && (model.family == "opus" || model.family == "sonnet") {
			kin = append(kin, claude{family: model.family})
		}
	}
	// An entry for one version narrows the entry for its whole family.
	if versions := slices.DeleteFunc(slices.Clone(kin), func(c claude) bool { return c.version == nil }); len(versions) > 0 {
		kin = versions
	}
	if slices.ContainsFunc(kin, func(entry claude) bool { return entry.covers(model, l.Exact) }) {
		return nil
	}
	return l.Available
}

// claude is a model's name, without what a provider adds to it.
type claude struct {
	family  string
	version []int // the major number, and the minor one if it is given
}

// parseClaude reads names such as "opus[1m]", "claude-3-5-haiku-20241022" and "us.anthropic.claude-opus-4-6-v1:0".
// Unlike wire.ClaudeOf it assumes no version, since a limit on models must go by what is written.
func parseClaude(name string) (c claude) {
	name = strings.ToLower(name)
	if _, rest, found := strings.Cut(name, "claude"); found {
		name = rest
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		n, err := strconv.Atoi(word)
		isDate := err == nil && len(word) > 2
		switch {
		case err != nil && c.family == "":
			c.family = word
		case isDate && len(c.version) == 1: // it is one release, and not the start of its successors' names
			c.version = append(c.version, 0)
			return c
		case err != nil || isDate:
			return c
		default:
			c.version = append(c.version, n)
		}
	}
	return c
}

// covers reports whether an entry names a model.
func (c claude) covers(model claude, exact bool) bool {
	var want, have [2]int
	compared := copy(want[:], c.version)
	copy(have[:], model.version)
	if exact && compared > 0 {
		compared = len(want)
	}
	return c.family == model.family && slices.Equal(want[:compared], have[:compared])
}
