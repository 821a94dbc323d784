package policy_test

import (
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
)

// However else a deny's pattern is read, it holds as it was written.
func FuzzRulePatterns(f *testing.F) {
	for _, seed := range []string{"git push:*", "*.{txt,md}", "key[12]", "/secrets/*", "~/a", "domain:example.com"} {
		f.Add(seed, "git push")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if strings.Contains(pattern, "|") {
			return // the helper's separator
		}
		s := project(t, "bash|"+pattern+"|deny", "edit|"+pattern+"|deny", "webfetch|"+pattern+"|deny", "task|"+pattern+"|deny").For(policy.Agent{})
		for _, key := range []string{policy.Bash, policy.Edit, "webfetch"} {
			verdict(s, key, text)
		}
		if plain := text != "" && !strings.ContainsAny(pattern, "~$"); plain && policy.Match(pattern, text) && verdict(s, "task", text) != config.Deny {
			t.Fatal("the deny was lost")
		}
	})
}
