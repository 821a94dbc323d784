package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/diff"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/tree"
	"github.com/reeve/reeve/internal/workspace/undo"
)

const (
	maxReviewed = 4 << 20 // bytes of one file
	maxListed   = 100_000 // files
)

// readOnlyView returns the workspace of a session's agent, for looking at files without a run.
func (e *Engine) readOnlyView(id string) (*workspace.Workspace, error) {
	a, err := e.AgentFor(id, "")
	if err != nil {
		return nil, err
	}
	return e.rt.Project.For(e.rt.Gate.For(id, a.Rules), nil), nil
}

// ListFiles returns, sorted, the files that a session's prompt may mention.
func (e *Engine) ListFiles(ctx context.Context, id string) (paths []string, err error) {
	w, err := e.readOnlyView(id)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	enough := errors.New("enough")
	err = w.Walk(ctx, workspace.WalkOptions{}, func(f workspace.WalkFile) error {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, strings.TrimPrefix(f.Path, w.Dir()+"/")); len(paths) >= maxListed {
			return enough
		}
		return nil
	})
	if slices.Sort(paths); errors.Is(err, enough) {
		err = nil
	}
	return paths, err
}

// SessionDiff returns a unified diff of each file that a session changed, from
// before its first change to the file as it is now.
func (e *Engine) SessionDiff(id string) (string, error) {
	w, err := e.readOnlyView(id)
	if err != nil {
		return "", err
	}
	steps, err := e.steps(id)
	if err != nil {
		return "", err
	}
	before := map[string]tree.Entry{}
	for _, s := range slices.Backward(steps) {
		if s.id == "" {
			continue
		}
		changes, err := e.undo.Changes(s.id)
		if err != nil {
			return "", err
		}
		for _, c := range changes {
			if !c.Foreign {
				before[c.Path] = c.Before
			}
		}
	}
	var patch strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before)) {
		text, err := reviewFile(e.undo, w, name, before[name])
		if err != nil {
			text = fmt.Sprintf("--- a/%s\n+++ b/%[1]s\nNot shown: %v\n", strings.ReplaceAll(name, "\n", " "), err)
		}
		patch.WriteString(text)
	}
	return w.Rights().Mask(patch.String()), nil
}

func reviewFile(store *undo.Store, w *workspace.Workspace, name string, before tree.Entry) (string, error) {
	path, oldName, newName := name, "/dev/null", "b/"+name
	if !filepath.IsAbs(name) {
		path = filepath.Join(w.Root(), name)
	}
	if !w.Rights().CanRead(path) {
		return "", errors.New("the rules keep this file from being read")
	}
	now, err := w.Peek(path, maxReviewed)
	if errors.Is(err, fs.ErrNotExist) {
		newName, err = "/dev/null", nil
	}
	var old []byte
	if err == nil && before != (tree.Entry{}) {
		oldName = "a/" + name
		if old, err = store.Content(before); err == nil && w.Rights().Redacts(path) {
			old, err = w.Rights().Redact(path, old)
		}
	}
	switch {
	case err != nil || bytes.Equal(old, now):
		return "", err
	case max(len(old), len(now)) >= maxReviewed:
		return "", errors.New("the file is over 4 MiB")
	case bytes.IndexByte(old, 0) >= 0 || bytes.IndexByte(now, 0) >= 0:
		return "", errors.New("the file is not text")
	}
	return diff.Unified(oldName, newName, string(old), string(now)).Text, nil
}

// Window is what fills a session's context window, in tokens.
type Window struct {
	// Used is what the provider counted in the last request and its reply. The rest are estimates.
	Used    int     `json:"used"`
	Parts   []Share `json:"parts"`   // add up to about Used, the largest first
	Largest []Share `json:"largest"` // single tool results
}

// Share is one part of a [Window].
type Share struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// Window says what the model sees of a session.
func (e *Engine) Window(id string) (w Window, err error) {
	var log chat.Log
	err = e.store.Walk(id, func(event chat.Event) {
		log.Apply(event)
		if m, ok := chat.MessageEvent.Of(event); ok && m.Usage.Total() > 0 {
			w.Used = m.Usage.Total()
		} else if c, ok := chat.CompactionEvent.Of(event); ok {
			w.Used = c.TokensAfter
		}
	})
	tokens, rest := map[string]int{}, w.Used
	add := func(name string, n int) { tokens[name], rest = tokens[name]+n, rest-n }
	epoch, _ := chat.EpochEvent.Last(&log)
	for _, section := range epoch.System {
		add("system prompt: "+section.Name, len(section.Text)/4)
	}
	for _, m := range log.Messages() {
		n := estimateTokens(m)
		if add(shareOf(m), n); m.Result != nil {
			w.Largest = append(w.Largest, Share{m.Result.Tool + " " + m.Result.Title, n})
		}
	}
	add("tool definitions, and the rest", max(rest, 0))
	for _, name := range slices.Sorted(maps.Keys(tokens)) {
		w.Parts = append(w.Parts, Share{name, tokens[name]})
	}
	w.Parts, w.Largest = largest(w.Parts, len(w.Parts)), largest(w.Largest, 5)
	return w, err
}

func shareOf(m *chat.Message) string {
	switch {
	case m.Result != nil:
		return "results of " + m.Result.Tool
	case m.Role == chat.Assistant:
		return "the model's replies"
	case m.FromUser():
		return "your messages and files"
	}
	return "summaries and reminders"
}

func estimateTokens(m *chat.Message) int {
	const perAttachment = 1500
	size := 0
	for _, p := range m.Parts {
		if size += len(p.Text); p.Call != nil {
			size += len(p.Call.Args)
		} else if p.File != nil {
			size += 4 * perAttachment
		}
	}
	return size / 4
}

func largest(shares []Share, n int) []Share {
	shares = slices.DeleteFunc(shares, func(s Share) bool { return s.Tokens == 0 })
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return shares[:min(n, len(shares))]
}
