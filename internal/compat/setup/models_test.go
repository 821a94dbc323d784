package setup

import (
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/sys/syntax"
)

func TestModelLimits(t *testing.T) {
	only := func(entries string) ModelLimits {
		return ModelLimits{Available: &syntax.Pos{}, Allowed: strings.Fields(entries)}
	}
	exact := only("claude-opus-5 haiku")
	exact.Exact = true
	for _, c := range []struct {
		limits             ModelLimits
		allowed, forbidden string
	}{
		{ModelLimits{}, "claude-opus-5", ""},
		{only(""), "gpt-5 claude-usual-1", "claude-opus-5"},
		{only("sonnet[1m] haiku"), "claude-3-5-haiku-20241022 anthropic/claude-sonnet-4.6 qwen3", "claude-opus-5 claude-usual-1"},
		{only("opusplan"), "claude-opus-5 claude-sonnet-5", "claude-haiku-4-5"},
		{only("opus opus-4-5"), "us.anthropic.claude-opus-4-5-20251101-v1:0 claude-opus-4-5@20251101", "claude-opus-4-6 claude-opus-4"},
		{only("claude-opus-5"), "claude-opus-5 claude-opus-5-5", "claude-opus-4-5"},
		{only("claude-opus-4-20250514"), "claude-opus-4-0 anthropic/claude-opus-4", "claude-opus-4-1"},
		{exact, "claude-opus-5 claude-haiku-4-5", "claude-opus-5-5"},
		{ModelLimits{Denied: []Value{{Text: "claude-opus-5-5"}, {Text: "usual"}}}, "claude-opus-5", "claude-opus-5-5 claude-usual-1"},
	} {
		for want, ids := range map[bool]string{true: c.allowed, false: c.forbidden} {
			for id := range strings.FieldsSeq(ids) {
				if got := c.limits.Forbids(id, id == "claude-usual-1") == nil; got != want {
					t.Errorf("%+v: is %s allowed? got %v", c.limits, id, got)
				}
			}
		}
	}
}
