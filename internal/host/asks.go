package host

import (
	"context"
	"slices"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
)

// policyKey finds a job's [api.Policy] in the context of any of its agents.
type policyKey struct{}

// asks is the one queue in which agents of every depth and project wait for the user.
type asks struct {
	mu      sync.Mutex
	waiting []*waitingAsk
}

type waitingAsk struct {
	chat.Ask
	project *project
	answer  chan chat.Answer
}

// ask shows the user something and waits, unless the job's policy answers. Once ctx ends, the answer is a rejection.
func (p *project) ask(ctx context.Context, ask chat.Ask) chat.Answer {
	switch policy, _ := ctx.Value(policyKey{}).(api.Policy); {
	case policy == api.ApproveAsks && ask.Approval != nil && !ask.Approval.Insist:
		return chat.Answer{Reply: chat.Once}
	case policy == api.ApproveAsks, policy == api.RefuseAsks:
		return chat.Answer{Reply: chat.Reject, Unattended: true, Message: "Nobody is here to answer; go on without it, and say so in your answer."}
	}
	ask.ID = chat.NewID("per")
	if ask.Approval == nil {
		ask.ID = chat.NewID("que")
	}
	q, w := &p.host.asks, &waitingAsk{Ask: ask, project: p, answer: make(chan chat.Answer, 1)}
	q.mu.Lock()
	q.waiting = append(q.waiting, w)
	p.Publish(ask.Session, chat.AskEvent.New(ask))
	q.mu.Unlock()

	stop := context.AfterFunc(ctx, func() { _ = q.answer("", chat.Answer{ID: ask.ID, Reply: chat.Reject}) })
	defer stop()
	if s := p.Live(ask.Session); s != nil {
		s.Waiting(ctx, ask.Agent+" needs your answer")
	}
	return <-w.answer
}

func (w *waitingAsk) in(root string) bool { return root == "" || w.project.Config.Paths.Root == root }

// list returns what waits in the project with this root, or in all for "", oldest first.
func (q *asks) list(root string) []chat.Ask {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := []chat.Ask{}
	for _, w := range q.waiting {
		if w.in(root) {
			all = append(all, w.Ask)
		}
	}
	return all
}

// answer lets an agent that waits go on.
func (q *asks) answer(root string, answer chat.Answer) error {
	if !answer.Reply.Allows() && answer.Reply != chat.Reject {
		return api.Usagef("the reply is %q, not once, always or reject", answer.Reply)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.IndexFunc(q.waiting, func(w *waitingAsk) bool { return w.ID == answer.ID && w.in(root) })
	if i < 0 {
		return api.Errorf(api.NotFound, "nothing with that id is waiting for an answer")
	}
	w := q.waiting[i]
	q.waiting = slices.Delete(q.waiting, i, i+1)
	w.project.Publish(w.Session, chat.AnswerEvent.New(answer))
	w.answer <- answer
	return nil
}

// reach returns the root of the only project that a connection may see, or "" for all.
func (c *conn) reach() string {
	if c.pinned != nil {
		return c.root
	}
	return ""
}

func (h *Host) listAsks(_ context.Context, c *conn, everywhere bool) ([]chat.Ask, error) {
	if everywhere {
		return h.asks.list(c.reach()), nil
	}
	return h.asks.list(c.root), c.err
}

// refuseYes heeds the settings of other programs that forbid approving everything in advance.
func refuseYes(cfg *config.Config, yes bool) error {
	if at := cfg.Others.NoYes; yes && at != nil {
		return api.Usage(at.Errorf("run without --yes, and allow what the work needs by rules", "this setting forbids approving everything in advance"))
	}
	return nil
}
