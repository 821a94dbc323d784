package session

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

// Limits bound a whole tree of agents. Zero means no limit.
type Limits api.Limits

// Reached returns the reason to halt after so many turns and so much cost, or "".
func (l Limits) Reached(turns int, cost float64) string {
	switch {
	case l.Turns != 0 && turns >= l.Turns:
		return fmt.Sprintf("the limit of %s was reached", text.Count(l.Turns, "turn"))
	case l.Cost > 0 && cost >= l.Cost:
		return fmt.Sprintf("the cost limit of $%g was reached ($%.4f spent)", l.Cost, cost)
	}
	return ""
}

func (l Limits) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if l.Time <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, l.Time-l.Used.Time, &Halted{Reason: fmt.Sprintf("the time limit of %v was reached", l.Time), timedOut: true})
}

// budget is what a tree of agents has used of its limits.
type budget struct {
	Limits
	mu        sync.Mutex
	turns     int
	cost      float64
	uncounted int      // replies in a row that had a price and no token counts
	chain     []string // down to the first agent that a limit stopped
}

func newBudget(l Limits) *budget { return &budget{Limits: l, turns: l.Used.Turns, cost: l.Used.Cost} }

// Uncounted is the reason for halting a run whose cost cannot be known.
const Uncounted = "the cost limit cannot be kept, because the provider reports no token counts; use --max-turns instead"

func (b *budget) takeTurn() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if reason := b.Reached(b.turns, b.cost); reason != "" {
		return &Halted{Shared: true, Reason: reason}
	}
	if b.Cost > 0 && b.uncounted > 1 { // one reply may have lost its counts with its connection
		return &Halted{Shared: true, Reason: Uncounted}
	}
	b.turns++
	return nil
}

// returnTurn gives back the turn of a request that got no reply.
func (b *budget) returnTurn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turns--
}

func (b *budget) spend(cost float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cost += cost
}

// count adds a reply's cost.
func (b *budget) count(reply *chat.Message, price provider.Price) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cost += reply.Cost
	b.uncounted++
	if reply.Cost > 0 || reply.Usage != (chat.Usage{}) || price == (provider.Price{}) {
		b.uncounted = 0
	}
}

// admit refuses a model whose spending a cost limit could not see.
func (b *budget) admit(ctx context.Context, model *provider.Model) error {
	if b.Cost <= 0 {
		return nil
	}
	return model.Countable(ctx)
}

// firstStopped returns the first chain that it was given.
func (b *budget) firstStopped(chain []string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.chain == nil {
		b.chain = chain
	}
	return b.chain
}

// haltEvent records a halt. A limit of the whole tree stops every agent in it, and
// leaves one checkpoint: the top session's, with the chain to where it struck first.
func (r *run) haltEvent(halted *Halted) chat.Event {
	var chain []string
	for above := r; above != nil; above = above.parent {
		chain = slices.Insert(chain, 0, above.shared.Load().Agent.Name)
	}
	if halted.Shared || halted.timedOut {
		if chain = r.budget.firstStopped(chain); r.parent != nil {
			return chat.ErrorEvent.New(Failure(halted, ""))
		}
	}
	return chat.HaltEvent.New(chat.Halt{Reason: halted.Reason, Chain: chain, Open: append([]string{}, r.openWork()...)})
}

func (r *run) openWork() (open []string) {
	for _, todo := range r.log.OpenTodos() {
		open = append(open, "todo: "+todo.Content)
	}
	open = append(open, r.hooks.Open(r.shared.Load())...)
	return open
}
