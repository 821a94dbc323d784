package verdict

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/report"
)

// withoutRenamed takes out of some broken tests those whose name has followed the new
// behaviour, as from "returns null if empty" to "throws if empty". Each needs a
// successor of its own: a new test of a like name that fails without the change.
func withoutRenamed(orphans []string, old, without, final report.Report) (rest []string) {
	if ran(final) < ran(old) && !final.Coarse {
		return orphans
	}
	isIn := func(r report.Report, family string) bool {
		return slices.ContainsFunc(r.Tests, func(t report.Test) bool { return t.Family() == family })
	}
	successors := slices.DeleteFunc(families(without), func(family string) bool { return isIn(old, family) })
	for _, orphan := range orphans {
		i := slices.IndexFunc(successors, func(successor string) bool { return alike(orphan, successor) })
		if i < 0 || isIn(final, orphan) {
			rest = append(rest, orphan)
			continue
		}
		successors = slices.Delete(successors, i, i+1)
	}
	return rest
}

// alike reports whether two tests lie in one file or package, and share half the words of the shorter title.
func alike(a, b string) bool {
	placeA, wordsA := splitName(a)
	placeB, wordsB := splitName(b)
	shared := 0
	for _, word := range wordsA {
		if slices.Contains(wordsB, word) {
			shared++
		}
	}
	return placeA == placeB && shared > 0 && 2*shared >= min(len(wordsA), len(wordsB))
}

// splitName returns what a test's name says of where it lies, and the distinct words of its title.
func splitName(name string) (place string, words []string) {
	title := name
	for _, separator := range []string{" > ", "::"} {
		i := strings.LastIndex(name, separator)
		if i >= 0 {
			place, title = name[:i], name[i+len(separator):]
			break
		}
	}
	var spaced strings.Builder
	previous := ' '
	for _, r := range title {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	words = strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "test" || word == "should" })
	slices.Sort(words)
	return place, slices.Compact(words)
}
