package provider

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/bedrock"
	"github.com/reeve/reeve/internal/provider/wire"
)

// layers are the sources of a request's options, other than the caller.
type layers struct {
	model    wire.Options
	builtIn  map[string]wire.Options // variants that every such model has
	variants map[string]wire.Options // variants from the settings
}

func layersFor(m *Model, kind protocolKind, efforts []string, own config.Model) layers {
	l := layers{model: own.Options, variants: map[string]wire.Options{}}
	if m.Reasoning {
		l.builtIn = builtInVariants(m, kind, efforts)
	}
	for name, options := range own.Variants {
		if options["disabled"] == true {
			delete(l.builtIn, name)
		} else {
			l.variants[name] = wire.Options(options).Without("disabled")
		}
	}
	return l
}

func builtInVariants(m *Model, kind protocolKind, efforts []string) map[string]wire.Options {
	variants := map[string]wire.Options{}
	each := func(options func(effort string) wire.Options) {
		if len(efforts) == 0 {
			efforts = []string{"low", "medium", "high"}
		}
		for _, effort := range efforts {
			variants[effort] = options(effort)
		}
	}
	budgets := func(most int, options func(budget int) wire.Options) {
		variants["high"], variants["max"] = options(16000), options(most)
	}
	switch name := path.Base(m.ID); {
	case m.Claude.Adaptive():
		efforts = append(slices.Clip(efforts), "low", "medium", "high", "max")
		each(func(effort string) wire.Options {
			return wire.Options{"thinking": wire.Options{"type": "adaptive"}, "effort": effort}
		})
	case m.Claude.Version > 0 || kind == messagesProtocol:
		budgets(31999, func(n int) wire.Options {
			return wire.Options{"thinking": wire.Options{"type": "enabled", "budgetTokens": n}}
		})
	case kind == geminiProtocol && strings.Contains(name, "2.5"):
		most := 24576
		if strings.Contains(name, "pro") {
			most = 32768
		}
		budgets(most, func(n int) wire.Options { return wire.Options{"thinkingConfig": wire.Options{"thinkingBudget": n}} })
	case kind == geminiProtocol:
		each(func(effort string) wire.Options {
			return wire.Options{"thinkingConfig": wire.Options{"thinkingLevel": effort}}
		})
	default:
		each(func(effort string) wire.Options { return wire.Options{"reasoningEffort": effort} })
	}
	return variants
}

// Variants returns the names of the model's variants, from least effort to most.
func (m *Model) Variants() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.options.builtIn)), maps.Keys(m.options.variants))
	order := []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(slices.Index(order, a)-slices.Index(order, b), strings.Compare(a, b))
	})
	return slices.Compact(names)
}

// Sets reports whether the user's settings give an option, for the model or
// for this variant. A hook should leave such an option alone.
func (m *Model) Sets(variant, option string) bool {
	return m.options.model[option] != nil || m.options.variants[variant][option] != nil
}

// merge lays the model's options, the caller's and the variant's over each
// other. A built-in variant only suggests how Claude thinks: the caller's
// "thinking" and "effort" stand.
func (l layers) merge(p Params) wire.Options {
	builtIn := l.builtIn[p.Variant]
	for _, name := range []string{"thinking", "effort"} {
		if p.Options[name] != nil {
			builtIn = builtIn.Without(name)
		}
	}
	return wire.Merge(l.model, p.Options, builtIn, l.variants[p.Variant])
}

func (m *Model) settings(req *Request, cache *Cache) wire.Settings {
	p := req.Params
	s := wire.Settings{
		Session: req.Session, MaxOutput: m.MaxOutput(), OutputLimit: m.outputLimit(), TopP: p.TopP,
		Options: m.options.merge(p), Tools: len(cache.tools) > 0, NoCalls: p.NoTools,
	}
	if p.MaxOutput > 0 {
		s.MaxOutput = min(p.MaxOutput, cmp.Or(s.OutputLimit, p.MaxOutput))
	}
	if m.Temperature {
		s.Temperature = p.Temperature
	}
	if off := cache.repairs.unthinking; off != nil && off == lastPrompt(req.Messages) {
		delete(s.Options, "thinking")
	}
	return s
}

// toolsFor returns the tools to send.
func (c *Cache) toolsFor(req *Request) []chat.ToolSpec {
	tools := req.Tools
	if len(c.repairs.setAside) > 0 {
		tools = slices.DeleteFunc(slices.Clone(tools), func(t chat.ToolSpec) bool { return slices.Contains(c.repairs.setAside, t.Name) })
	}
	if !c.model.Tools {
		tools = nil
	}
	if _, converse := c.model.protocol.(bedrock.Converse); converse && len(tools) == 0 &&
		slices.ContainsFunc(req.Messages, func(m *chat.Message) bool { return m.Role == chat.Tool }) {
		return []chat.ToolSpec{{Name: "unused", Description: "Never call this."}} // Bedrock refuses past calls without a tool
	}
	return tools
}
