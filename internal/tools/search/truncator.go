package search

import (
	"context"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
)

const shownMatches = 50

// Truncator returns the hook that shows 50 of grep's matches and their total,
// unless the call set maxCount.
func Truncator() hook.Hook {
	return hook.Hook{
		Name: "grep-output-truncator",
		Called: func(_ context.Context, in *hook.Called) (hook.Outcome, error) {
			detail, ok := in.Result.Detail.(chat.GrepDetail)
			if !ok || detail.OwnLimit || detail.Matches <= shownMatches {
				return hook.Outcome{}, nil
			}
			if head, cut := firstMatches(in.Result.Text, shownMatches); cut {
				detail.Truncated = true
				in.Result.Text, in.Result.Detail = head+moreMatches(shownMatches, detail.Matches), detail
			}
			return hook.Outcome{}, nil
		},
	}
}

// firstMatches cuts grep's output after the rows of its first n matches. Earlier
// hooks may have changed the text, so it goes by the rows and not by offsets.
func firstMatches(text string, n int) (head string, cut bool) {
	end, at, previous := 0, 0, 0
	for line := range strings.Lines(text) {
		at += len(line)
		number, mark := parseRow(line)
		if mark == markMatch {
			if n--; n < 0 {
				return text[:end], true
			}
		}
		if mark == markMatch || mark == markMore || mark == markContext && number == previous+1 && end == at-len(line) {
			end, previous = at, number
		}
	}
	return text, false
}

// parseRow gives a zero mark for a line that is not a row.
func parseRow(line string) (number int, mark byte) {
	rest, isRow := strings.CutPrefix(line, indent)
	rest = strings.TrimPrefix(rest, lineWord)
	digits := strings.IndexFunc(rest, func(r rune) bool { return r < '0' || r > '9' })
	if !isRow || digits <= 0 {
		return 0, 0
	}
	number, _ = strconv.Atoi(rest[:digits])
	return number, rest[digits]
}
