package gate

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
)

// maxSecretFile is the largest version whose content is masked.
const maxSecretFile = 1 << 20

// history knows which versions of which files a repository holds.
type history struct {
	repo
	mu     sync.Mutex
	index  stamp
	staged map[string]string // blob by name
	refs   string            // as they were at the last search
	searched
	file string // keeps searched for later processes
}

func (g *Gate) historyOf(r repo) *history {
	x := &g.repos
	x.mu.Lock()
	defer x.mu.Unlock()
	if h := x.histories[r.root]; h == nil || h.repo != r {
		x.histories[r.root] = &history{repo: r, file: searchedFile(g.Config.Paths, r)}
	}
	return x.histories[r.root]
}

// tracks reports whether the index has a file, or any file in a folder.
func (h *history) tracks(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = h.readIndex() // then nothing counts as tracked
	_, tracked := h.staged[name]
	return tracked
}

// trackedFiles lists the files in the index, the shallowest first.
func (h *history) trackedFiles() (names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	_ = h.readIndex() // then there are none
	for name, blob := range h.staged {
		if blob != "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, filesys.ByDepth)
	return names
}

func (h *history) readIndex() error {
	now := stampOf(h.dir + "/index")
	if h.staged != nil && h.index == now {
		return nil
	}
	output, err := h.git("", "ls-files", "--stage", "-z")
	h.index, h.staged = now, map[string]string{}
	for _, entry := range gitcmd.Records(output) {
		details, name, _ := strings.Cut(entry, "\t")
		if columns := strings.Fields(details); len(columns) > 1 {
			h.staged[name] = columns[1]
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if _, known := h.staged[dir]; known {
				break
			}
			h.staged[dir] = ""
		}
	}
	if err != nil {
		h.staged = nil
	}
	return err
}

// find returns the blobs of the files that are wanted, each with a name that it had.
func (h *history) find(wanted func(name string) bool) (map[string]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := errors.Join(h.readIndex(), h.readCommits()); err != nil {
		return nil, err
	}
	names := map[string]string{}
	for name, blob := range h.staged {
		if blob != "" && wanted(name) {
			names[blob] = name
		}
	}
	for name, blobs := range h.Versions {
		if wanted(name) {
			for blob := range strings.FieldsSeq(string(blobs)) {
				names[blob] = name
			}
		}
	}
	return names, nil
}

// contents calls visit with each of the blobs that is there and not too large.
func (h *history) contents(blobs []string, visit func(blob, content string)) error {
	for batch := range slices.Chunk(blobs, 64) {
		headers, err := h.git(strings.Join(batch, "\n")+"\n", "cat-file", "--batch-check")
		if err != nil {
			continue // a partial clone lacks some, and then cannot print them
		}
		var small strings.Builder
		for header := range strings.Lines(headers) {
			if blob, size := blobIn(header); blob != "" && size <= maxSecretFile {
				small.WriteString(blob + "\n")
			}
		}
		output, err := h.git(small.String(), "cat-file", "--batch")
		if err != nil {
			return err
		}
		for output != "" {
			header, rest, _ := strings.Cut(output, "\n")
			blob, size := blobIn(header)
			size = min(size, len(rest))
			visit(blob, rest[:size])
			output = strings.TrimPrefix(rest[size:], "\n")
		}
	}
	return nil
}

// blobIn reads a header of git cat-file. For any object but a blob it returns "".
func blobIn(header string) (blob string, size int) {
	columns := strings.Fields(header)
	if len(columns) != 3 || columns[1] != "blob" {
		return "", 0
	}
	size, _ = strconv.Atoi(columns[2])
	return columns[0], size
}

// learnHistory adds to the masks what a repository holds of the files that the agent may not read, and of protected segments.
func (r *Rights) learnHistory(git repo) error {
	if git.dir == "" {
		return nil
	}
	g, h, restricted := r.gate, r.gate.historyOf(git), r.restrictsReads()
	closed := func(path string) bool { return restricted && r.scope.Program(policy.Read, path).Action == config.Deny }
	names, err := h.find(func(name string) bool {
		if !restricted {
			return policy.DotEnv(name)
		}
		path := git.root + "/" + name
		if r.Redacts(path) {
			r.segments(path, path) // older versions are known by their markers
		}
		if closed(path) {
			r.family.hidden.paths.Store(r.scope.Original(path), true)
			return true
		}
		return policy.DotEnv(name)
	})
	if err != nil {
		return err
	}
	unread := slices.DeleteFunc(slices.Collect(maps.Keys(names)), func(blob string) bool {
		_, read := r.family.hidden.blobs.Load(blob)
		return read
	})
	err = h.contents(unread, func(blob, content string) {
		if path := git.root + "/" + names[blob]; closed(path) {
			r.family.hidden.add(content)
		} else {
			g.known.noteVersion(path, content)
			r.hideVariables(path, content)
		}
	})
	for _, blob := range unread {
		if err == nil {
			r.family.hidden.blobs.Store(blob, true)
		}
	}
	return err
}
