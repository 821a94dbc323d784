package protect

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// Marker stands in for a protected segment.
const Marker = "[REDACTED: Security Protected]"

// LeftOut returns a line to add to a shortened text that had a marker and shows none, and otherwise "".
func LeftOut(hadMarker bool, shown ...string) string {
	if !hadMarker || slices.ContainsFunc(shown, func(s string) bool { return strings.Contains(s, Marker) }) {
		return ""
	}
	return "\nThe part left out has " + Marker + " in it."
}

// Span is a range of bytes.
type Span struct{ Start, End int }

// Finder returns the declarations in a file that an ast rule names. Without
// one, or when it fails, the whole file is protected.
type Finder func(path string, content []byte, rule Rule) ([]Span, error)

// Segmented reports whether any segment rule applies to a path.
func (g *Guard) Segmented(path string) bool {
	return slices.ContainsFunc(g.above(path).files, func(f *File) bool {
		return len(f.Segments.Markers) > 0 || slices.ContainsFunc(f.Segments.AST, func(r Rule) bool { return r.covers(path) })
	})
}

func (r *Rule) covers(path string) bool {
	switch filepath.Ext(path) {
	case ".ts", ".tsx", ".mts", ".cts":
		return slices.Contains(r.Languages, "typescript") || slices.Contains(r.Languages, "ts")
	case ".js", ".jsx", ".mjs", ".cjs":
		return slices.Contains(r.Languages, "javascript") || slices.Contains(r.Languages, "js")
	}
	return false
}

// Spans returns the parts of a file that are denied to op, in order and apart.
func (g *Guard) Spans(op Op, path string, content []byte) []Span {
	return g.spans(path, content, func(r Rule) bool { return g.binds(r, op) })
}

// Blocks reports whether a file has a segment whose llmAction is to refuse it whole.
func (g *Guard) Blocks(path string, content []byte) bool {
	return len(g.spans(path, content, func(r Rule) bool { return r.LLMAction == "block" && g.binds(r, LLM) })) > 0
}

func (g *Guard) spans(path string, content []byte, wanted func(Rule) bool) []Span {
	var spans []Span
	for _, f := range g.above(path).files {
		for _, r := range f.Segments.Markers {
			if wanted(r) {
				spans = append(spans, marked(content, r.Start, r.End)...)
			}
		}
		for _, r := range f.Segments.AST {
			if wanted(r) && r.covers(path) {
				spans = append(spans, g.declared(path, content, r)...)
			}
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	var merged []Span
	for _, s := range spans {
		if n := len(merged) - 1; n >= 0 && s.Start <= merged[n].End {
			merged[n].End = max(merged[n].End, s.End)
		} else if s.End > s.Start {
			merged = append(merged, s)
		}
	}
	return merged
}

func (g *Guard) declared(path string, content []byte, r Rule) []Span {
	if g.finder != nil {
		if spans, err := g.finder(path, content, r); err == nil {
			return spans
		}
	}
	return []Span{{0, len(content)}}
}

// marked finds the regions between markers, as whole lines. Pairs nest, and a
// start without an end protects the rest.
func marked(content []byte, start, end string) []Span {
	if !bytes.Contains(content, []byte(start)) {
		return nil
	}
	var spans []Span
	depth, from, at := 0, 0, 0
	for line := range bytes.Lines(content) {
		opens, closes := hasMarker(line, start), hasMarker(line, end)
		if opens && closes && strings.Contains(end, start) != strings.Contains(start, end) {
			opens, closes = len(start) > len(end), len(end) > len(start)
		}
		if opens {
			if depth++; depth == 1 {
				from = at
			}
		}
		if closes && depth > 0 {
			if depth--; depth == 0 {
				spans = append(spans, Span{from, at + len(bytes.TrimRight(line, "\r\n"))})
			}
		}
		at += len(line)
	}
	if depth > 0 {
		spans = append(spans, Span{from, len(content)})
	}
	return spans
}

// hasMarker reports whether marker begins a comment on the line.
func hasMarker(line []byte, marker string) bool {
	for {
		before, after, found := bytes.Cut(line, []byte(marker))
		if !found {
			return false
		}
		lead := string(bytes.TrimRight(before, " \t"))
		for _, opener := range []string{"//", "#", "/*", "/**", "--", `"""`, "'''"} {
			if strings.HasSuffix(lead, opener) || strings.HasPrefix(marker, opener) {
				return true
			}
		}
		line = after
	}
}

// Redact replaces each span by the marker, and keeps its line breaks so that line numbers hold.
func Redact(content []byte, spans []Span) []byte {
	if len(spans) == 0 {
		return content
	}
	var out []byte
	at := 0
	for _, s := range spans {
		out = append(append(out, content[at:s.Start]...), Marker...)
		for _, c := range content[s.Start:s.End] {
			if c == '\n' || c == '\r' {
				out = append(out, c)
			}
		}
		at = s.End
	}
	return append(out, content[at:]...)
}

// CheckChange refuses a change that would alter or expose a protected segment,
// or put the marker in its place.
func (g *Guard) CheckChange(path string, before, after []byte) error {
	if bytes.Count(after, []byte(Marker)) > bytes.Count(before, []byte(Marker)) && len(g.Spans(Read, path, before)) > 0 {
		return errors.New("the new text has the redaction marker in place of protected text; edit only the lines around it")
	}
	for _, op := range []Op{Write, Read} {
		kept := g.Spans(op, path, after)
		for _, s := range g.Spans(op, path, before) {
			i := slices.IndexFunc(kept, func(k Span) bool { return bytes.Equal(after[k.Start:k.End], before[s.Start:s.End]) })
			if i < 0 {
				return errors.New("the change touches a protected segment; edit only the lines around it")
			}
			kept = kept[i+1:]
		}
	}
	return nil
}

// Unreadable reports whether a file has a segment that is kept from programs as well as from models.
func (g *Guard) Unreadable(path string, content []byte) bool {
	return len(g.spans(path, content, func(r Rule) bool {
		r.Denied = slices.DeleteFunc(slices.Clone(r.Denied), func(op Op) bool { return op == LLM })
		return g.binds(r, Read)
	})) > 0
}
