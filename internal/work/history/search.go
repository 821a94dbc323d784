package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/api/chat"
)

// Search returns those of the sessions that have all of the words, in any case, somewhere in
// their titles, messages, calls and results or in those of their subagents.
func (r *Records) Search(ctx context.Context, sessions []chat.Session, words string, limit int) ([]chat.Session, error) {
	found := []chat.Session{}
	for _, s := range sessions {
		has, err := r.hasWords(ctx, s.ID, strings.Fields(strings.ToLower(words)))
		if err != nil {
			return nil, err
		}
		if has {
			found = append(found, s)
		}
		if limit > 0 && len(found) == limit {
			break
		}
	}
	return found, nil
}

// missing is the words, in lower case, that a search has not come across yet.
type missing []string

func (m *missing) cross(text string) {
	text = strings.ToLower(text)
	*m = slices.DeleteFunc(*m, func(word string) bool { return strings.Contains(text, word) })
}

// mayBeIn reports whether a stored message is worth decoding. JSON writes letters and digits as they are.
func (m missing) mayBeIn(stored json.RawMessage) bool {
	lower := bytes.ToLower(stored)
	return slices.ContainsFunc(m, func(word string) bool {
		escaped := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
		}
		return strings.ContainsFunc(word, escaped) || bytes.Contains(lower, []byte(word))
	})
}

func (r *Records) hasWords(ctx context.Context, id string, words missing) (bool, error) {
	family, err := r.store.Family(id)
	for i := 0; err == nil && len(words) > 0 && i < len(family); i++ {
		words.cross(family[i].Title)
		err = r.store.Each(family[i].ID, string(chat.MessageEvent), func(e chat.Event) {
			if stored, ok := e.Data.(json.RawMessage); len(words) == 0 || ok && !words.mayBeIn(stored) {
				return
			}
			m, _ := chat.MessageEvent.Of(e)
			if m == nil || m.Source != "" { // reeve's own reminders are in every session
				return
			}
			for _, part := range m.Parts {
				if part.Call != nil {
					words.cross(part.Call.Args)
				} else if !part.Synthetic {
					words.cross(part.Text)
				}
			}
		})
		err = cmp.Or(err, context.Cause(ctx))
	}
	return len(words) == 0, err
}
