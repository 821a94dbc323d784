package session

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

const emptyResult = "(no output)"

// history is the conversation as the current epoch sends it. It is extended,
// never rebuilt, so that the provider can reuse what it has encoded.
type history struct {
	messages []*chat.Message
	taken    int // how many of the log's messages it covers
	epoch    int
	cache    provider.Cache
}

func (h *history) extend(log *chat.Log, to chat.ModelRef) []*chat.Message {
	epoch, start := log.Epoch()
	if epoch != h.epoch {
		*h = history{epoch: epoch}
	}
	logged := log.Messages()
	h.messages = append(h.messages, ForWire(logged[h.taken:], to, start-h.taken)...)
	h.taken = len(logged)
	return h.messages
}

// ForWire turns logged messages into a history that every provider accepts,
// wherever the log was cut. Each call is followed at once by exactly one result,
// nothing is blank, and reasoning goes only to the model that made it. Signed
// reasoning before the index fresh is dropped too, since a signature may be
// bound to a prefix that has changed.
func ForWire(logged []*chat.Message, to chat.ModelRef, fresh int) []*chat.Message {
	var wire []*chat.Message
	for i, m := range logged {
		if m.Role == chat.Tool {
			continue // placed by its call
		}
		if m = fit(m, to, i >= fresh); len(m.Parts) == 0 {
			continue
		}
		wire = append(wire, m)
		calls := m.Calls()
		if len(calls) == 0 {
			continue
		}
		results := resultsOf(logged[i+1:])
		for _, call := range calls {
			wire = append(wire, answer(call, results[call.ID], to))
		}
	}
	return wire
}

// resultsOf finds the results that come before the model's next reply.
func resultsOf(following []*chat.Message) map[string]*chat.Message {
	results := map[string]*chat.Message{}
	for _, m := range following {
		if m.Role == chat.Assistant {
			break
		}
		if m.Result != nil {
			results[m.Result.CallID] = m
		}
	}
	return results
}

func answer(call *chat.Call, result *chat.Message, to chat.ModelRef) *chat.Message {
	if result == nil {
		return chat.Lost(call)
	}
	if result = fit(result, to, true); len(result.Parts) > 0 {
		return result
	}
	filled := *result
	filled.Parts = []chat.Part{chat.Text(emptyResult)}
	return &filled
}

// fit returns m with only the parts that the model can take: m itself, if that is all of them.
func fit(m *chat.Message, to chat.ModelRef, fresh bool) *chat.Message {
	own := m.Model.Same(to)
	parts, changed := make([]chat.Part, 0, len(m.Parts)), false
	for _, p := range m.Parts {
		switch {
		case p.Type == chat.TextPart && strings.TrimSpace(p.Text) == "",
			p.Type == chat.ReasoningPart && (!own || !fresh && p.Opaque != nil):
			changed = true
			continue
		case p.Opaque != nil && !own:
			p.Opaque, changed = nil, true
		}
		parts = append(parts, p)
	}
	if !slices.ContainsFunc(parts, func(p chat.Part) bool { return p.Type != chat.ReasoningPart }) {
		parts, changed = nil, true // reasoning alone is refused as an empty message
	}
	if !changed {
		return m
	}
	fitted := *m
	fitted.Parts = parts
	return &fitted
}
