package openai

import (
	"cmp"
	"io"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/lists"
)

type responsesEvent struct {
	Type         string     `json:"type"`
	Index        *int       `json:"output_index"`
	ItemID       string     `json:"item_id"`
	SummaryIndex int        `json:"summary_index"`
	Delta        string     `json:"delta"`
	Item         outputItem `json:"item"`
	Error        any        `json:"error"`
	Response     response   `json:"response"`
}

type response struct {
	Output     []outputItem `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int          `json:"input_tokens"`
		Output       int          `json:"output_tokens"`
		InputDetails inputDetails `json:"input_tokens_details"`
		Details      struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	itemState
	ID        string       `json:"id"`
	Type      string       `json:"type"`
	CallID    string       `json:"call_id"`
	Name      string       `json:"name"`
	Arguments string       `json:"arguments"`
	Content   []outputPart `json:"content"`
	Summary   []outputPart `json:"summary"`
}

type outputPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// responsesReader knows items by their place: gateways change their ids between events.
type responsesReader struct {
	wire.Indexed

	// llama.cpp gives no places, so they are made up, and found again by the items' ids.
	places map[string]int
	latest int
}

// placeOf returns the place of the item that an event is about.
func (r *responsesReader) placeOf(e *responsesEvent) int {
	if e.Index != nil {
		return *e.Index
	}
	if e.Type == "response.output_item.added" {
		r.latest++
		r.places[e.Item.ID], r.places[e.Item.CallID] = r.latest, r.latest
		delete(r.places, "")
	}
	return cmp.Or(r.places[e.ItemID], r.places[e.Item.ID], r.places[e.Item.CallID], r.latest)
}

// Read implements [wire.Protocol].
func (Responses) Read(body io.Reader, reply *wire.Reply) error {
	r := &responsesReader{Indexed: reply.Indexed(), places: map[string]int{}}
	return wire.Events(body, r.event)
}

func (r *responsesReader) event(data []byte) (bool, error) {
	var e responsesEvent
	if err := wire.Decode(data, &e); err != nil {
		return true, err
	}
	if e.Type == "error" || e.Type == "response.failed" || e.Error != nil {
		return true, wire.NewFault(data)
	}
	place := r.placeOf(&e)
	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_item.added":
		delete(r.Blocks, place)
		r.note(place, &e.Item)
	case "output_item.done":
		r.complete(place, &e.Item)
	case "output_text.delta", "refusal.delta":
		r.Write(r.At(place, chat.TextPart), e.Delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		r.Write(r.At(place, chat.ReasoningPart), e.Delta)
	case "reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			r.Write(r.At(place, chat.ReasoningPart), "\n\n")
		}
	case "function_call_arguments.delta":
		r.Write(r.At(place, chat.CallPart), e.Delta)
	case "completed", "incomplete":
		r.finish(&e.Response, e.Type == "response.completed")
		return true, r.Err()
	}
	return false, r.Err()
}

// note takes all of an item but its text. It returns nil for a kind that we never ask for.
func (r *responsesReader) note(index int, it *outputItem) (b *wire.Block) {
	switch it.Type {
	case "message":
		b = r.At(index, chat.TextPart)
	case "reasoning":
		b = r.At(index, chat.ReasoningPart)
	case "function_call":
		b = r.At(index, chat.CallPart)
		b.ID = cmp.Or(it.CallID, b.ID)
		r.Name(b, it.Name)
	default:
		return nil
	}
	if it.itemState != (itemState{}) {
		b.Opaque = wire.JSON(it.itemState)
		r.Grow(len(b.Opaque))
	}
	return b
}

// complete adds what a finished item holds beyond its deltas.
func (r *responsesReader) complete(index int, it *outputItem) {
	b := r.note(index, it)
	if b == nil {
		return
	}
	whole := it.Arguments + joinParts(it.Summary, "\n\n") + joinParts(it.Content, "")
	if rest, ok := strings.CutPrefix(whole, b.Text()); ok {
		r.Write(b, rest)
	}
}

func joinParts(parts []outputPart, separator string) string {
	return strings.Join(lists.Map(parts, func(p outputPart) string { return p.Text + p.Refusal }), separator)
}

func (r *responsesReader) finish(resp *response, whole bool) {
	if len(r.Blocks) == 0 {
		for i := range resp.Output {
			r.complete(i, &resp.Output[i])
		}
	}
	u := resp.Usage
	r.Usage = usage(u.Input, u.Output, u.Details.Reasoning, u.InputDetails)
	switch reason := resp.Incomplete.Reason; {
	case reason == "content_filter":
		r.Finish = chat.FinishFilter
	case reason != "" || !whole:
		r.Finish = chat.FinishLength
	default:
		r.Finish = chat.FinishStop
	}
}
