package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	maxTarget = 500 // bytes of a target in a refusal or the audit log
	// maxAudited bounds the entries for one question, which could otherwise push all others out of the log.
	maxAudited = 100
)

// Judge returns the verdict on a request, without asking or auditing.
func (r *Rights) Judge(req policy.Request) policy.Decision { return policy.Strictest(r.judge(req)) }

func (r *Rights) judge(req policy.Request) []policy.Decision {
	parts := r.scope.Judge(req)
	if req.Key == policy.Read {
		parts = append(parts, r.judgeLinks(req.Target)...)
	}
	approvals := sync.OnceValue(r.approvals)
	for i, d := range parts {
		if d.Action != config.Ask {
			continue
		}
		if covered(d, approvals()) {
			parts[i].Action, parts[i].Why = config.Allow, "you answered \"always\" to "+d.Reason()
			parts[i].Rule = config.Rule{}
		}
	}
	return parts
}

func covered(d policy.Decision, approvals []api.Approval) bool {
	return slices.ContainsFunc(approvals, func(a api.Approval) bool { return d.CoveredBy(a.Key, a.Pattern) })
}

// approvals returns the user's answers that last, for good or for this session.
func (r *Rights) approvals() []api.Approval {
	list, _ := r.gate.Approvals.List() // unreadable approvals approve nothing
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return append(list, r.family.approvals...)
}

func (r *Rights) approveForSession(approvals ...api.Approval) {
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	r.family.approvals = distinct(append(r.family.approvals, approvals...))
}

// denial words a deny for the model.
func denial(d policy.Decision) error {
	return fmt.Errorf("%s %s is denied: %s. %s", d.Key, text.Line(d.Target, maxTarget), d.Reason(),
		cmp.Or(d.Instead, "Do not try another way around this; go on without it, or tell the user"))
}

// Check returns nil if every request may go ahead, after asking the user at
// most once. The error's text is for the model.
func (r *Rights) Check(ctx context.Context, callID string, reqs ...policy.Request) error {
	var asks []policy.Decision
	var asking []policy.Request
	opens := map[string][]string{}
	r.gate.readPrinted()
	for _, req := range reqs {
		if req.Key == policy.Edit {
			r.gate.repos.recheck()
		}
		before := len(asks)
		for _, d := range r.judge(req) {
			if d.Action == config.Deny {
				r.refuse(req.Tool, d, "", nil)
				return denial(d)
			}
			if d.Action == config.Ask {
				asks = append(asks, d)
			}
			if d.Opens != "" && req.Key == policy.Bash {
				opens[req.Target] = append(opens[req.Target], d.Opens)
			}
		}
		if len(asks) > before {
			asking = append(asking, req)
		}
	}
	if len(asks) > 0 {
		if err := r.ask(ctx, callID, asking, distinct(asks)); err != nil {
			return err
		}
	}
	for command, paths := range opens {
		r.opened.Store(command, paths)
	}
	for _, req := range reqs {
		if req.Key == policy.Read {
			r.disclose(append(r.secretNames(req.Target, time.Now()), req.Target))
		}
	}
	r.noteAllowed(reqs)
	return nil
}

func (r *Rights) ask(ctx context.Context, callID string, reqs []policy.Request, asks []policy.Decision) error {
	g, tool, worst := r.gate, reqs[0].Tool, policy.Strictest(asks)
	question := sync.OnceValue(func() chat.Ask {
		return chat.Ask{Session: r.session, Agent: r.scope.Agent(), CallID: callID, Approval: approval(reqs, asks)}
	})
	if g.Veto != nil {
		if err := g.Veto(ctx, question); err != nil {
			r.refuse(tool, worst, "plugin", nil)
			return err
		}
	}
	answer, result := chat.Answer{Reply: chat.Reject}, "nobody to ask"
	switch {
	case Yes(ctx) && !worst.Insist:
		answer.Reply, result = chat.Once, "--yes"
	case g.Ask != nil:
		answer = g.Ask(ctx, question())
		if result = string(answer.Reply); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if !answer.Reply.Allows() {
		r.refuse(tool, worst, result, nil)
		what := worst.Key + " " + text.Line(worst.Target, maxTarget)
		if g.Ask == nil {
			return fmt.Errorf("%s needs approval (%s) and nobody is here to give it; go on without it, and say so in your answer", what, worst.Reason())
		}
		return fmt.Errorf("the user refused %s; do not try it again. %s", what, answer.Message)
	}
	var always []api.Approval
	for i, d := range asks {
		if i < maxAudited {
			r.audit(tool, d, "allowed", result, nil)
		}
		if answer.Reply != chat.Once && d.Always != "" {
			always = append(always, api.Approval{Key: d.ApprovalKey(), Pattern: d.Always})
		}
	}
	if always == nil || answer.Reply == chat.ForSession {
		r.approveForSession(always...)
		return nil
	}
	if err := g.Approvals.add(always); err != nil {
		return fmt.Errorf("cannot save the approval: %w", err)
	}
	return nil
}

// approval words one question for all of a call's asks.
func approval(reqs []policy.Request, asks []policy.Decision) *chat.Approval {
	a := &chat.Approval{Tool: reqs[0].Tool, Key: policy.Strictest(asks).Key, Insist: policy.Strictest(asks).Insist}
	var rules, previews []string
	for _, req := range reqs {
		if req.Key == policy.Bash {
			a.Targets = append(a.Targets, req.Target)
		}
		if req.Preview != nil {
			previews = append(previews, req.Preview())
		}
	}
	for _, d := range asks {
		if d.Key != policy.Bash {
			a.Targets = append(a.Targets, d.Target)
		}
		if d.Always != "" && d.ApprovalKey() != a.Key {
			d.Always = d.ApprovalKey() + " " + d.Always
		}
		a.Always, rules = append(a.Always, d.Always), append(rules, d.Reason())
	}
	a.Targets, a.Always = distinct(a.Targets), distinct(a.Always)
	a.Rule, a.Preview = strings.Join(distinct(rules), "; "), strings.Join(distinct(previews), "\n")
	return a
}

// distinct drops repeats and zero values, and keeps the order.
func distinct[T comparable](items []T) []T { return lists.Union(nil, lists.NonZero(items)) }

// refuse records a deny, or an ask with its answer. content is the file, if that was the cause.
func (r *Rights) refuse(tool string, d policy.Decision, answer string, content []byte) {
	entry := r.audit(tool, d, "denied", answer, content)
	if r.gate.Refused != nil {
		r.gate.Refused(r.session, chat.Refusal{Agent: entry.Agent, Tool: entry.Tool, Target: entry.Target, Rule: entry.Rule, Asked: answer != ""})
	}
}
