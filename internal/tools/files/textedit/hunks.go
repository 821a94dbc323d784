package textedit

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Patch applies hunks in order, each after the one before. An exact match is the
// first one; a loose match must be the only one, unless anchors lead to it. In an
// anchor's block, trailing whitespace counts for nothing. It fails as [Replace] does.
func Patch(text string, hunks []Hunk) (Result, error) {
	doc := newDocument(text, hunks)
	var appended []string
	for i, h := range hunks {
		var err error
		switch {
		case len(h.Old) > 0:
			err = doc.apply(h)
		case h.AtEnd || len(h.Anchors) == 0 && !h.Numbered:
			appended = append(appended, h.New...)
		default:
			err = doc.insert(h)
		}
		if doc.patience < 0 {
			return Result{}, errTooVague
		} else if err != nil {
			return Result{}, fmt.Errorf("hunk %d: %w", i+1, err)
		}
	}
	doc.replace(doc.length(), Hunk{New: appended}, "")
	return doc.result()
}

// insert puts a hunk that only adds lines straight after its last anchor. No
// other line confirms the place, so the anchors must lead to just one.
func (d *document) insert(h Hunk) error {
	switch {
	case len(h.Anchors) == 0 && d.length() > 0:
		return errUnplaced
	case len(h.Anchors) == 0:
		d.replace(0, h, "")
		return nil
	}
	line, ok := d.pass(h.Anchors)
	if !ok {
		return &NoMatchError{Text: d.text, Want: strings.Join(h.Anchors, "\n")}
	}
	if line+1 < d.done {
		return errOutOfOrder
	}
	isWholeLine := strings.TrimSpace(d.line(line)) == strings.TrimSpace(h.Anchors[len(h.Anchors)-1])
	if other, again := d.passFrom(line+1, h.Anchors); again && (!isWholeLine || body(d.line(other)) == body(d.line(line))) {
		return fmt.Errorf("its @@ line fits both line %d and line %d; add lines of context around the new ones", line+1, other+1)
	}
	d.anchor = line
	d.replace(line+1, h, "")
	return nil
}

func (d *document) apply(h Hunk) error {
	anchor, previous := -1, d.anchor
	if len(h.Anchors) > 0 {
		var ok bool
		if anchor, ok = d.pass(h.Anchors); !ok {
			return &NoMatchError{Text: d.text, Want: strings.Join(h.Anchors, "\n")}
		}
		d.anchor = anchor
	}
	for i, try := range []Hunk{h, h.withoutBlankEnds()} {
		if i > 0 && (len(try.Old) == 0 || len(try.Old) == len(h.Old)) {
			break
		}
		start := max(anchor, d.done) // a hunk may repeat its anchor
		if h.AtEnd {
			start = max(start, d.length()-len(try.Old))
		}
		if anchor >= 0 {
			if found, l := d.find(try.Old, start, d.blockEnd(anchor), 1); len(found) > 0 && l <= butTrailingSpace {
				d.replace(found[0], try, l.String())
				return nil
			}
			if behind, l := d.find(try.Old, anchor, d.done, 1); len(behind) > 0 && l <= butTrailingSpace && anchor != previous {
				return errOutOfOrder
			}
		}
		found, l := d.find(try.Old, start, d.length(), 1)
		if len(found) > 1 && l != exactly && anchor < 0 {
			return d.ambiguous(found, l)
		}
		if len(found) > 0 {
			d.replace(found[0], try, l.String())
			return nil
		}
	}
	return &NoMatchError{Text: d.text, Want: strings.Join(h.Old, "\n")}
}

// blockEnd returns the next line that is indented no further than this one,
// other than by a bracket of the block's own.
func (d *document) blockEnd(line int) int {
	depth := columns(indentOf(d.line(line)))
	for line++; line < d.length(); line++ {
		d.patience--
		text := d.line(line)
		if indent := indentOf(text); columns(indent) <= depth && !strings.ContainsRune("\r\n)]{}", rune(text[len(indent)])) {
			break
		}
	}
	return line
}

// pass returns the line of the last of the anchors. An anchor may be just the
// first words of its line, and may have been passed already by an earlier hunk.
func (d *document) pass(anchors []string) (line int, ok bool) {
	if line, ok = d.passFrom(d.done, anchors); ok {
		return line, true
	}
	return d.passFrom(0, anchors)
}

func (d *document) passFrom(from int, anchors []string) (int, bool) {
	for _, anchor := range anchors {
		if found, _ := d.find([]string{anchor}, from, d.length(), 1); len(found) > 0 {
			from = found[0] + 1
			continue
		}
		for passed := false; !passed; from++ {
			if d.patience--; from == d.length() {
				return 0, false
			}
			passed = startsWithWords(strings.TrimSpace(d.line(from)), strings.TrimSpace(anchor))
		}
	}
	return from - 1, true
}

func startsWithWords(line, words string) bool {
	rest, ok := strings.CutPrefix(line, words)
	last, _ := utf8.DecodeLastRuneInString(words)
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && (!inWord(last) || !inWord(next))
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
