package provider

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// repairs are the changes that a provider's refusals have forced on a
// conversation. They last, so that one bad block costs one request in all.
type repairs struct {
	unsigned map[*chat.Message]bool
	rejected map[*chat.File]bool
	setAside []string // tools
	// unthinking is the user's message during whose answer thinking stays off:
	// Claude cannot start to think half-way through a run of calls.
	unthinking *chat.Message
}

// repair changes what a refusal complains of, and returns a notice of it, or ""
// if there is nothing left to change.
func (c *Cache) repair(e *Error, req *Request, sent wire.Settings) string {
	if e.Kind != Invalid {
		return ""
	}
	said := strings.ToLower(e.Said)
	if limit := outputLimitIn(said); limit > 0 && limit != sent.OutputLimit {
		c.model.learntOutput.Store(int64(limit))
		return "the provider refused the output limit; trying a lower one"
	}
	if name := c.refusedTool(e.Said); name != "" {
		c.repairs.setAside = append(c.repairs.setAside, name)
		return "the provider refused the schema of the tool " + name + "; going on without that tool"
	}
	switch {
	case mentions(said, "expected `thinking`", "must start with a thinking block") && c.stopThinking(req.Messages):
		return "the provider cannot resume thinking here; going on without it until the next prompt"
	case mentions(said, "signature", "encrypted", "`thinking`", "thinking block", "reasoning_details") && c.unsign(req.Messages):
		return "the provider refused earlier reasoning; trying without it"
	case (e.Status == 413 || mentions(said, "image", "pdf", "document", "media", "mime", "file_data", "multimodal", "vision")) &&
		c.reject(req.Messages):
		return "the provider refused an attachment; trying with a note in its place"
	}
	return ""
}

var (
	toolIndexPattern = lazyPattern(`function_declarations\[(\d+)\]`, `\btools\.(\d+)\.(?:custom\.)?(?:input_schema|toolSpec)`, `\btools\[(\d+)\]\.(?:function\.)?parameters`)
	toolNamePattern  = lazyPattern(`[Ii]nvalid schema for function '([^']+)'`)
)

// refusedTool returns the tool whose schema an error points at, or "".
func (c *Cache) refusedTool(said string) string {
	index, name := firstGroup(toolIndexPattern(), said), firstGroup(toolNamePattern(), said)
	sent := 0
	for _, t := range c.tools {
		if slices.Contains(c.preamble.Skipped, t.Name) {
			continue
		}
		if t.Name == name || strconv.Itoa(sent) == index {
			return t.Name
		}
		sent++
	}
	return ""
}

func (c *Cache) stopThinking(history []*chat.Message) bool {
	was := c.repairs.unthinking
	c.repairs.unthinking = lastPrompt(history)
	return was != c.repairs.unthinking
}

func lastPrompt(history []*chat.Message) *chat.Message {
	for i := len(history) - 1; i > 0; i-- {
		if history[i].FromUser() {
			return history[i]
		}
	}
	if len(history) == 0 {
		return nil
	}
	return history[0]
}

func (c *Cache) unsign(history []*chat.Message) bool {
	unsigned := map[*chat.Message]bool{}
	changed := false
	for _, m := range history {
		for _, p := range m.Parts {
			if p.Opaque != nil {
				unsigned[m], changed = true, changed || !c.repairs.unsigned[m]
			}
		}
	}
	c.repairs.unsigned = unsigned
	c.keep(0)
	return changed
}

// reject withholds the attachments that are new since the model last spoke,
// as the others have been accepted before; failing that, all of them.
func (c *Cache) reject(history []*chat.Message) bool {
	if c.repairs.rejected == nil {
		c.repairs.rejected = map[*chat.File]bool{}
	}
	news := len(history)
	for news > 0 && history[news-1].Role != chat.Assistant {
		news--
	}
	before := len(c.repairs.rejected)
	for _, suspects := range [][]*chat.Message{history[news:], history} {
		for _, m := range suspects {
			for _, f := range wire.Files(m) {
				c.repairs.rejected[f] = true
			}
		}
		if len(c.repairs.rejected) > before {
			c.keep(0)
			return true
		}
	}
	return false
}
