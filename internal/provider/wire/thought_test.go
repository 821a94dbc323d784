package wire

import (
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
)

type shownText map[chat.PartType]string

func (shownText) Alive()                                  {}
func (s shownText) Delta(kind chat.PartType, text string) { s[kind] += text }

// However a reply is cut into pieces, what streams is the start of what is stored.
func FuzzThoughts(f *testing.F) {
	f.Add(" <think> Hm. </think>\n\nSo.", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		o, shown := &opening{block: &Block{}}, shownText{}
		for runes := []rune(text); len(runes) > 0; {
			n := min(int(size)+1, len(runes))
			o.block.text.WriteString(string(runes[:n]))
			o.show(shown)
			runes = runes[n:]
		}
		reasoning, answer := o.split(false)
		if !strings.HasPrefix(reasoning, strings.TrimSpace(shown[chat.ReasoningPart])) || !strings.HasPrefix(answer, shown[chat.TextPart]) {
			t.Fatalf("showed %q, and stored %q and %q", shown, reasoning, answer)
		}
		o.split(true)
	})
}
