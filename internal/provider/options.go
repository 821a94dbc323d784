package provider

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/openai"
	"github.com/reeve/reeve/internal/provider/wire"
)

// layers are the sources of a request's options, other than the caller.
type layers struct {
	usual    wire.Options // the vendor's habits
	effort   string       // the reasoning effort to ask for if nobody names one
	model    wire.Options
	builtIn  map[string]wire.Options // variants that every such model has
	variants map[string]wire.Options // variants from the settings
}

func layersFor(m *Model, entry catalog.Model, own config.Model) layers {
	l := layers{usual: m.manner.options, model: own.Options, variants: map[string]wire.Options{}}
	efforts := entry.Efforts
	if len(efforts) == 0 && (!entry.Reasoning || m.Claude.Adaptive()) { // the catalogue does not know
		efforts = []string{"low", "medium", "high"}
	}
	if m.Reasoning {
		l.builtIn = builtInVariants(m, efforts)
	}
	// Several of OpenAI's models do not reason at all unless they are asked to.
	if openai.Reasons(path.Base(m.ID)) && (own.Reasoning == nil || *own.Reasoning) && (m.Reasoning || entry.ID == "") {
		l.effort = nearest("medium", efforts)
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

// nearest returns the lowest of the levels that is at least the one wanted, or else the highest.
func nearest(wanted string, levels []string) (found string) {
	all := catalog.Levels()
	for i, level := range all {
		if slices.Contains(levels, level) {
			if found = level; i >= slices.Index(all, wanted) {
				break
			}
		}
	}
	return found
}

func builtInVariants(m *Model, efforts []string) map[string]wire.Options {
	variants := map[string]wire.Options{}
	each := func(options func(effort string) wire.Options) {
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
		if m.Claude.Version >= 47 {
			efforts = append(efforts, "xhigh")
		}
		fallthrough
	case m.protocol == catalog.Messages && m.manner.options["thinking"] != nil:
		each(func(effort string) wire.Options {
			return wire.Options{"thinking": wire.Options{"type": "adaptive"}, "effort": effort}
		})
	case m.Claude.Version > 0 || m.protocol == catalog.Messages:
		budgets(31999, func(n int) wire.Options {
			return wire.Options{"thinking": wire.Options{"type": "enabled", "budgetTokens": n}}
		})
		if m.Claude.TakesEffort() {
			variants["low"], variants["medium"] = wire.Options{"effort": "low"}, wire.Options{"effort": "medium"}
			variants["high"]["effort"], variants["max"]["effort"] = "high", "max"
		}
	case m.protocol == catalog.Gemini && strings.Contains(name, "2.5"):
		most := 24576
		if strings.Contains(name, "pro") {
			most = 32768
		}
		budgets(most, func(n int) wire.Options { return wire.Options{"thinkingConfig": wire.Options{"thinkingBudget": n}} })
	case m.protocol == catalog.Gemini:
		each(func(effort string) wire.Options {
			return wire.Options{"thinkingConfig": wire.Options{"thinkingLevel": effort}}
		})
	case m.protocol == catalog.Converse: // it has no common way to ask for an effort
	default:
		each(func(effort string) wire.Options { return wire.Options{"reasoningEffort": effort} })
	}
	return variants
}

// Variants returns the names of the model's variants, from least effort to most.
func (m *Model) Variants() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.options.builtIn)), maps.Keys(m.options.variants))
	order := catalog.Levels()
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

// merge lays the vendor's options, the model's, the caller's and the variant's
// over each other. A built-in variant only suggests how Claude thinks: the
// caller's "thinking" and "effort" stand.
func (l layers) merge(p Params) wire.Options {
	builtIn := l.builtIn[p.Variant]
	for _, name := range []string{"thinking", "effort"} {
		if p.Options[name] != nil {
			builtIn = builtIn.Without(name)
		}
	}
	merged := wire.Merge(l.usual, l.model, p.Options, builtIn, l.variants[p.Variant])
	_, said := merged["reasoningEffort"]
	if l.effort != "" && !said && merged["reasoning_effort"] == nil && merged["reasoning"] == nil {
		merged["reasoningEffort"] = l.effort
	}
	return merged
}

// variantFor returns the model's own variant for "quick" and for "max", which
// work with every model. Claude's hooks give those two their meaning.
func (m *Model) variantFor(asked string) string {
	level := map[string]string{"quick": "low", "max": "max"}[asked]
	if _, own := m.options.variants[asked]; level == "" || own || m.Claude.Version > 0 {
		return asked
	}
	switch found := nearest(level, m.Variants()); {
	case level != "low" || found == "low":
		return found
	case m.options.usual["reasoning_effort"] != nil: // the model reasons only because reeve asks it to
		return "none"
	}
	return asked // anything else would be more effort than usual
}

func (m *Model) settings(req *Request, cache *Cache) wire.Settings {
	p := req.Params
	p.Variant = m.variantFor(p.Variant)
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
	if m.warm && !m.Reasoning && !m.manner.has(ownTemperature) {
		s.Temperature = cmp.Or(s.Temperature, p.SuggestedTemperature)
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
	if c.model.protocol == catalog.Converse && len(tools) == 0 &&
		slices.ContainsFunc(req.Messages, func(m *chat.Message) bool { return m.Role == chat.Tool }) {
		return []chat.ToolSpec{{Name: "unused", Description: "Never call this."}} // Bedrock refuses past calls without a tool
	}
	return tools
}
