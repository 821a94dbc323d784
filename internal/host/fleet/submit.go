package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// legEvent is [plan.LegEvent] with the fleet's own fields. A plan that is resumed after
// its result has landed goes on in a new leg, from the working tree as it then is.
const legEvent = chat.Kind[leg](plan.LegEvent)

// leg is one workflow. It is started only once, by the submitter that logged it: another
// start would meet the first one's parcels, and write a different log.
type leg struct {
	plan.Leg
	Site
	Number int    `json:"number"`
	Queue  string `json:"queue"`
	Server server `json:"server"`
}

// server is a Temporal namespace. Its id tells it from another at the same address.
type server struct {
	Address   string `json:"address"`
	Namespace string `json:"namespace"`
	ID        string `json:"id"`
}

// seenEvent counts the entries of a leg's log that the session has mirrored.
const seenEvent chat.Kind[seen] = "fleet.seen"

type seen struct {
	Job     string `json:"job"`
	Entries int    `json:"entries"`
}

// windDown bounds the wait for a workflow that has been told to stop.
const windDown = 2 * lostAfter

// submitter runs one plan on the fleet.
type submitter struct {
	host.PlanJob
	client        client.Client
	server        server
	serverLost    bool
	remote, queue string
	rollover      int

	courier *courier
	leg     leg
	seen    seen
	spent   Spend // by the legs so far
	again   bool  // the latest leg's result conflicts with the working tree
	reruns  int
}

func (s *submitter) run(ctx context.Context) error {
	log := s.Host.Scope().Log
	for _, l := range legEvent.All(log) {
		if l.Run == s.Run.ID {
			s.leg = l
		}
	}
	s.seen, _ = seenEvent.Last(log)
	if s.Run.Away {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
	}
	for ; ; s.reruns++ {
		if err := s.travel(ctx); err != nil || !s.again || s.reruns == graph.MaxReruns {
			return err
		}
	}
}

// catchUp lands a leg that stopped while nobody followed it, which is not where a resumed plan ends.
func (s *submitter) catchUp(ctx context.Context) error {
	if was := s.leg.Server; was.ID != s.server.ID && !s.serverLost {
		// This server would say that the workflow is gone, and its parcels would be swept from under it.
		return api.Usagef("the plan is on the Temporal server that was at %s, in the namespace %s, and this is another; nothing was changed. "+
			"Name that one with --address and --namespace or, if it is gone for good, add --server-lost", was.Address, was.Namespace)
	}
	end, _, _ := look(ctx, s.client, s.leg.ID, 0) // follow reports a fleet that does not answer
	if end.err() == nil {
		return nil
	}
	if err := s.travel(ctx); s.Run.Away || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	s.note("", "goes on from where it stopped ("+end.err().Error()+")")
	return s.Host.Reconsider(ctx, s.Run)
}

// nextLeg names a new leg, on the last one's remote and queue unless others are given.
func (s *submitter) nextLeg() error {
	remote, number := cmp.Or(s.remote, s.leg.Remote), s.leg.Number+1
	if remote == "" {
		return api.Usagef("this plan has not been on a fleet yet, so name the git remote with --remote")
	}
	s.leg = leg{
		Leg: plan.Leg{Run: s.Run.ID}, Site: Site{ID: fmt.Sprint(s.Run.ID, "-", number), Remote: remote},
		Number: number, Queue: cmp.Or(s.queue, s.leg.Queue, UsualQueue), Server: s.server,
	}
	return nil
}

// travel rejoins the leg that is away or starts a new one, follows it to its end, and lands its result.
func (s *submitter) travel(ctx context.Context) (err error) {
	begin := s.rejoin
	if !s.Run.Away {
		if begin, err = s.start, s.nextLeg(); err != nil {
			return err
		}
	}
	if s.courier, err = newCourier(ctx, s.Host.Repo, s.leg.Remote, s.leg.ID); err != nil {
		return err
	}
	defer s.courier.close()
	if s.seen.Job != s.leg.ID {
		s.seen = seen{Job: s.leg.ID}
	}
	if err := begin(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	s.note("", "on the fleet as "+s.leg.ID)
	end, err := s.follow(ctx)
	stopped := context.Cause(ctx)
	if stopped != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), windDown)
		defer cancel()
		if err = s.client.CancelWorkflow(ctx, s.leg.ID, ""); err == nil || errors.As(err, new(*serviceerror.NotFound)) {
			end, err = s.follow(ctx)
		}
	}
	if err == nil {
		err = s.land(context.WithoutCancel(ctx), end)
	}
	return errors.Join(cmp.Or(stopped, end.err()), err)
}

func (p Progress) err() error {
	switch {
	case p.Halted != "":
		return &session.Halted{Reason: p.Halted}
	case p.Lost:
		return &session.Halted{Reason: "Temporal no longer has the plan's workflow, or it was terminated"}
	case p.Cancelled:
		return &session.Halted{Reason: "the plan was cancelled"}
	}
	return nil
}

