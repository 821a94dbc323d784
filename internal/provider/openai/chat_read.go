package openai

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

type chatChunk struct {
	Choices []struct {
		Delta   chatDelta  `json:"delta"`
		Message *chatDelta `json:"message"` // from a server that does not stream
		Finish  string     `json:"finish_reason"`
		Usage   *chatUsage `json:"usage"` // Moonshot's place for it
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
	Groq  struct {
		Usage *chatUsage `json:"usage"`
	} `json:"x_groq"`
	Error any `json:"error"`
}

type chatDelta struct {
	Content          any              `json:"content"` // Mistral sends a list of chunks
	Refusal          string           `json:"refusal"`
	ReasoningContent string           `json:"reasoning_content"`
	Reasoning        string           `json:"reasoning"`
	ReasoningText    string           `json:"reasoning_text"`
	ReasoningOpaque  string           `json:"reasoning_opaque"`
	Blocks           []thinkingBlock  `json:"thinking_blocks"`
	Details          []map[string]any `json:"reasoning_details"`
	Calls            []callDelta      `json:"tool_calls"`
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"` // a string, or from some servers the object itself
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

type chatUsage struct {
	Prompt        int          `json:"prompt_tokens"`
	Completion    int          `json:"completion_tokens"`
	Total         int          `json:"total_tokens"`
	PromptDetails inputDetails `json:"prompt_tokens_details"`
	Details       struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	DeepSeekCached int     `json:"prompt_cache_hit_tokens"`
	MoonshotCached int     `json:"cached_tokens"`
	MistralCached  int     `json:"num_cached_tokens"`
	GatewayWritten int     `json:"cache_creation_input_tokens"`
	Cost           float64 `json:"cost"`
}

type inputDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
	// Created is Alibaba's and Venice's name for Write.
	Created int `json:"cache_creation_input_tokens"`
}

// usage takes apart totals that include the cached and the reasoning tokens.
func usage(input, output, reasoning int, cache inputDetails) chat.Usage {
	return chat.Usage{
		Input: max(input-cache.Read-cache.Write, 0), Output: max(output-reasoning, 0), Reasoning: reasoning,
		Cache: chat.CacheUsage{Read: cache.Read, Write: cache.Write},
	}
}

type chatReader struct {
	*wire.Reply
	reasoning *wire.Block
	details   []*detail
	state     chatState // of the reasoning
	signed    int       // how much of the reasoning's text the state's blocks hold
	calls     []*openCall
}

type openCall struct {
	*wire.Block
	index int

	// How far the arguments have been scanned, and the state there.
	scanned, depth  int
	quoted, escaped bool
}

// whole reports whether the arguments so far are a closed object. Over all
// calls of it, each byte is looked at once.
func (c *openCall) whole() bool {
	args := c.Text()
	for ; c.scanned < len(args); c.scanned++ {
		switch b := args[c.scanned]; {
		case c.escaped:
			c.escaped = false
		case c.quoted:
			c.quoted, c.escaped = b != '"', b == '\\'
		case b == '"':
			c.quoted = true
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
	return c.depth == 0 && !c.quoted && strings.HasSuffix(strings.TrimSpace(args), "}")
}

// detail is one of OpenRouter's reasoning_details, whose text comes in pieces.
type detail struct {
	members       wire.Options
	text, summary strings.Builder
}

// Read implements [wire.Protocol].
func (Chat) Read(body io.Reader, reply *wire.Reply) error {
	r := &chatReader{Reply: reply}
	done, err := wire.EventsUntilDone(body, r.event)
	r.keepState()
	if done && r.Finish == "" && r.looksWhole() { // some servers never give a reason
		r.Finish = chat.FinishStop
	}
	return err
}

// looksWhole reports whether the reply has an answer or calls, and no call that
// was cut short. A gateway may say [DONE] after its own source has broken off.
func (r *chatReader) looksWhole() bool {
	cut := slices.ContainsFunc(r.calls, func(c *openCall) bool { return !c.whole() })
	return !cut && slices.ContainsFunc(r.Parts(), func(p chat.Part) bool { return p.Type != chat.ReasoningPart })
}

func (r *chatReader) event(data []byte) (bool, error) {
	var chunk chatChunk
	if err := wire.Decode(data, &chunk); err != nil {
		return true, err
	}
	if chunk.Error != nil {
		return true, wire.NewFault(data)
	}
	r.count(cmp.Or(chunk.Usage, chunk.Groq.Usage))
	if len(chunk.Choices) == 0 {
		return false, nil
	}
	r.Begin()
	choice := &chunk.Choices[0]
	r.count(choice.Usage)
	r.add(cmp.Or(choice.Message, &choice.Delta))
	switch choice.Finish {
	case "", "null":
	case "stop", "eos", "end_turn":
		r.Finish = chat.FinishStop
	case "tool_calls", "function_call":
		r.Finish = chat.FinishCalls
	case "length", "model_length", "max_tokens":
		r.Finish = chat.FinishLength
	case "content_filter", "sensitive":
		r.Finish = chat.FinishFilter
	case "error", "network_error", "insufficient_system_resource", "abort":
		return true, wire.NewFault([]byte("the server ended the reply with " + choice.Finish))
	default:
		r.Finish = chat.FinishOther
	}
	return false, r.Err()
}

func (r *chatReader) count(u *chatUsage) {
	if u == nil || u.Prompt+u.Completion == 0 {
		return
	}
	cache := &u.PromptDetails
	cache.Read = cmp.Or(cache.Read, u.DeepSeekCached, u.MoonshotCached, u.MistralCached)
	cache.Write = cmp.Or(cache.Write, cache.Created, u.GatewayWritten)
	// xAI counts reasoning apart, and so does Vercel for some models, even in its total.
	if u.Total == u.Prompt+u.Completion+u.Details.Reasoning || u.Details.Reasoning > u.Completion {
		u.Completion += u.Details.Reasoning
	}
	r.Usage, r.Cost = usage(u.Prompt, u.Completion, u.Details.Reasoning, u.PromptDetails), u.Cost
}

func (r *chatReader) add(d *chatDelta) {
	thought := cmp.Or(d.ReasoningContent, d.Reasoning, d.ReasoningText)
	r.think(thought)
	if d.ReasoningOpaque != "" {
		r.reasoningBlock()
		r.state.Opaque = d.ReasoningOpaque
		r.Grow(len(d.ReasoningOpaque))
	}
	for _, block := range d.Blocks {
		r.addBlock(block)
	}
	for _, members := range d.Details {
		r.addDetail(members)
		if piece := wire.Options(members); thought == "" { // most servers send the same text both ways
			r.think(cmp.Or(piece.String("text"), piece.String("summary")))
		}
	}
	r.content(d.Content, r.say)
	r.say(d.Refusal)
	for _, call := range d.Calls {
		r.addCall(call)
	}
}

func (r *chatReader) content(content any, write func(string)) {
	switch c := content.(type) {
	case string:
		write(c)
	case []any:
		for _, chunk := range c {
			r.content(chunk, write)
		}
	case map[string]any:
		r.content(c["thinking"], r.think)
		r.content(c["text"], write)
	}
}

func (r *chatReader) say(text string) {
	if text != "" {
		r.Write(r.Continue(chat.TextPart), text)
	}
}

func (r *chatReader) think(text string) {
	if text != "" {
		r.Write(r.reasoningBlock(), text)
	}
}

func (r *chatReader) reasoningBlock() *wire.Block {
	if r.reasoning == nil {
		r.reasoning = r.Open(chat.ReasoningPart)
	}
	return r.reasoning
}

// addBlock keeps a block once it is signed. Its text has come as reasoning, piece by piece.
func (r *chatReader) addBlock(block thinkingBlock) {
	if block.Signature == "" && block.Data == "" {
		return
	}
	if all := r.reasoningBlock().Text(); block.Signature != "" {
		text := all[r.signed:]
		block.Thinking, r.signed = &text, len(all)
	}
	r.state.Blocks = append(r.state.Blocks, block)
	r.Grow(len(block.Signature) + len(block.Data))
}

func (r *chatReader) addDetail(piece wire.Options) {
	r.reasoningBlock()
	if n := len(r.details); n == 0 || !r.details[n-1].continuedBy(piece) {
		r.details = append(r.details, &detail{members: wire.Options{}})
		r.Grow(256)
	}
	d := r.details[len(r.details)-1]
	for name, value := range piece {
		text := piece.String(name)
		switch {
		case name == "text":
			d.text.WriteString(text)
		case name == "summary":
			d.summary.WriteString(text)
		case value == nil || value == "" || text != "" && text == d.members.String(name):
			continue
		}
		r.Grow(len(text))
		d.members[name] = value
	}
}

func (d *detail) continuedBy(piece wire.Options) bool {
	was, _ := d.members.Int("index")
	is, _ := piece.Int("index")
	kind := piece.String("type")
	return was == is && kind == d.members.String("type") && kind != "reasoning.encrypted" && d.members["signature"] == nil
}

func (r *chatReader) keepState() {
	if len(r.details) == 0 && r.state.Opaque == "" && r.state.Blocks == nil {
		return
	}
	list := make([]wire.Options, len(r.details))
	for i, d := range r.details {
		if _, ok := d.members["text"]; ok {
			d.members["text"] = d.text.String()
		}
		if _, ok := d.members["summary"]; ok {
			d.members["summary"] = d.summary.String()
		}
		list[i] = d.members
	}
	if len(list) > 0 {
		r.state.Details = wire.JSON(list)
	}
	r.reasoning.Opaque = wire.JSON(r.state)
}

func (r *chatReader) addCall(d callDelta) {
	var args string
	if json.Unmarshal(d.Function.Arguments, &args) != nil {
		args = string(d.Function.Arguments)
	}
	call := r.find(d)
	if call == nil || call.endedBy(d, args) {
		call = &openCall{Block: r.Open(chat.CallPart)}
		if d.Index != nil {
			call.index = *d.Index
		}
		r.calls = append(r.calls, call)
	}
	call.ID = cmp.Or(call.ID, d.ID)
	r.Name(call.Block, d.Function.Name)
	r.Write(call.Block, args)
	if len(d.Extra) > 0 && d.Extra[0] == '{' {
		call.Opaque = wire.JSON(chatState{Extra: d.Extra})
		r.Grow(len(d.Extra))
	}
}

// find returns the call that a delta may continue: the latest with its id,
// else the latest with its index.
func (r *chatReader) find(d callDelta) *openCall {
	var found *openCall
	for i := len(r.calls) - 1; i >= 0; i-- {
		call := r.calls[i]
		if d.Index != nil && *d.Index != call.index {
			continue
		}
		if d.ID == "" || d.ID == call.ID {
			return call
		}
		found = cmp.Or(found, call)
	}
	return found
}

// endedBy reports whether a delta at this call's place is really a new call.
// Servers repeat names and ids, leave them out, and put every call at index 0.
func (c *openCall) endedBy(d callDelta, args string) bool {
	name := d.Function.Name
	switch {
	case d.ID != "" && c.ID != "" && d.ID != c.ID:
		return name != "" || c.whole() // a few give each fragment an id
	case name == "" || c.Name == "":
		return false
	case name != c.Name && d.ID == "":
		return true
	}
	opens := strings.HasPrefix(strings.TrimSpace(args), "{") || args == "" && d.ID == "" && c.ID == ""
	return opens && c.whole()
}
