package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/wait"
)

type object = map[string]any

// stream writes one turn as server-sent events.
type stream struct {
	w    http.ResponseWriter
	ctx  context.Context
	turn Turn
}

func (s stream) send(event object) {
	s.w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := event["type"]; ok {
		fmt.Fprintf(s.w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event)
	fmt.Fprintf(s.w, "data: %s\n\n", data)
}

// say sends text whole, or word by word if the turn has a pace.
func (s stream) say(text string, send func(string)) {
	if text != "" && s.turn.PaceMS == 0 {
		send(text)
		return
	}
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			send(word)
			_ = http.NewResponseController(s.w).Flush()
			wait.Sleep(s.ctx, time.Duration(s.turn.PaceMS)*time.Millisecond)
		}
	}
}

func (s stream) output() int { return 1 + len(s.turn.Text+s.turn.Thinking)/4 + 20*len(s.turn.Calls) }

// finish picks one of a protocol's reasons, or none if the stream is to break off.
func (s stream) finish(stop, calls, length string) string {
	switch t := s.turn; {
	case t.Cut || t.Stall:
		return ""
	case t.Length:
		return length
	case len(t.Calls) > 0:
		return calls
	}
	return stop
}

func (s stream) chat() {
	delta := func(d object) { s.send(object{"choices": []object{{"index": 0, "delta": d}}}) }
	s.say(s.turn.Thinking, func(text string) { delta(object{"reasoning_content": text}) })
	s.say(s.turn.Text, func(text string) { delta(object{"content": text}) })
	for i, c := range s.turn.Calls {
		delta(object{"tool_calls": []object{{
			"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Tool, "arguments": string(c.Args)},
		}}})
	}
	if reason := s.finish("stop", "tool_calls", "length"); reason != "" {
		s.send(object{
			"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}},
			"usage":   object{"prompt_tokens": s.turn.Input, "completion_tokens": s.output()},
		})
		fmt.Fprint(s.w, "data: [DONE]\n\n")
	}
}

func (s stream) anthropic() {
	s.send(object{"type": "message_start", "message": object{"role": "assistant", "usage": object{"input_tokens": s.turn.Input}}})
	index := -1
	delta := func(d object) { s.send(object{"type": "content_block_delta", "index": index, "delta": d}) }
	block := func(start object, body func()) {
		index++
		s.send(object{"type": "content_block_start", "index": index, "content_block": start})
		body()
		s.send(object{"type": "content_block_stop", "index": index})
	}
	if s.turn.Thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, func() {
			s.say(s.turn.Thinking, func(text string) { delta(object{"type": "thinking_delta", "thinking": text}) })
			delta(object{"type": "signature_delta", "signature": "scripted-signature"})
		})
	}
	if s.turn.Text != "" {
		block(object{"type": "text", "text": ""}, func() {
			s.say(s.turn.Text, func(text string) { delta(object{"type": "text_delta", "text": text}) })
		})
	}
	for _, c := range s.turn.Calls {
		block(object{"type": "tool_use", "id": c.ID, "name": c.Tool, "input": object{}}, func() {
			delta(object{"type": "input_json_delta", "partial_json": string(c.Args)})
		})
	}
	if reason := s.finish("end_turn", "tool_use", "max_tokens"); reason != "" {
		s.send(object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": s.output()}})
		s.send(object{"type": "message_stop"})
	}
}
