// Package recall has the tool that searches a session's own log, which keeps
// what compaction has taken out of the model's sight.
package recall

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

//go:embed recall.md
var doc string

const (
	name        = "recall"
	maxPassages = 8
	around      = 400 // bytes on each side of a hit
)

type args struct {
	Query string `json:"query"`
}

type passage struct {
	score, order int
	text         string
}

// Tool returns the tool, which is offered once a session has been compacted.
// walk visits a session's events in order.
func Tool(walk func(session string, fn func(chat.Event)) error) *tool.Tool {
	return tool.New(tool.Spec[args]{
		Name: name, Doc: doc, Effect: chat.Recalls,
		Offer: func(s *tool.Scope) bool { return len(s.Log.Events(string(chat.CompactionEvent))) > 0 },
		Run: func(_ context.Context, call *tool.Call, a args) (tool.Result, error) {
			s := search{words: strings.Fields(lower(a.Query))}
			if len(s.words) == 0 {
				return tool.Result{}, errors.New("the query is empty; give a few words to look for")
			}
			err := walk(call.SessionID, s.visit)
			return tool.Result{Title: a.Query, Text: s.report()}, err
		},
	})
}

// search keeps the best passages so far; among equals, the newest.
type search struct {
	words       []string
	seen, found int
	best        []passage
}

func (s *search) visit(event chat.Event) {
	m, ok := chat.MessageEvent.Of(event)
	if !ok || m.Result != nil && m.Result.Tool == name {
		return
	}
	s.seen++
	label, content := string(m.Role), m.Text()
	if m.Result != nil {
		label = text.Line(m.Result.Tool+" "+m.Result.Title, 100)
	}
	for _, call := range m.Calls() {
		if call.Tool != name {
			content += "\n" + call.Tool + " " + call.Args
		}
	}
	for _, hit := range s.hits(content) {
		s.found++
		excerpt := text.Tail(content[:hit.order], around) + text.Head(content[hit.order:], around)
		s.best = append(s.best, passage{hit.score, s.seen, fmt.Sprintf("--- message %d (%s)\n%s\n", s.seen, label, excerpt)})
	}
	slices.SortStableFunc(s.best, func(a, b passage) int { return cmp.Or(b.score-a.score, b.order-a.order) })
	s.best = s.best[:min(len(s.best), maxPassages)]
}

// hits returns the best few places in content, with their offsets as order. A
// place scores for each word near it, and once more if they stand together.
func (s *search) hits(content string) (hits []passage) {
	folded, phrase := lower(content), strings.Join(s.words, " ")
	for _, word := range s.words {
		for at := 0; at < len(folded); at += around {
			i := strings.Index(folded[at:], word)
			if i < 0 {
				break
			}
			at += i
			near, hit := folded[max(at-around, 0):min(at+around, len(folded))], passage{order: at}
			for _, wanted := range append(slices.Clip(s.words), phrase) {
				if strings.Contains(near, wanted) {
					hit.score++
				}
			}
			hits = append(hits, hit)
		}
	}
	slices.SortStableFunc(hits, func(a, b passage) int { return b.score - a.score })
	var apart []passage
	for _, hit := range hits {
		if len(apart) < 3 && !slices.ContainsFunc(apart, func(p passage) bool { return max(p.order-hit.order, hit.order-p.order) < around }) {
			apart = append(apart, hit)
		}
	}
	return apart
}

func (s *search) report() string {
	if s.found == 0 {
		return "Nothing in this session has those words. Try others, or fewer."
	}
	slices.SortStableFunc(s.best, func(a, b passage) int { return a.order - b.order })
	report := fmt.Sprintf("The best %d of %s, oldest first:\n", len(s.best), text.Count(s.found, "passage"))
	for _, p := range s.best {
		report += p.text
	}
	return report
}

// lower folds case where that leaves every offset as it was.
func lower(s string) string {
	if folded := strings.ToLower(s); len(folded) == len(s) {
		return folded
	}
	folded := []byte(s)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}