func (s *submitter) rejoin(ctx context.Context) error {
	// With the first parcel at hand, git fetches only what the later ones add.
	_ = s.courier.open(ctx, s.leg.Spec, new(specNote))
	if !s.Yes {
		return nil
	}
	if err := s.client.SignalWorkflow(ctx, s.leg.ID, "", answerSignal, answer{Yes: true}); !errors.As(err, new(*serviceerror.NotFound)) {
		return err
	}
	return nil
}

// start sends off the parcels of a new leg, and starts its workflow.
func (s *submitter) start(ctx context.Context) (err error) {
	r, w := s.Run, s.Host.Scope().Workspace
	if s.leg.From = r.Head; !r.Plan.NoMerge {
		if s.leg.From, err = s.Host.Snapshot(ctx); err != nil {
			return err
		}
	}
	dir, _ := filepath.Rel(w.Root(), w.Dir())
	spec := specNote{headNote{s.leg.From}, specVersion, r.Plan, dir, s.Prompt.Model, w.Config().Worktree.Setup}
	if err := errors.Join(s.Host.Repo.Pin(r.ID, s.leg.From), s.courier.sweep(ctx)); err != nil { // a dead submitter may have sent some
		return err
	}
	if s.leg.Spec, _, err = s.courier.send(ctx, "spec", "", spec, s.leg.From); err != nil {
		return fmt.Errorf("cannot push to the remote: %w", err)
	}
	job, err := s.job(ctx)
	if err == nil {
		err = s.logLeg()
	}
	if err != nil {
		return err
	}
	// An interrupt waits for the answer, since a workflow that did start has to be cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ReachWithin)
	defer cancel()
	if _, err := s.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: s.leg.ID, TaskQueue: s.leg.Queue}, workflowName, job); err != nil {
		return fmt.Errorf("cannot start the workflow: %w", err)
	}
	return nil
}

func (s *submitter) logLeg() error {
	s.Run.Travel(s.leg.Leg)
	return s.Host.Log(legEvent.New(s.leg))
}

// job returns the workflow's input, and sends the outcomes that earlier legs came to.
func (s *submitter) job(ctx context.Context) (*Workflow, error) {
	r := s.Run
	g, err := dispatch.GraphOf(r.Plan)
	if err != nil {
		return nil, err
	}
	job := &Workflow{
		Site: s.leg.Site, State: graph.NewState(g, r.Plan.Concurrency), Start: new(dispatch.StartEvent(r)), Head: s.leg.Spec, Rollover: s.rollover,
		Results: map[string]string{}, Gated: map[string]bool{}, Awaiting: map[string]int{},
		Budget: Spend{Turns: s.Prompt.Limits.Turns, Cost: s.Prompt.Limits.Cost},
	}
	if s.reruns > 0 {
		job.Spent = s.spent
	}
	for i, step := range r.Plan.Steps {
		if s.reruns > 0 && r.Steps[i].Status == plan.Failed {
			job.Start.Failed = append(job.Start.Failed, step.ID)
		}
		if step.Approve && !s.Yes {
			job.Gated[step.ID] = true
		}
		if err == nil && (slices.Contains(job.Start.Passed, step.ID) || slices.Contains(job.Start.Checked, step.ID)) {
			result := resultNote{step.ID, *r.Steps[i].Outcome}
			job.Results[step.ID], _, err = s.courier.send(ctx, order{Index: i}.ref("work"), s.leg.Spec, result, result.trees()...)
		}
	}
	return job, err
}

// land puts the leg's merged steps in the working tree, all at once, and clears the remote.
// After a crash it is harmless to do again.
func (s *submitter) land(ctx context.Context, end Progress) (err error) {
	var unswept error
	if s.spent = end.Spent; end.err() != nil {
		unswept = s.salvage(ctx)
	}
	if !s.Run.Plan.NoMerge {
		s.again, err = s.Host.LandLeg(ctx, s.Run, s.leg.From)
	}
	if err != nil {
		patch, failure := s.Host.Keep("", s.leg.From, &plan.Attempt{Tree: s.Run.Head, Reason: "the fleet's result could not be merged"})
		return errors.Join(fmt.Errorf("the fleet's result could not be merged, and is kept as patch %s: %w; mend that and resume", patch, err), failure)
	}
	if unswept == nil {
		unswept = s.courier.sweep(ctx)
	}
	if unswept != nil {
		s.Host.Scope().Publish(chat.NoticeEvent.New(fmt.Sprintf("refs below %s are left on the remote: %v", s.courier.prefix, unswept)))
	}
	s.leg.Ended = true
	return s.logLeg()
}

func (s *submitter) note(step, text string) {
	s.Host.Scope().Publish(plan.NoteEvent.New(plan.Note{Run: s.Run.ID, Step: step, Text: text}))
}
