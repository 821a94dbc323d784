package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/workspace"
)

// maxListed is the most files that are offered for completion.
const maxListed = 100_000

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
