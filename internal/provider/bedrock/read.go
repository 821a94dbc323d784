package bedrock

import (
	"cmp"
	"errors"
	"io"

	"github.com/aws/smithy-go/eventstream"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct {
		Call *toolUse `json:"toolUse"`
	} `json:"start"`
	Delta struct {
		Text string `json:"text"`
		Call *struct {
			Input string `json:"input"`
		} `json:"toolUse"`
		Reasoning *struct {
			thought
			Text string `json:"text"`
		} `json:"reasoningContent"`
	} `json:"delta"`
	Stop  string `json:"stopReason"`
	Usage struct {
		Input  int `json:"inputTokens"`
		Output int `json:"outputTokens"`
		Read   int `json:"cacheReadInputTokens"`
		Write  int `json:"cacheWriteInputTokens"`
	} `json:"usage"`
}

// Read implements [wire.Protocol].
func (Converse) Read(body io.Reader, reply *wire.Reply) error {
	r := reply.Indexed()
	decoder := eventstream.NewDecoder()
	for r.Err() == nil {
		limited := &io.LimitedReader{R: body, N: wire.MaxReply}
		frame, err := decoder.Decode(limited, nil)
		switch {
		case limited.N == 0:
			return wire.ErrTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		header := func(name string) string {
			value, _ := frame.Headers.Get(name).(eventstream.StringValue)
			return string(value)
		}
		if header(":message-type") != "event" {
			return wire.NewFault(wire.JSON(map[string]string{
				"code": cmp.Or(header(":exception-type"), header(":error-code")), "message": cmp.Or(string(frame.Payload), header(":error-message")),
			}))
		}
		var e event
		if err := wire.Decode(frame.Payload, &e); err != nil {
			return err
		}
		apply(r, header(":event-type"), &e)
	}
	return r.Err()
}

func apply(r wire.Indexed, kind string, e *event) {
	switch delta := e.Delta; {
	case kind == "messageStart":
		r.Begin()
	case kind == "messageStop":
		r.Finish = wire.StopReason(e.Stop)
	case kind == "metadata":
		r.Usage = chat.Usage{Input: e.Usage.Input, Output: e.Usage.Output, Cache: chat.CacheUsage{Read: e.Usage.Read, Write: e.Usage.Write}}
	case e.Start.Call != nil:
		b := r.At(e.Index, chat.CallPart)
		b.ID = e.Start.Call.ID
		r.Name(b, e.Start.Call.Name)
	case delta.Call != nil:
		r.Write(r.At(e.Index, chat.CallPart), delta.Call.Input)
	case delta.Reasoning != nil:
		b := r.At(e.Index, chat.ReasoningPart)
		r.Write(b, delta.Reasoning.Text)
		if delta.Reasoning.thought != (thought{}) {
			b.Opaque = wire.JSON(delta.Reasoning.thought)
			r.Grow(len(b.Opaque))
		}
	case delta.Text != "":
		r.Write(r.At(e.Index, chat.TextPart), delta.Text)
	}
}
