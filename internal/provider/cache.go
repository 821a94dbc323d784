package provider

import (
	"bytes"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Cache holds one session's conversation in encoded form, so that a request
// encodes only what is new. It knows messages by their pointers. The zero value
// is ready, and one request may use it at a time.
type Cache struct {
	model    *Model
	quirks   wire.Quirk
	protocol wire.Protocol // the model's, with those quirks

	system   string
	tools    []chat.ToolSpec
	preamble wire.Preamble

	messages []*chat.Message
	turns    []turn
	// encoded holds the turns, each after a comma. A transport may still be
	// reading an earlier request, so it is only appended to, never overwritten.
	encoded []byte
	dropped int // how many of the oldest attachments were left out

	callIDs map[string]bool
	repairs repairs
	// cameWhole says that the last reply was one JSON document, and not a stream.
	cameWhole bool
}

// turn is a run of messages that is encoded as one.
type turn struct {
	end      int // index of the first message after it
	bytes    int // length of encoded up to its end
	markable bool
}

// update brings the cache up to date with a request, and returns new warnings.
func (c *Cache) update(m *Model, req *Request) (warnings []string) {
	if c.model != m {
		*c = Cache{model: m, callIDs: c.callIDs}
	}
	if quirks := wire.Quirk(m.quirks.Load()); c.protocol == nil || quirks != c.quirks {
		c.quirks, c.protocol, c.preamble.JSON = quirks, m.translator(quirks), nil
		c.keep(0)
	}
	tools := c.toolsFor(req)
	if c.preamble.JSON == nil || c.system != req.System || !slices.EqualFunc(c.tools, tools, sameTool) {
		known := c.preamble.Warnings
		c.system, c.tools, c.preamble = req.System, slices.Clone(tools), c.protocol.Preamble(req.System, tools)
		if !slices.Equal(known, c.preamble.Warnings) {
			warnings = c.preamble.Warnings
		}
	}
	if dropped := surplusFiles(req.Messages); dropped != c.dropped {
		c.dropped = dropped
		c.keep(0)
	}
	c.keep(c.turnsShared(req.Messages))
	c.extend(req.Messages)
	return warnings
}

func sameTool(a, b chat.ToolSpec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

// turnsShared counts the encoded turns that the history still starts with.
func (c *Cache) turnsShared(history []*chat.Message) int {
	same := 0
	for same < min(len(history), len(c.messages)) && history[same] == c.messages[same] {
		same++
	}
	n := len(c.turns)
	for n > 0 && c.turns[n-1].end > same {
		n--
	}
	if n > 0 && c.joined(history, c.turns[n-1].end) {
		n--
	}
	return n
}

func (c *Cache) joined(history []*chat.Message, i int) bool {
	return i < len(history) && c.protocol.Joins(history[i-1].Role, history[i].Role)
}

// keep forgets all but the first n turns.
func (c *Cache) keep(n int) {
	if n == len(c.turns) {
		return
	}
	var last turn
	if n > 0 {
		last = c.turns[n-1]
	}
	clear(c.messages[last.end:])
	c.messages, c.turns, c.encoded = c.messages[:last.end], c.turns[:n], slices.Clip(c.encoded[:last.bytes])
}

func (c *Cache) extend(history []*chat.Message) {
	for start := len(c.messages); start < len(history); start = len(c.messages) {
		end := start + 1
		for c.joined(history, end) {
			end++
		}
		var after chat.Role
		if start > 0 {
			after = history[start-1].Role
		}
		run := make([]*chat.Message, end-start)
		for i := range run {
			run[i] = c.sendable(history, start+i)
			for _, call := range run[i].Calls() {
				c.claim(call.ID)
			}
		}
		encoded := c.protocol.Turn(run, after)
		c.messages = append(c.messages, history[start:end]...)
		if len(encoded) > 0 {
			c.encoded = append(append(c.encoded, ','), encoded...)
		}
		c.turns = append(c.turns, turn{end: end, bytes: len(c.encoded), markable: len(encoded) > 0 && run[0].Role != chat.Assistant})
	}
}

// claim records a call's id, and reports whether it was new.
func (c *Cache) claim(id string) bool {
	if c.callIDs[id] {
		return false
	}
	if c.callIDs == nil {
		c.callIDs = map[string]bool{}
	}
	c.callIDs[id] = true
	return true
}

// marked returns the turns that get a cache mark: the one that was last before
// the model spoke, to be read from the cache, and the last, to be written.
func (c *Cache) marked() (turns []turn) {
	for i := len(c.turns) - 1; i >= 0 && len(turns) < 2; i-- {
		if c.turns[i].markable && (i+1 == len(c.turns) || !c.turns[i+1].markable) {
			turns = slices.Insert(turns, 0, c.turns[i])
		}
	}
	return turns
}
