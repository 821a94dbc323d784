package compact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	worthAStub = 400 // bytes
	leastClip  = 600
)

// Tail returns the index from which messages stay whole: the last turns replies
// with what follows them, or fewer if those pass room bytes. The newest prompt or
// reply always stays, unless it is a reply that is too large by itself.
func Tail(messages []*chat.Message, turns, room int) int {
	from, replies := -1, 0
	for i, m := range slices.Backward(messages) {
		switch {
		case m.Role != chat.Assistant && !m.FromUser():
			continue
		case from < 0 && m.Role == chat.Assistant && Size(m) > room:
			return afterResults(messages, i)
		case from >= 0 && (replies >= turns || Size(messages[i:]...) > room):
			return from
		case m.Role == chat.Assistant:
			replies++
		}
		from = i
	}
	return max(from, 0)
}

// afterResults returns the index after the reply at i and all its results.
func afterResults(messages []*chat.Message, i int) int {
	after := i + 1
	for j := after; j < len(messages); j++ {
		if messages[j].Role == chat.Tool {
			after = j + 1
		}
	}
	return after
}

// Stubs returns, by message id, a short stand-in for each long tool result.
func Stubs(messages []*chat.Message) map[string]string {
	stubs := map[string]string{}
	for _, m := range messages {
		if m.Result != nil && !m.Result.Pinned && Size(m) > worthAStub {
			stubs[m.ID] = fmt.Sprintf("[Old output removed (%d bytes); recall finds it. It began: %s]", len(m.Text()), text.Line(m.Text(), 80))
		}
	}
	return stubs
}

// Clips returns stand-ins that keep both ends of the largest messages, so that
// all of them fit in room bytes if that can be done. A model's replies and the
// user's own words are never clipped, though what was attached to those is.
func Clips(messages []*chat.Message, room int) map[string]string {
	clips := map[string]string{}
	for limit := room; Size(chat.Compaction{Stubs: clips}.Apply(messages)...) > room && limit >= leastClip; limit = limit * 3 / 4 {
		for _, m := range messages {
			if m.Role == chat.Assistant || Size(m) <= limit+framing {
				continue
			}
			words, rest := "", m.Text()
			if m.FromUser() {
				words, rest = Words(m)+"\n", attached(m)
			}
			if rest != "" || !m.FromUser() {
				clips[m.ID] = words + Clip(rest, limit)
			}
			if len(rest) > limit { // its own last line may claim that it is complete
				clips[m.ID] += "\n[You have seen only the two ends of this. For the middle, ask for less at a time.]"
			}
		}
	}
	return clips
}

// Clip returns s if it fits in about n bytes, and otherwise its two ends.
func Clip(s string, n int) string { return clip(s, n, "; recall finds them") }

func clip(s string, n int, remedy string) string {
	return text.Ends(s, n-n/2, n/2, fmt.Sprintf("\n[%d bytes removed%s]\n", len(s)-n, remedy))
}

// Words returns what the user wrote in a message, without what reeve attached.
// Unlike [chat.Message.Words] it has every part, since a summary must lose none.
func Words(m *chat.Message) string { return texts(m, false) }

func attached(m *chat.Message) string { return texts(m, true) }

func texts(m *chat.Message, synthetic bool) string {
	var found []string
	for _, p := range m.Parts {
		if p.Type == chat.TextPart && p.Synthetic == synthetic {
			found = append(found, p.Text)
		}
	}
	return strings.Join(found, "\n")
}
