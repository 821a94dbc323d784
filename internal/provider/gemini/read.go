package gemini

import (
	"io"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

type chunk struct {
	Candidates []struct {
		Content content `json:"content"`
		Finish  string  `json:"finishReason"`
	} `json:"candidates"`
	Feedback struct {
		Blocked string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt   int `json:"promptTokenCount"`
		Cached   int `json:"cachedContentTokenCount"`
		Output   int `json:"candidatesTokenCount"`
		Thoughts int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	Error any `json:"error"`
}

type reader struct {
	*wire.Reply
	last *wire.Block
}

// Read implements [wire.Protocol].
func (Generate) Read(body io.Reader, reply *wire.Reply) error {
	return wire.Events(body, (&reader{Reply: reply}).event)
}

func (r *reader) event(data []byte) (bool, error) {
	var c chunk
	if err := wire.Decode(data, &c); err != nil {
		return true, err
	}
	if c.Error != nil {
		return true, wire.NewFault(data)
	}
	if u := c.Usage; u.Prompt > 0 {
		r.Usage = chat.Usage{Input: max(u.Prompt-u.Cached, 0), Output: u.Output, Reasoning: u.Thoughts, Cache: chat.CacheUsage{Read: u.Cached}}
	}
	if c.Feedback.Blocked != "" {
		r.Finish = chat.FinishFilter
	}
	if len(c.Candidates) == 0 {
		return false, nil
	}
	for _, p := range c.Candidates[0].Content.Parts {
		r.add(p)
	}
	switch reason := c.Candidates[0].Finish; reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.Finish = chat.FinishStop
	case "MAX_TOKENS":
		r.Finish = chat.FinishLength
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY":
		r.Finish = chat.FinishFilter
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL": // chance: another try usually works
		return true, wire.NewFault([]byte("the model ended its reply with " + reason))
	default:
		r.Finish = chat.FinishOther
	}
	return false, r.Err()
}

// add keeps each signature on the part that it came with. One that comes alone
// closes the text before it.
func (r *reader) add(p part) {
	kind := chat.TextPart
	if p.Thought {
		kind = chat.ReasoningPart
	}
	switch {
	case p.Call != nil:
		r.last = r.Open(chat.CallPart)
		r.last.ID = p.Call.ID
		r.Name(r.last, p.Call.Name)
		r.Write(r.last, string(p.Call.Args))
	case p.Text != "":
		if r.last == nil || r.last.Type != kind || r.last.Opaque != nil {
			r.last = r.Open(kind)
		}
		r.Write(r.last, p.Text)
	}
	if p.Signature != "" && r.last != nil && r.last.Opaque == nil {
		r.last.Opaque = wire.JSON(state{p.Signature})
		r.Grow(len(p.Signature))
	}
}
