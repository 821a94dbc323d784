package gate

import (
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/guard/policy/shell"
)

// Git runs outside the sandbox with these revisions, so none may pass for an option.
func FuzzGitArguments(f *testing.F) {
	for _, seed := range []string{"-C a restore -SWs HEAD -- a", "checkout -fb new -", "stash pop 1", "cherry-pick a..b c", "restore --source=--output=x .", "reset --hard --end-of-options --output=x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		git := shell.ParseGit(strings.Split("git "+line, " "))
		printsNoContent(git)
		for _, changed := range rangesOf(git) {
			for _, revisions := range changed.revisions {
				for _, revision := range revisions {
					if revision != "--" && strings.HasPrefix(revision, "-") {
						t.Fatalf("git diff would be given %q", revision)
					}
				}
			}
		}
	})
}
