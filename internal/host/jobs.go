package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/work/dispatch"
)

// start queues a job.
func (p *project) start(job api.Job) (id string, err error) { return p.queue(job, "") }

// queue queues a job. One that is resumed comes with its file, which the caller has claimed.
func (p *project) queue(job api.Job, resumed keptFile) (id string, err error) {
	if !slices.Contains([]api.Policy{"", api.WaitForAnswer, api.RefuseAsks, api.ApproveAsks}, job.Asks) {
		return "", api.Usagef("asks is %q, not wait, refuse or approve", job.Asks)
	}
	job.Yes = job.Yes || p.conn.place.Yes
	if err := refuseYes(p.Config, job.Yes || job.Asks == api.ApproveAsks); err != nil {
		return "", err
	}
	if err := cmp.Or(job.Prompt.Validate(), checkID(job.Prompt.Extras.MessageID, "msg", "messageID")); err != nil {
		return "", err
	}
	session := job.Prompt.Session
	if job.Create {
		err = p.ensure(session)
	} else {
		_, err = p.Session(session)
	}
	if err != nil {
		return "", err
	}
	job.ID = cmp.Or(job.ID, chat.NewID("job"))
	t, err := p.host.join(p, session, job.ID)
	if err != nil {
		return "", err
	}
	t.kept, t.resumed = resumed, resumed != ""
	if err := p.host.keep(t, job); err != nil {
		p.host.leave(t)
		return "", fmt.Errorf("cannot store the job: %w", err)
	}
	if p.conn.place.Audience == api.Terminal && job.Create {
		p.show(session, true)
	}
	if t.behind {
		p.host.publish(p, session, api.JobEvent.New(api.JobState{ID: job.ID, State: api.Queued}))
	}
	go p.run(t, job)
	return job.ID, nil
}

// run waits for a job's turn, does it, and says how it ended before the next can begin.
func (p *project) run(t *turn, job api.Job) {
	h, outcome := p.host, &t.outcome
	defer h.leave(t)
	err := h.await(t)
	if err == nil {
		outcome.Began = time.Now().UnixMilli()
		h.publish(p, t.session, api.JobEvent.New(api.JobState{ID: job.ID, State: api.Started}))
		h.markBegun(t, job)
		outcome.Reply, err = p.work(t.ctx, job)
		err = errors.Join(err, p.deliver(outcome.Reply.Receipt, job.Prompt.Proof.Receipt, p.conn.place.Visit != "" || t.resumed))
	}
	outcome.Ending, outcome.Require, outcome.Ended = endingOf(err), job.Prompt.Proof.Require, time.Now().UnixMilli()
	if outcome.Began != 0 {
		p.settle(t)
	}
	h.unkeep(t, job, err)
	h.publish(p, t.session, api.JobEvent.New(api.JobState{ID: job.ID, State: api.Ended, Ending: outcome.Ending}))
}

func (p *project) work(ctx context.Context, job api.Job) (reply api.Reply, err error) {
	prompt := job.Prompt
	untitled, err := p.prepareTitle(job)
	if err != nil {
		return reply, err
	}
	ctx = context.WithValue(ctx, policyKey{}, job.Asks)
	if job.Yes {
		ctx = gate.WithYes(ctx)
	}
	switch job.Kind {
	case api.PromptJob:
		reply, err = p.prompt(ctx, prompt)
	case api.ShellJob:
		reply, err = p.Intake.Shell(ctx, prompt)
	case api.VerifyJob:
		reply.Receipt, err = p.Prover.Verify(ctx, prompt.Session)
	case api.CompactJob:
		err = p.Drive(ctx, prompt.Session, func(ctx context.Context, s *session.Session) error { return s.Compact(ctx, prompt.Model) })
		if errors.Is(err, session.ErrCannotShrink) {
			err = cannotShrink{err}
		}
	case api.PatchJob:
		err = p.Plans.ApplyPatch(ctx, prompt.Session, prompt.Text)
	default:
		err = api.Usagef("there is no kind of job named %q", job.Kind)
	}
	if err == nil && untitled {
		p.retitle(prompt)
	}
	return reply, err
}

func (p *project) prompt(ctx context.Context, prompt api.Prompt) (api.Reply, error) {
	fleet := p.host.Fleet
	if fleet == nil {
		return p.Run(ctx, prompt)
	}
	return p.Plans.Run(ctx, prompt, func(h *dispatch.Host, ctx context.Context, run *plan.Run) error {
		return fleet(ctx, PlanJob{Host: h, Run: run, Prompt: prompt, Yes: gate.Yes(ctx)})
	})
}

// deliver vouches for a receipt that will be saved at path. With save it also saves it, for a client that may be gone.
func (p *project) deliver(r *receipt.Receipt, path string, save bool) error {
	if r == nil || path == "" {
		return nil
	}
	err := p.Store.Vouch(r.Digest())
	if err == nil && save {
		err = r.Write(path)
	}
	if err != nil {
		return fmt.Errorf("cannot write the receipt, which `reeve receipt` still prints: %w", err)
	}
	return nil
}

// settle frees a session for other processes, if nobody is there to carry on with
// it. A shared host first logs the job's outcome, for those who ask later.
func (p *project) settle(t *turn) {
	h, outcome := p.host, t.outcome
	outcome.Reply.Text, outcome.Reply.Receipt = "", nil
	if h.Shared && (p.holds(t.session) || t.behind) { // one that waited may have failed at once, with its client gone
		h.report(p.Record(t.session, api.OutcomeEvent.New(outcome)))
	}
	h.mu.Lock()
	l := h.lanes[t.session]
	attended := h.watchers[p.conn.key] > 0 && p.conn.place.Audience.Answers()
	free := len(l.queue) == 1 && (l.left || h.Background && !attended)
	l.left = l.left && !free
	h.mu.Unlock()
	if free {
		h.report(p.Release(t.session))
	}
}

// findJob returns a job that waits, runs or has just ended. With no id, it is the session's last.
func (h *Host) findJob(ref api.JobRef) *turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l := h.lanes[ref.Session]; l != nil {
		for _, t := range slices.Backward(slices.Concat(l.ended, l.queue)) {
			if t.job != "" && (ref.ID == "" || t.job == ref.ID) {
				return t
			}
		}
	}
	return nil
}

func noJob(ref api.JobRef) error {
	return api.Errorf(api.NotFound, "this session has no job %q that runs or waits", ref.ID)
}

func (h *Host) wait(ctx context.Context, _ *conn, ref api.JobRef) (api.Outcome, error) {
	t := h.findJob(ref)
	if t == nil {
		return api.Outcome{}, noJob(ref)
	}
	select {
	case <-t.done:
		return t.outcome, nil
	case <-ctx.Done():
		return api.Outcome{}, context.Cause(ctx)
	}
}

func (h *Host) cancel(_ context.Context, _ *conn, ref api.JobRef) (api.None, error) {
	turns := h.turns(func(t *turn) bool { return t.session == ref.Session && t.job != "" && t.job == ref.ID })
	if len(turns) == 0 {
		return api.None{}, noJob(ref)
	}
	for _, t := range turns {
		t.cancel()
	}
	return api.None{}, nil
}

// interrupt stops a session's jobs, and the session itself if it is another's task.
func (h *Host) interrupt(session string) {
	h.stop(func(t *turn) bool { return t.session == session && t.job != "" })
	for _, p := range h.opened() {
		_ = p.Crew.CancelTask(session) // most sessions are no task
	}
}
