package compact

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/chat"
)

// TestMain fixes the seed, so that a failure is never a fluke. -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid declares it
	os.Exit(m.Run())
}

func someHistory(t *rapid.T) (messages []*chat.Message) {
	words := func() chat.Part { return chat.Text(strings.Repeat("wörd ", rapid.IntRange(1, 2000).Draw(t, "words"))) }
	for turn := range rapid.IntRange(1, 8).Draw(t, "turns") {
		if turn == 0 || rapid.Bool().Draw(t, "prompt") {
			messages = append(messages, chat.NewMessage(chat.User, words()))
		}
		reply := chat.NewMessage(chat.Assistant, words())
		messages = append(messages, reply)
		for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
			result := chat.NewMessage(chat.Tool, words())
			result.Result = &chat.Result{CallID: fmt.Sprint(turn, i)}
			reply.Add(chat.Part{Type: chat.CallPart, Call: &chat.Call{ID: result.Result.CallID}})
			messages = append(messages, result)
		}
	}
	return messages
}

func TestCutsKeepPairsAndTheUsersWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		messages, room := someHistory(t), rapid.IntRange(1000, 40000).Draw(t, "room")
		kept := messages[Tail(messages, rapid.IntRange(0, 4).Draw(t, "tail"), room):]
		if len(kept) > 0 && kept[0].Role == chat.Tool {
			t.Fatal("a result was parted from its call")
		}
		clipped := chat.Compaction{Stubs: Clips(kept, room)}.Apply(kept)
		for i, m := range kept {
			if m.Role != chat.Tool && clipped[i].Text() != m.Text() {
				t.Fatalf("a message from the %s was changed", m.Role)
			}
		}
		for _, chunk := range Chunks(messages, room) {
			if len(chunk) > room {
				t.Fatalf("a chunk of %d bytes", len(chunk))
			}
		}
		if digest := Digest(messages, room); len(digest) > room {
			t.Fatalf("a digest of %d bytes", len(digest))
		}
	})
}

func TestTheSummariserSeesEachResultAfterItsCall(t *testing.T) {
	reply, messages := chat.NewMessage(chat.Assistant), []*chat.Message{}
	for _, id := range []string{"slow", "quick"} {
		reply.Add(chat.Part{Type: chat.CallPart, Call: &chat.Call{ID: id, Tool: "read", Args: id}})
		result := chat.NewMessage(chat.Tool, chat.Text(id+" output"))
		result.Result = &chat.Result{CallID: id}
		messages = append([]*chat.Message{result}, messages...) // the last call ends first
	}
	const want = "[agent calls read] slow\n[result of read]\nslow output\n\n[agent calls read] quick\n[result of read]\nquick output\n\n"
	if got := Chunks(append([]*chat.Message{reply}, messages...), 4000); len(got) != 1 || got[0] != want {
		t.Errorf("got %q", got)
	}
}

func TestResultsAreShortenedOnlyAsFarAsTheSummariserNeeds(t *testing.T) {
	reply := chat.NewMessage(chat.Assistant, chat.Part{Type: chat.CallPart, Call: &chat.Call{ID: "1", Tool: "read"}})
	half := strings.Repeat("x", resultLength)
	result := chat.NewMessage(chat.Tool, chat.Text(half+"the middle"+half))
	result.Result = &chat.Result{CallID: "1"}
	for size, whole := range map[int]bool{4 * resultLength: true, 2 * resultLength: false} {
		got := Chunks([]*chat.Message{reply, result}, size)
		if len(got) != 1 || strings.Contains(got[0], "the middle") != whole || strings.Contains(got[0], "recall") {
			t.Errorf("in %d bytes: %q", size, got)
		}
	}
}
