package editor

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
)

const (
	maxHistory = 1000
	maxEntry   = 32 << 10 // a longer prompt is remembered only until the program ends
)

// History remembers prompts in a file, one JSON string a line. The file is read
// when it is first needed, and several processes may add to it.
type History struct {
	Path string

	entries []string // oldest first
	loaded  bool
	back    int   // how many entries back the editor is showing
	draft   Draft // what it held before that
}

// Add remembers a prompt.
func (h *History) Add(prompt string) error {
	h.load()
	h.back = 0
	if len(h.entries) > 0 && h.entries[len(h.entries)-1] == prompt {
		return nil
	}
	if h.entries = append(h.entries, prompt); len(prompt) > maxEntry {
		return nil
	}
	if len(h.entries) > 2*maxHistory {
		h.entries = h.entries[len(h.entries)-maxHistory:]
		return h.write(os.O_TRUNC, h.entries...)
	}
	return h.write(os.O_APPEND, prompt)
}

func (h *History) write(mode int, prompts ...string) error {
	var lines []byte
	for _, prompt := range prompts {
		if len(prompt) <= maxEntry {
			line, _ := json.Marshal(prompt)
			lines = append(append(lines, line...), '\n')
		}
	}
	if err := os.MkdirAll(filepath.Dir(h.Path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(h.Path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// load passes over what it cannot read: the history is a convenience.
func (h *History) load() {
	if h.loaded {
		return
	}
	h.loaded = true
	prompts, _ := filesys.ReadRecords[string](h.Path)
	h.entries = lists.NonZero(prompts)
}

// Recent returns each prompt once, newest first.
func (h *History) Recent() []string {
	h.load()
	prompts := slices.Clone(h.entries)
	slices.Reverse(prompts)
	return lists.Union(nil, prompts)
}

// Browse shows in e the prompt that is step older. Past the newest comes the draft that e held.
func (h *History) Browse(e *Editor, step int) {
	h.load()
	to := h.back + step
	if to < 0 || to > len(h.entries) {
		return
	}
	if h.back == 0 {
		h.draft = e.Draft()
	}
	if h.back = to; to == 0 {
		e.Set(h.draft)
	} else {
		e.Set(NewDraft(h.entries[len(h.entries)-to]))
	}
}
