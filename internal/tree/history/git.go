package history

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// repository runs git for one work tree.
type repository struct {
	tree.Git
	// scratch, if set, is a folder that stands in for the work tree and holds the index.
	scratch string
	// overrides are settings, each KEY=VALUE, that outrank the user's.
	overrides []string
}

func open(root string) (repository, error) {
	git := tree.FindGit(root)
	switch {
	case !git.Usable():
		return repository{}, fmt.Errorf("%q is not in a git repository, so there is no commit to compare with; "+
			"run this in a clone, or run git init and commit the starting state", root)
	case git.Top != root:
		return repository{}, fmt.Errorf("%q is not the top of its git repository; use %q", root, git.Top)
	}
	return repository{Git: git}, nil
}

// run returns the output of a git command, which reads input.
func (r repository) run(ctx context.Context, input string, args ...string) (string, error) {
	// Git finds the repository itself, because only then does it check who owns it.
	git := gitcmd.Git{Dir: r.Top, Env: []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.Top)}}
	if r.scratch != "" {
		git = gitcmd.Pinned(r.Dir, r.scratch, r.scratch+"/.index")
	}
	git.Settings = r.overrides
	return git.Run(ctx, input, args...)
}

// settings are those of git's that decide what a checkout writes.
type settings struct {
	executableBits, links, sparse bool
	// filters are the names of the filters that would run in a checkout.
	filters []string
	// filterKeys are the keys of every filter's settings.
	filterKeys []string
}

func (r repository) settings(ctx context.Context) (settings, error) {
	output, err := r.run(ctx, "", "config", "--list", "-z")
	s := settings{executableBits: true, links: true}
	for _, record := range gitcmd.Records(output) {
		key, value, assigned := strings.Cut(record, "\n")
		on := !assigned || !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
		switch key {
		case "core.filemode":
			s.executableBits = on
		case "core.symlinks":
			s.links = on
		case "core.sparsecheckout":
			s.sparse = on
		}
		name, isFilter := strings.CutPrefix(key, "filter.")
		if isFilter {
			s.filterKeys = append(s.filterKeys, key)
		}
		dot := strings.LastIndexByte(name, '.')
		if isFilter && dot >= 0 && (name[dot:] == ".smudge" || name[dot:] == ".process") && value != "" {
			s.filters = append(s.filters, name[:dot])
		}
	}
	return s, err
}
