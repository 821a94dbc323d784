package provider

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/text"
)

// repairs are the changes that a provider's refusals have forced on a
// conversation. They last, so that one bad block costs one request in all.
type repairs struct {
	unsigned map[*chat.Message]bool
	rejected map[*chat.File]bool
	setAside []string // tools
	omitted  []string // fields
	// unthinking is the user's message during whose answer thinking stays off:
	// Claude cannot start to think half-way through a run of calls.
	unthinking *chat.Message
}

// repair changes what a refusal complains of, and returns a notice of it, or ""
// if there is nothing left to change.
func (c *Cache) repair(e *Error, req *Request, sent wire.Settings) string {
	said := strings.ToLower(e.Said)
	if mustAlternate(said) && c.model.protocol == catalog.Chat && c.quirks&wire.Alternate == 0 { // llama.cpp says so with a 500
		c.model.quirks.Or(uint32(wire.Alternate))
		return "the model's template wants roles to alternate; joining messages"
	}
	if e.Kind != Invalid {
		return ""
	}
	if quirk, what := refusedQuirk(said, c.quirks, c.model.manner.echo); quirk != 0 {
		c.model.quirks.And(^uint32(quirk))
		return "the provider does not take " + what + "; going on without it"
	}
	if limit := outputLimitIn(said); limit > 0 && limit != sent.OutputLimit {
		c.model.learntOutput.Store(int64(limit))
		return "the provider refused the output limit; trying a lower one"
	}
	if name := c.refusedTool(e.Said); name != "" {
		c.repairs.setAside = append(c.repairs.setAside, name)
		return "the provider refused the schema of the tool " + name + "; going on without that tool"
	}
	if name := refusedField(said, e.unsupported, c.fields(sent)); name != "" && !slices.Contains(c.repairs.omitted, name) {
		c.repairs.omitted = append(c.repairs.omitted, name)
		return "the provider does not take " + name + "; going on without it"
	}
	switch {
	case text.Mentions(said, "expected `thinking`", "must start with a thinking block") && c.stopThinking(req.Messages):
		return "the provider cannot resume thinking here; going on without it until the next prompt"
	case text.Mentions(said, "signature", "encrypted", "`thinking`", "thinking block", "reasoning_details") && c.unsign(req.Messages):
		return "the provider refused earlier reasoning; trying without it"
	case mediaPattern().MatchString(said) && c.reject(req.Messages):
		return "the provider refused an attachment; trying with a note in its place"
	}
	return ""
}

var (
	mediaPattern     = text.Pattern(`(?:\b|_)(?:image|pdf|document|media|mime|mimetype|file_data|multimodal|vision)s?(?:\b|_)`)
	toolIndexPattern = text.Pattern(`function_declarations\[(\d+)\]`, `\btools\.(\d+)\.(?:custom\.)?(?:input_schema|toolSpec)`, `\btools\[(\d+)\]\.(?:function\.)?parameters`)
	toolNamePattern  = text.Pattern(`[Ii]nvalid schema for function '([^']+)'`)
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

const summaries = "reasoning summaries"

func mustAlternate(said string) bool {
	return text.Mentions(said, "must alternate", "should alternate", "successive user or assistant messages")
}

// objects reports whether an error says that something in the request is not welcome.
func objects(said string) bool {
	return text.Mentions(said, "unsupported", "not support", "unrecognized", "not permitted", "not allowed", "unknown", "unexpected",
		"deprecated", "extra_forbidden", "invalid temperature", "invalid beta")
}

// refusedQuirk returns the nicety that an error complains of, among those in use, and its name.
func refusedQuirk(said string, inUse wire.Quirk, echo string) (wire.Quirk, string) {
	for _, nicety := range []struct {
		quirk wire.Quirk
		what  string
		named bool
	}{
		{wire.EagerTools, "eager_input_streaming", strings.Contains(said, "eager_input_streaming")},
		{wire.EagerBeta, "fine-grained tool streaming", text.Mentions(said, wire.EagerBetaName, "beta flag", "anthropic_beta")},
		{wire.CacheMarks, "cache_control", strings.Contains(said, "cache_control")},
		{wire.Echo, "earlier reasoning", strings.Contains(said, echo) && (echo == wire.EchoContent || text.Mentions(said, "message", "assistant"))},
	} {
		if inUse&nicety.quirk != 0 && nicety.named && objects(said) {
			return nicety.quirk, nicety.what
		}
	}
	return 0, ""
}

// refusedField returns the field that an error complains of, if it was sent and a
// request can do without it. unsupported is the field that the error itself points at, if any.
func refusedField(said, unsupported string, sent map[string]any) string {
	if strings.Contains(said, "verified to generate "+summaries) {
		return summaries
	}
	if strings.Contains(said, "use 'max_completion_tokens'") {
		return "max_tokens"
	}
	if outer, _, _ := strings.Cut(unsupported, "."); sent[outer] != nil && !slices.Contains([]string{"model", "stream", "store"}, outer) {
		return unsupported
	}
	for _, name := range []string{
		"stream_options", "prompt_cache_key", "max_output_tokens", "temperature", "top_p",
		"reasoning_effort", "tool_stream", "enable_thinking", "chat_template_args",
	} {
		if sent[name] != nil && strings.Contains(said, name) && objects(said) {
			return name
		}
	}
	return ""
}

// fields returns a request's fields, less those that the provider has refused.
func (c *Cache) fields(s wire.Settings) map[string]any {
	fields := c.protocol.Fields(s)
	for _, name := range slices.Concat(c.model.manner.omit, c.repairs.omitted) {
		switch outer, inner, nested := strings.Cut(name, "."); {
		case nested:
			if object := wire.Options(fields).Object(outer); object != nil {
				fields[outer] = object.Without(inner)
			}
		case name == summaries:
			delete(wire.Options(fields).Object("reasoning"), "summary")
		case name == "max_tokens" && fields[name] != nil && slices.Contains(c.repairs.omitted, name):
			fields["max_completion_tokens"] = fields[name]
		}
		delete(fields, name)
	}
	return fields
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
