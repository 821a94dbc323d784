package textedit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/diff"
	"github.com/reeve/reeve/internal/sys/text"
)

// lookalikes names what [text.Fold] does away with.
const lookalikes = "look-alike characters (special spaces, quotes, dashes, accents)"

// maxLookalikes bounds the inexact matches of one replacement, each of which is reported.
const maxLookalikes = 100_000

// replaceLookalikes replaces the places that differ from old only in characters that
// look the same. What the edit does not change keeps the file's own characters.
func replaceLookalikes(content, old, replacement string, all bool) (Result, error) {
	flat := unix(content)
	folded, want := foldGlyphs(flat), foldGlyphs(old)
	var starts []int
	if hasText(want) {
		starts = firstOf(occurrences(folded, want, all), maxLookalikes+1)
	}
	if len(starts) > 1 && !all {
		return Result{}, &AmbiguousError{Text: flat, Lines: lineNumbers(folded, starts[:min(len(starts), maxListed)]), Ignoring: lookalikes}
	}
	if len(starts) > maxLookalikes {
		return Result{}, errTooVague
	}
	if len(content)+len(starts)*len(replacement) > maxText {
		return Result{}, errTooLarge
	}
	oldGlyphs, newGlyphs := slices.Collect(text.Glyphs(old)), slices.Collect(text.Glyphs(replacement))
	changes := joinAcrossChance(diff.Lines(oldGlyphs, newGlyphs), oldGlyphs)
	var result Result
	var out strings.Builder
	done, flatDone, line := 0, 0, 1
	for _, start := range unfold(flat, starts) {
		found := firstGlyphs(flat[start:], len(oldGlyphs))
		spelt := strings.Join(found, "")
		if len(found) != len(oldGlyphs) || foldGlyphs(spelt) != want {
			continue // the match ends inside a character
		}
		from := skip(content, done, start-flatDone)
		to := skip(content, from, len(spelt))
		_, ending := endingAt(content, from)
		out.WriteString(content[done:from])
		out.WriteString(strings.ReplaceAll(splice(found, newGlyphs, changes), "\n", ending))
		line += strings.Count(content[done:from], "\n")
		result.count(content, from)
		result.Loose = append(result.Loose, Loose{Line: line, Ignoring: lookalikes})
		done, flatDone, line = to, start+len(spelt), line+strings.Count(spelt, "\n")
	}
	switch result.Text = out.String() + content[done:]; {
	case result.Matches == 0:
		return Result{}, &NoMatchError{Text: content, Want: old}
	case result.Text == content:
		return Result{}, ErrNoChange
	}
	return result, nil
}

// joinAcrossChance joins changes between which only a character or a scrap of a word is kept. Such a
// run is shared by chance, as 're is by We're and t('ready'), so it must not bring the file's spelling along.
func joinAcrossChance(changes []diff.Edit, old []string) (joined []diff.Edit) {
	const scrap = 8
	for _, c := range changes {
		if n := len(joined); n > 0 {
			last := &joined[n-1]
			kept := old[last.Old+last.Removed : c.Old]
			if len(kept) < 2 || len(kept) < scrap && strings.ContainsFunc(strings.Join(kept, ""), unicode.IsLetter) {
				last.Removed, last.Added = c.Old+c.Removed-last.Old, c.New+c.Added-last.New
				continue
			}
		}
		joined = append(joined, c)
	}
	return joined
}

// foldGlyphs folds each character by itself, so that offsets can be traced back.
func foldGlyphs(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for glyph := range text.Glyphs(s) {
		b.WriteString(text.Fold(glyph))
	}
	return b.String()
}

// unfold turns ascending offsets in foldGlyphs(s) into offsets in s. It drops those that lie inside a character.
func unfold(s string, offsets []int) (own []int) {
	at, foldedAt := 0, 0
	for glyph := range text.Glyphs(s) {
		for len(offsets) > 0 && offsets[0] < foldedAt {
			offsets = offsets[1:]
		}
		if len(offsets) == 0 {
			break
		}
		width := len(text.Fold(glyph))
		if offsets[0] == foldedAt && width > 0 {
			own = append(own, at)
		}
		at, foldedAt = at+len(glyph), foldedAt+width
	}
	return own
}

func firstGlyphs(s string, n int) (glyphs []string) {
	for glyph := range text.Glyphs(s) {
		if len(glyphs) == n {
			break
		}
		glyphs = append(glyphs, glyph)
	}
	return glyphs
}

// splice makes the changes to found, taking what they add from the new pieces.
func splice(found, pieces []string, changes []diff.Edit) string {
	var b strings.Builder
	kept := 0
	for _, c := range changes {
		writeAll(&b, found[kept:c.Old])
		writeAll(&b, pieces[c.New:c.New+c.Added])
		kept = c.Old + c.Removed
	}
	writeAll(&b, found[kept:])
	return b.String()
}
