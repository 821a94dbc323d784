package review

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/diff"
)

func TestJoinRenamesPairsTheLikeliestAndNothingHidden(t *testing.T) {
	added := func(name, text string) opencode.FileDiff {
		return opencode.FileDiff{File: name, Status: "added", Patch: diff.Whole("/dev/null", name, "", text).Text}
	}
	deleted := func(name, text string) opencode.FileDiff {
		return opencode.FileDiff{File: name, Status: "deleted", Patch: diff.Whole(name, "/dev/null", text, "").Text}
	}
	var got []string
	for _, f := range JoinRenames([]opencode.FileDiff{
		added("alike", "one\ntwo\nthree\nfive\n"), added("closer", "one\ntwo\nthree\nfour\n5\n"), deleted("old", "one\ntwo\nthree\nfour\n"),
		added("hidden", ""), deleted("secret", ""), deleted("unlike", "one\nand much else\n"),
	}) {
		got = append(got, fmt.Sprint(f.File, "<", f.RenamedFrom, "+", f.Additions))
	}
	if want := []string{"alike<+0", "closer<old+1", "hidden<+0", "secret<+0", "unlike<+0"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
