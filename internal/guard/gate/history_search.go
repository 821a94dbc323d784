package gate

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/packed"
)

const (
	// maxCommits is how far back git's history is searched for the versions of secret files.
	maxCommits = 10_000
	// worthKeeping is how many commits a search must cover for its result to be stored. Fewer are searched again as quickly.
	worthKeeping = 100
)

// searched is what is known of a repository's commits. It has no content, and does not depend on any rules.
type searched struct {
	Tips []string // these commits have been searched, with their ancestors
	// Shallow lists the commits whose ancestors were missing, and may have been fetched since.
	Shallow  string
	Versions map[string][]byte // the ids of the blobs that each name has had, with a space after each
}

// searchedFile is shared by the project's worktrees and copies. A repository inside the project has its own.
func searchedFile(p api.Paths, r repo) string {
	nested := r.root != p.Root && filesys.Within(p.Root, r.root)
	if p = shared(p); nested {
		p.Root = r.root
	}
	return projectFile(p, "history", ".1")
}

// readCommits adds the versions that the commits not yet searched replace or bring.
func (h *history) readCommits() error {
	refs, _ := h.git("", "show-ref", "--head", "--hash") // it fails if there is none
	shallow, _ := os.ReadFile(h.common + "/shallow")     // a whole history has none
	if refs+string(shallow) == h.refs {
		return nil
	}
	if h.Versions == nil {
		h.searched = loadSearched(h.file)
	}
	if h.Versions == nil || h.Shallow != string(shallow) {
		h.searched = searched{Shallow: string(shallow), Versions: map[string][]byte{}}
	}
	tips, err := h.git("", "rev-list", "--ignore-missing", "--no-walk", "--all", "--reflog")
	if err != nil {
		return err
	}
	revisions := tips
	for _, tip := range h.Tips {
		revisions += "^" + tip + "\n"
	}
	unseen, err := h.git(revisions, "rev-list", "--ignore-missing", "--max-count="+strconv.Itoa(maxCommits), "--stdin")
	if err == nil && unseen != "" {
		err = h.addVersions(unseen)
	}
	if err != nil {
		return err
	}
	h.refs, h.Tips = refs+string(shallow), strings.Fields(tips)
	if strings.Count(unseen, "\n") >= worthKeeping {
		h.save(h.file)
	}
	return nil
}

// addVersions searches commits, which are given one to a line.
func (h *history) addVersions(commits string) error {
	// With -c, a merge or a stash shows the files that differ from all its parents.
	changes, err := h.git(commits, "diff-tree", "--stdin", "--root", "-r", "-c", "--raw", "--no-abbrev", "--no-renames", "--no-commit-id", "-z")
	var blobs []string
	for _, record := range gitcmd.Records(changes) {
		if blobs == nil && strings.HasPrefix(record, ":") {
			blobs = slices.DeleteFunc(strings.Fields(record), func(word string) bool { return len(word) < 40 || strings.Trim(word, "0") == "" })
			continue
		}
		for _, blob := range blobs {
			// What one commit replaces, the next in the list has usually brought.
			if known := h.Versions[record]; !bytes.Contains(known[max(0, len(known)-4*len(blob+" ")):], []byte(blob)) {
				h.Versions[strings.Clone(record)] = append(known, blob+" "...)
			}
		}
		blobs = nil
	}
	return err
}

// loadSearched returns nothing for a file that is missing or damaged, and the search starts over.
func loadSearched(file string) (s searched) {
	content, _ := os.ReadFile(file)
	r := packed.Reader{Rest: content}
	s = searched{Tips: r.List(), Shallow: r.Text(), Versions: map[string][]byte{}}
	for range r.Count(2) {
		name := r.Text()
		s.Versions[name] = slices.Clip(r.Bytes(r.Count(1)))
	}
	if r.Err != nil || len(r.Rest) > 0 {
		return searched{}
	}
	return s
}

func (s searched) save(file string) {
	w := packed.Writer{}.List(s.Tips).Text(s.Shallow).Number(uint64(len(s.Versions)))
	for name, blobs := range s.Versions {
		w = w.Text(name).Text(string(blobs))
	}
	_ = filesys.Replace(file, w, 0o600) // without it, the next process searches again
}
