package session

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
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

func someModel(t *rapid.T) chat.ModelRef {
	return chat.ModelRef{Provider: "p", Model: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "model")}
}

func someParts(t *rapid.T) []chat.Part {
	return rapid.SliceOfN(rapid.SampledFrom([]chat.Part{
		chat.Text("words"), chat.Text(""), chat.Text(" \n"), {Type: chat.FilePart, File: &chat.File{MIME: "image/png"}},
	}), 0, 2).Draw(t, "parts")
}

// someLog draws replies whose results come in any order, among reminders, or never.
func someLog(t *rapid.T) (log []*chat.Message) {
	for turn := range rapid.IntRange(1, 6).Draw(t, "turns") {
		log = append(log, chat.NewMessage(chat.User, someParts(t)...))
		reply := chat.NewMessage(chat.Assistant, chat.Part{Type: chat.ReasoningPart, Text: "hm", Opaque: json.RawMessage(`"signed"`)})
		reply.Model = someModel(t)
		reply.Add(chat.Text(rapid.SampledFrom([]string{"", "words"}).Draw(t, "text")))
		after := []*chat.Message{chat.NewMessage(chat.User, chat.Text("a reminder"))}
		for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
			id := fmt.Sprint("call", turn, i)
			reply.Add(chat.Part{Type: chat.CallPart, Call: &chat.Call{ID: id}, Opaque: json.RawMessage(`"signed"`)})
			if rapid.Bool().Draw(t, "answered") {
				result := chat.NewMessage(chat.Tool, someParts(t)...)
				result.Result = &chat.Result{CallID: id}
				after = append(after, result)
			}
		}
		log = append(append(log, reply), rapid.Permutation(after).Draw(t, "order")...)
	}
	return log
}

func TestHistoryIsValidAtEveryCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log := someLog(t)
		to := someModel(t)
		fresh := rapid.IntRange(0, len(log)).Draw(t, "fresh")
		for from := range log {
			for cut := from; cut <= len(log); cut++ {
				checkWire(t, ForWire(log[from:cut], to, fresh-from), to)
			}
		}
	})
}

func checkWire(t *rapid.T, wire []*chat.Message, to chat.ModelRef) {
	var open []*chat.Call
	for _, m := range wire {
		switch {
		case m.Role == chat.Tool && (len(open) == 0 || open[0].ID != m.Result.CallID):
			t.Fatalf("result %s is out of place", m.Result.CallID)
		case m.Role == chat.Tool:
			open = open[1:]
		case len(open) > 0:
			t.Fatalf("call %s has no result", open[0].ID)
		default:
			open = m.Calls()
		}
		if len(m.Parts) == 0 {
			t.Fatalf("an empty %s message", m.Role)
		}
		for _, p := range m.Parts {
			if p.Type == chat.TextPart && strings.TrimSpace(p.Text) == "" || p.Opaque != nil && !m.Model.Same(to) {
				t.Fatalf("the model cannot take %+v", p)
			}
		}
	}
	if len(open) > 0 {
		t.Fatalf("call %s has no result", open[0].ID)
	}
}

func TestExtendingEqualsRebuilding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log chat.Log
		var h history
		to := someModel(t)
		for _, m := range someLog(t) {
			if m.Role == chat.Assistant { // a request comes before each reply
				if rapid.IntRange(0, 3).Draw(t, "epoch") == 0 {
					log.Apply(chat.EpochEvent.New(chat.Epoch{}))
				}
				_, start := log.Epoch()
				if got, want := h.extend(&log, to), ForWire(log.Messages(), to, start); !slices.EqualFunc(got, want, sameOnTheWire) {
					t.Fatalf("extended to %d messages, rebuilt to %d", len(got), len(want))
				}
			}
			log.Apply(chat.MessageEvent.New(m))
		}
	})
}

func sameOnTheWire(a, b *chat.Message) bool {
	return a.Role == b.Role && a.Text() == b.Text() && len(a.Parts) == len(b.Parts)
}
