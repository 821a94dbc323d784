package wire

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// Claude is the generation of a Claude model times ten: 45 for Sonnet 4.5. It
// is zero for other models. Its rules on thinking hold on every protocol.
type Claude struct {
	Version int
	Opus    bool
}

// ClaudeOf reads the generation from any provider's id for a model, such as
// "claude-3-7-sonnet", "anthropic/claude-opus-4.6" or "us.anthropic.claude-sonnet-5".
func ClaudeOf(id string) Claude {
	_, name, ok := strings.Cut(strings.ToLower(id), "claude")
	if !ok {
		return Claude{}
	}
	var digits []int
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-._@:", r) }) {
		n, err := strconv.Atoi(word)
		if err == nil && len(word) == 1 {
			digits = append(digits, n)
		} else if len(digits) > 0 {
			break
		}
	}
	if len(digits) == 0 {
		digits = []int{4} // an alias: assume what most generations accept
	}
	digits = append(digits, 0)
	return Claude{Version: digits[0]*10 + digits[1], Opus: strings.Contains(name, "opus")}
}

// Adaptive reports whether the model chooses its own thinking budget.
func (c Claude) Adaptive() bool { return c.Version >= 46 }

// TakesEffort reports whether the model accepts an effort.
func (c Claude) TakesEffort() bool { return c.Adaptive() || c.Version == 45 && c.Opus }

const (
	defaultBudget = 16000
	leastBudget   = 1024
	answerRoom    = 4096
	usualLimit    = 64000 // of every Claude that takes a budget, bar Opus 4 and 4.1
)

// Plan is a valid combination of thinking, effort and sampling.
type Plan struct {
	Settings                // with MaxOutput and sampling made to fit
	Thinking map[string]any // in Anthropic's form; nil if the model is not asked to think
	Budget   int
	Effort   string
}

// Plan turns the options "thinking" and "effort" into what the model accepts.
func (c Claude) Plan(s Settings) Plan {
	p := Plan{Settings: s, Effort: c.effort(s.Options.String("effort"))}
	asked := s.Options.Object("thinking")
	switch kind := asked.String("type"); {
	case asked == nil || kind == "disabled":
	case c.Adaptive() || kind == "adaptive" && c.Version == 0:
		p.Thinking = map[string]any{"type": "adaptive"}
		if c.Version >= 47 { // these keep their thinking to themselves unless asked
			p.Thinking["display"] = cmp.Or(asked.String("display"), "summarized")
		}
	default:
		camel, _ := asked.Int("budgetTokens")
		snake, _ := asked.Int("budget_tokens")
		p.fit(max(cmp.Or(camel, snake, defaultBudget), leastBudget))
	}
	if p.Thinking != nil || c.Version >= 47 {
		p.Temperature, p.TopP = nil, nil
	}
	if p.Temperature != nil && c.Version > 0 {
		p.TopP = nil // Claude takes one or the other
	}
	return p
}

// fit leaves room for an answer after the budget: it raises the cap as far as
// the model allows, then cuts the budget.
func (p *Plan) fit(budget int) {
	if budget+answerRoom > p.MaxOutput {
		p.MaxOutput = min(budget+p.MaxOutput, cmp.Or(p.OutputLimit, max(usualLimit, p.MaxOutput)))
	}
	budget = min(budget, p.MaxOutput-min(answerRoom, p.MaxOutput/4))
	if budget >= leastBudget {
		p.Budget, p.Thinking = budget, map[string]any{"type": "enabled", "budget_tokens": budget}
	}
}

func (c Claude) effort(asked string) string {
	switch {
	case c.Version == 0:
		return asked
	case !c.TakesEffort():
		return ""
	case asked == "none", asked == "minimal":
		return "low"
	case asked == "xhigh" && c.Version < 47, asked == "max" && c.Version < 46:
		return "high"
	}
	return asked
}

// Reasoning puts the thinking and the effort into fields, under Anthropic's names.
func (p Plan) Reasoning(fields map[string]any) {
	if p.Thinking != nil {
		fields["thinking"] = p.Thinking
	}
	if p.Effort != "" {
		fields["output_config"] = map[string]string{"effort": p.Effort}
	}
}

// StopReason translates a stop reason of Anthropic's or Bedrock's.
func StopReason(reason string) chat.Finish {
	switch reason {
	case "":
		return ""
	case "end_turn", "stop_sequence":
		return chat.FinishStop
	case "tool_use":
		return chat.FinishCalls
	case "max_tokens", "model_context_window_exceeded":
		return chat.FinishLength
	case "refusal", "content_filtered", "guardrail_intervened":
		return chat.FinishFilter
	}
	return chat.FinishOther
}
