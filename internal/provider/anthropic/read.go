package anthropic

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Block   piece  `json:"content_block"`
	Delta   piece  `json:"delta"`
	Usage   usage  `json:"usage"`
	Error   any    `json:"error"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
}

// piece is the start of a block, or a delta to a block or the message.
type piece struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	Data      string          `json:"data"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	JSON      string          `json:"partial_json"`
	Stop      string          `json:"stop_reason"`
}

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Read   int `json:"cache_read_input_tokens"`
	Write  int `json:"cache_creation_input_tokens"`
}

type reader struct {
	*wire.Reply
	claude bool
	blocks map[int]*openBlock
}

type openBlock struct {
	*wire.Block
	state thought
	input string // arguments that came whole, with the start
}

// Read implements [wire.Protocol].
func (a Messages) Read(body io.Reader, reply *wire.Reply) error {
	r := &reader{Reply: reply, claude: a.Model.Claude.Version > 0, blocks: map[int]*openBlock{}}
	err := wire.Events(body, r.event)
	for _, b := range r.blocks {
		r.close(b)
	}
	return err
}

func (r *reader) event(data []byte) (bool, error) {
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return true, err
	}
	if e.Type == "error" || e.Error != nil {
		return true, wire.NewFault(data)
	}
	switch e.Type {
	case "message_start":
		r.Begin()
		r.count(e.Message.Usage)
	case "content_block_start":
		r.start(e.Index, &e.Block)
	case "content_block_delta":
		r.add(r.blocks[e.Index], &e.Delta)
	case "message_delta":
		r.count(e.Usage)
		r.Finish = cmp.Or(wire.StopReason(e.Delta.Stop), r.Finish)
	case "message_stop":
		return true, nil
	}
	return false, r.Err()
}

// count takes running totals, of which an event may give only some.
func (r *reader) count(u usage) {
	was := r.Usage
	r.Usage = chat.Usage{
		Input: cmp.Or(u.Input, was.Input), Output: cmp.Or(u.Output, was.Output),
		Cache: chat.CacheUsage{Read: cmp.Or(u.Read, was.Cache.Read), Write: cmp.Or(u.Write, was.Cache.Write)},
	}
}

func (r *reader) start(index int, p *piece) {
	if earlier := r.blocks[index]; earlier != nil {
		r.close(earlier)
		delete(r.blocks, index)
	}
	b := &openBlock{}
	switch p.Type {
	case "text":
		b.Block = r.Open(chat.TextPart)
	case "thinking", "redacted_thinking":
		b.Block, b.state.Redacted = r.Open(chat.ReasoningPart), p.Data
	case "tool_use":
		b.Block = r.Open(chat.CallPart)
		b.ID, b.input = p.ID, string(p.Input)
		r.Name(b.Block, p.Name)
	default:
		return
	}
	r.Grow(len(p.Data) + len(p.Input))
	r.blocks[index] = b
	r.add(b, p)
}

func (r *reader) add(b *openBlock, p *piece) {
	if b != nil {
		r.Write(b.Block, cmp.Or(p.Text, p.Thinking, p.JSON))
		b.state.Signature = cmp.Or(p.Signature, b.state.Signature)
		r.Grow(len(p.Signature))
	}
}

func (r *reader) close(b *openBlock) {
	switch {
	case b.Type == chat.ReasoningPart && (b.state != thought{} || !r.claude && b.Text() != ""):
		b.Opaque = wire.JSON(b.state)
	case b.Type == chat.CallPart && b.Text() == "" && len(b.input) > len("null"):
		r.Write(b.Block, b.input)
	}
}
