package hook

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
)

// Chains are hooks in running order. The zero value has none, and a value never changes.
type Chains struct {
	hooks []*Hook // in the order in which they were added
	links []link  // by chain, and then in running order
}

// link is a hook's place in one chain.
type link struct {
	*Hook
	chain    Chain
	priority int
}

var chains = [...]Chain{PreLLM, PreTool, PostTool, Lifecycle}

// With returns the chains with more hooks in their places.
func (c Chains) With(hooks ...Hook) Chains {
	if len(hooks) == 0 {
		return c
	}
	c = Chains{slices.Clone(c.hooks), slices.Clone(c.links)}
	for _, h := range hooks {
		c.hooks = append(c.hooks, &h)
		for _, chain := range chains {
			if h.joins(chain) {
				c.links = append(c.links, link{&h, chain, h.priority(chain)})
			}
		}
	}
	slices.SortStableFunc(c.links, func(a, b link) int {
		return cmp.Or(
			cmp.Compare(slices.Index(chains[:], a.chain), slices.Index(chains[:], b.chain)),
			cmp.Compare(a.rank(), b.rank()),
		)
	})
	return c
}

func (l link) rank() int {
	if l.External {
		return -1
	}
	return l.priority
}

func chainOf(in Input) Chain {
	switch in.(type) {
	case *Request:
		return PreLLM
	case *Calling:
		return PreTool
	case *Called:
		return PostTool
	}
	return Lifecycle
}

// Run gives the input to each hook in turn, up to the first that does not
// proceed. The outcome has the events of every hook that ran.
func (c Chains) Run(ctx context.Context, log *slog.Logger, in Input) (Outcome, error) {
	var events []chat.Event
	chain := chainOf(in)
	for _, l := range c.links {
		if l.chain != chain {
			continue
		}
		out, err := guard(l.Hook, log, func() (Outcome, error) { return in.offer(ctx, l.Hook) })
		if err != nil {
			return Outcome{Events: events}, err
		}
		events = append(events, out.Events...)
		if out.Action != Proceed {
			out.Events = events
			return out, nil
		}
	}
	return Outcome{Events: events}, nil
}

// System gathers the hooks' sections of the system prompt.
func (c Chains) System(ctx context.Context, log *slog.Logger, scope *tool.Scope) (all []chat.Section, err error) {
	for _, l := range c.links {
		if l.chain != PreLLM || l.System == nil {
			continue
		}
		sections, err := guard(l.Hook, log, func() ([]chat.Section, error) { return l.System(ctx, scope) })
		if err != nil {
			return nil, err
		}
		all = append(all, sections...)
	}
	return all, nil
}

// Open gathers the unfinished work that the hooks know of.
func (c Chains) Open(scope *tool.Scope) (lines []string) {
	for _, h := range c.hooks {
		if h.Open != nil {
			lines = append(lines, h.Open(scope)...)
		}
	}
	return lines
}

// Observe shows an event to the hooks that watch events.
func (c Chains) Observe(e chat.Event) {
	for _, h := range c.hooks {
		if h.Observe != nil {
			h.Observe(e)
		}
	}
}

// guard turns a panic into an error, and an optional hook's error into a log line.
func guard[T any](h *Hook, log *slog.Logger, run func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in the hook %s: %v", h.Name, p)
		}
		if err == nil {
			return
		}
		var none T
		if result = none; !h.Required {
			log.Warn("hook skipped", "error", fmt.Errorf("%s: %w", h.Name, err))
			err = nil
		}
	}()
	return run()
}
