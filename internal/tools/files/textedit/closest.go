package textedit

import (
	"slices"
	"strings"
)

// Similarity says how alike two short texts are, from 0 to 1, by the pairs of
// neighbouring bytes that they share.
func Similarity(a, b string) float64 { return pairsOf(a).similarity(pairsOf(b)) }

// pairs are the sorted byte pairs of the start of a text, its ends included.
type pairs []uint16

func pairsOf(text string) pairs {
	text = text[:min(len(text), 200)]
	if text == "" {
		return nil
	}
	p, prev := make(pairs, 0, len(text)+1), uint16(0)
	for _, b := range []byte(text) {
		p, prev = append(p, prev<<8|uint16(b)), uint16(b)
	}
	p = append(p, prev<<8)
	slices.Sort(p)
	return p
}

func (p pairs) similarity(q pairs) float64 {
	shared := 0
	for i, j := 0, 0; i < len(p) && j < len(q); {
		switch {
		case p[i] < q[j]:
			i++
		case p[i] > q[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return 2 * float64(shared) / float64(max(1, len(p)+len(q)))
}

// Closest returns the run of lines most like the wanted text: its first line,
// from 1, and its length. The length is 0 if nothing is much like it. Only the
// first 200,000 lines are searched.
func (e *NoMatchError) Closest() (first, count int) {
	const maxLines, maxProbes, threshold = 200_000, 8, 0.4
	want := Hunk{Old: bodies(e.Want)}.withoutBlankEnds().Old
	var scores []float64 // by the line that the run would start on
	var probes []pairs
	var offsets []int
	for i := 0; i < len(want); i += len(want)/maxProbes + 1 {
		if hasText(want[i]) {
			probes, offsets = append(probes, pairsOf(strings.TrimSpace(want[i]))), append(offsets, i)
		}
	}
	for line := range strings.Lines(e.Text) {
		if len(scores) == maxLines {
			break
		}
		at, have := len(scores), pairsOf(strings.TrimSpace(line))
		scores = append(scores, 0)
		for i, probe := range probes {
			if at >= offsets[i] {
				scores[at-offsets[i]] += probe.similarity(have) / float64(len(probes))
			}
		}
	}
	if len(scores) == 0 || slices.Max(scores) < threshold {
		return 0, 0
	}
	return slices.Index(scores, slices.Max(scores)) + 1, len(want)
}
