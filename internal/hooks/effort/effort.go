// Package effort has the hooks that decide how hard a model thinks. They only
// state a wish: the provider's client makes it valid for the model, and whatever
// the user's settings say about the same option wins.
package effort

import (
	"context"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	most  = "max"
	least = "quick"
)

// keywordEvent records the variant that a keyword selected.
const keywordEvent chat.Kind[selection] = "keyword"

type selection struct {
	Variant string `json:"variant"`
	Over    string `json:"over"` // the variant in force then; choosing another ends the keyword's
}

// Heeds reports whether the hooks give a variant a meaning of their own.
func Heeds(variant string) bool {
	return slices.Contains([]string{most, least, "analyze", "review"}, variant)
}

// Hooks returns the package's hooks.
func Hooks() []hook.Hook {
	budgets := &struct {
		Budget    int `json:"budget" min:"1024"`
		MaxBudget int `json:"max_budget" min:"1024"`
	}{Budget: 16000, MaxBudget: 32000}
	return []hook.Hook{
		{Name: "keyword-detector", Request: keywords},
		{Name: "think-mode", Options: budgets, Request: func(_ context.Context, in *hook.Request) (hook.Outcome, error) {
			thinking := map[string]any{"type": "enabled", "budgetTokens": budgets.Budget}
			switch in.Params.Variant {
			case most:
				thinking["budgetTokens"] = budgets.MaxBudget
			case least:
				thinking = map[string]any{"type": "disabled"}
			}
			if in.Model.Claude.Version > 0 && in.Model.Reasoning {
				wish(in, "thinking", thinking)
			}
			return hook.Outcome{}, nil
		}},
		{Name: "anthropic-effort", Request: func(_ context.Context, in *hook.Request) (hook.Outcome, error) {
			effort := "medium"
			if variant := in.Params.Variant; variant == least {
				effort = "low"
			} else if slices.Contains(catalog.Levels(), variant) {
				effort = variant
			}
			if in.Model.Claude.TakesEffort() && in.Params.Variant != "" {
				wish(in, "effort", effort)
			}
			return hook.Outcome{}, nil
		}},
	}
}

func wish(in *hook.Request, option string, value any) {
	if _, set := in.Params.Options[option]; !set && !in.Model.Sets(in.Params.Variant, option) {
		in.Params.Options[option] = value
	}
}

func keywords(_ context.Context, in *hook.Request) (out hook.Outcome, _ error) {
	chosen, _ := keywordEvent.Last(in.Log)
	before := chosen
	for _, m := range in.Log.Unread() {
		if m.FromUser() && in.Level == 1 { // a subagent's prompt is a model's words
			if variant := variantIn(compact.Words(m)); variant != "" {
				chosen = selection{Variant: variant, Over: in.Variant}
			}
		}
	}
	if chosen != before {
		out = hook.Emit(keywordEvent.New(chosen))
	}
	if chosen.Variant == "" || chosen.Over != in.Variant {
		return out, nil
	}
	in.Params.Variant = chosen.Variant
	return out, nil
}

var (
	// code does not go by lines, as text.Fence does: people who type a prompt open a fence in mid-line.
	code      = text.Pattern("(?s)```.*?(```|$)|~~~.*?(~~~|$)|`[^`\n]*`")
	ultrawork = text.Pattern(`(^|[^\pL\pN_./\\-])(ulw|ultrawork)($|[^\pL\pN_./\\-]|\.($|\s))`)
)

// variantIn returns the variant that a keyword outside code selects, or "".
func variantIn(words string) string {
	words = strings.ToLower(words)
	if !strings.Contains(words, "ulw") && !strings.Contains(words, "ultrawork") && !strings.Contains(words, "-mode]") {
		return ""
	}
	switch words = code().ReplaceAllString(words, " "); {
	case ultrawork().MatchString(words):
		return most
	case strings.Contains(words, "[analyze-mode]"):
		return "analyze"
	case strings.Contains(words, "[review-mode]"):
		return "review"
	}
	return ""
}
