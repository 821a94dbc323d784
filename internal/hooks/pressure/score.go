// Package pressure scores how much a user has asked a session to keep in mind,
// and in mode "on" acts on it: long, dense messages push old tool output out,
// and a short follow-up gets a line about what it follows.
//
// Only the user's own words count. Text that a hook or a plugin injected is
// neither scored nor answered.
package pressure

import (
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// Event records a session's score each time that it changes.
const Event chat.Kind[Score] = "pressure"

// Score is the pressure at one moment.
type Score struct {
	Value float64           `json:"value"`
	At    int64             `json:"at"`
	Due   api.PressureLevel `json:"due,omitempty"` // what the next request has yet to act on
}

// Read returns the score as it stands now, having lost the share decay each hour.
func (s Score) Read(now time.Time, decay float64) api.Pressure {
	hours := max(now.Sub(time.UnixMilli(s.At)).Hours(), 0)
	score := math.Round(100*s.Value*math.Pow(1-decay, hours)) / 100
	return api.Pressure{Score: score, Level: []api.PressureLevel{api.PressureNormal, api.PressureWarning, api.PressurePurify, api.PressureEmergency}[min(int(score)/50, 3)]}
}

// tally is what a message is made of.
type tally struct{ words, files, urls, blocks int }

func count(message string) (t tally) {
	files := map[string]bool{}
	for word := range strings.FieldsSeq(message) {
		t.words++
		if strings.Contains(word, "http://") || strings.Contains(word, "https://") {
			t.urls++
		} else if name := fileName(word); name != "" {
			files[name] = true
		}
	}
	t.files, t.blocks = len(files), (strings.Count(message, "```")+1)/2
	return t
}

// fileName returns the file that a word names, or "": it has an extension that
// starts with a letter, and is no abbreviation such as "e.g.".
func fileName(word string) string {
	word = strings.TrimRight(strings.TrimLeft(word, "@(['\"`<"), ".,;:!?)]'\"`>")
	word, _, _ = strings.Cut(word, ":") // a line number
	dot := strings.LastIndexByte(word, '.')
	extension := word[dot+1:]
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if dot < 0 || extension == "" || len(extension) > 10 || !unicode.IsLetter(rune(extension[0])) || strings.ContainsFunc(extension, odd) ||
		strings.ContainsAny(word, "@(=") || strings.EqualFold(word, "e.g") || strings.EqualFold(word, "i.e") {
		return ""
	}
	return word
}

func (t tally) points() int {
	if t.words <= 30 {
		return 0
	}
	points := t.words/10 + 3*t.files + 3*t.blocks + 2*t.urls
	if t.words > 100 {
		points += 5
	}
	if t.words > 200 {
		points += 10
	}
	return points
}
