package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/diff"
)

// mostCompared bounds the search for renames, in added files times the lines of deleted ones.
const mostCompared = 20_000_000

// JoinRenames makes one entry of each added file and the deleted one that it came from: the one
// that it names, or else the likeliest that shares at least half of its lines, as in git.
// Unlike tree.Renames, which pairs equal content, it reads only the patches, so it shows nothing that they hide.
func JoinRenames(files []opencode.FileDiff) []opencode.FileDiff {
	deleted := map[string]content{}
	for _, f := range files {
		if f.Status == "deleted" {
			deleted[f.File] = contentOf(f.Patch)
		}
	}
	if len(deleted) == 0 {
		return files
	}
	taken := guessRenames(files, deleted)
	for i, f := range files {
		if f.RenamedFrom != "" {
			before, after := deleted[f.RenamedFrom].text, contentOf(f.Patch).text
			if f.SameContent { // the rules may hide one of the two
				before = after
			}
			d := diff.Whole("a/"+f.RenamedFrom, "b/"+f.File, before, after)
			files[i].Patch, files[i].Additions, files[i].Deletions, files[i].SameContent = d.Text, d.Added, d.Removed, d.Text == ""
		}
	}
	return slices.DeleteFunc(files, func(f opencode.FileDiff) bool { return taken[f.File] })
}

// guessRenames sets RenamedFrom, the best matches first, and returns the deleted files that are accounted for.
func guessRenames(files []opencode.FileDiff, deleted map[string]content) (taken map[string]bool) {
	type match struct {
		added int
		from  string
		share float64
	}
	var matches []match
	taken, budget := map[string]bool{}, mostCompared
	for i, f := range files {
		if f.RenamedFrom != "" {
			taken[f.RenamedFrom] = true
		} else if f.Status == "added" && budget > 0 {
			added := contentOf(f.Patch)
			for name, old := range deleted {
				if budget -= len(old.lines); old.shared(added) >= 0.5 {
					matches = append(matches, match{i, name, old.shared(added)})
				}
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.from, b.from)) })
	for _, m := range matches {
		if files[m.added].RenamedFrom == "" && !taken[m.from] {
			files[m.added].RenamedFrom, taken[m.from] = m.from, true
		}
	}
	return taken
}

// content is the text of a file that a patch adds or deletes whole.
type content struct {
	text  string
	lines map[string]int // how often each occurs
}

func contentOf(patch string) content {
	_, hunk, _ := strings.Cut(patch, " @@\n")
	var text strings.Builder
	lines := map[string]int{}
	for line := range strings.Lines(hunk) {
		if line[0] != '\\' { // which starts a remark
			text.WriteString(line[1:])
			lines[line[1:]]++
		}
	}
	return content{text.String(), lines}
}

// shared returns how much of the larger file is in lines that both have, from 0 to 1.
func (c content) shared(other content) float64 {
	bytes := 0
	for line, n := range c.lines {
		bytes += len(line) * min(n, other.lines[line])
	}
	return float64(bytes) / float64(max(len(c.text), len(other.text), 1))
}
