package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
)

// lastEvents is how long a finished job waits for the end of its events, which a dropped connection may have lost.
const lastEvents = 5 * time.Second

// job does a job in a host of this process, and prints what happens.
func (a *app) job(ctx context.Context, f *jobFlags, elsewhere host.PlanRunner) error {
	if err := f.settle(); err != nil {
		return err
	}
	if err := a.enterWorktree(ctx, &f.sessionFlags); err != nil {
		return a.newHeadless(f).finish(api.Reply{}, err)
	}
	defer a.offerToFinish(f.worktree)
	out, o := a.newHeadless(f), f.hostOptions(elsewhere)
	o.Warn, f.place.Audience = a.Warn, api.Nobody
	conn, err := a.Open(f.place, o)
	if err != nil {
		return out.finish(api.Reply{}, err)
	}
	ctx = a.Interruptible(kit.WhileRead(ctx))
	top, err := f.open(ctx, conn)
	if err != nil {
		return out.finish(api.Reply{}, err)
	}
	again := "reeve run" + worktreeFlag(f.worktree) + " -s " + top.ID + " 'go on'"
	if f.prompt.Plan != (api.PlanRequest{}) {
		again = cmp.Or(f.resumeWith, "reeve plan resume") + " " + top.ID
	}
	return out.run(ctx, conn, top, f.job(top), again)
}

// attachedJob is [app.job] on a server.
func (a *app) attachedJob(c *cobra.Command, f *jobFlags, where *attachFlags) error {
	remote, err := a.connect(c, where)
	if err := cmp.Or(err, f.settle()); err != nil {
		return err
	}
	ctx, out := a.Interruptible(c.Context()), a.newHeadless(f)
	top, err := f.open(ctx, remote)
	if err == nil { // a session runs in the folder where it began
		remote, err = where.client(a.App, top.Directory)
	}
	if err != nil {
		return out.finish(api.Reply{}, err)
	}
	job := f.job(top)
	job.Asks = api.RefuseAsks
	if f.place.Yes {
		job.Asks = api.ApproveAsks
	}
	return out.run(ctx, remote, top, job, fmt.Sprintf("reeve run --attach %s -s %s 'go on'", remote.Address(), top.ID))
}

// open returns the session that the flags name, or a new one.
func (f *jobFlags) open(ctx context.Context, conn api.Conn) (chat.Session, error) {
	if f.find != nil {
		if err := f.find(ctx, conn); err != nil {
			return chat.Session{}, err
		}
	}
	top, err := f.resume(ctx, conn)
	if err != nil || top.ID != "" {
		return top, err
	}
	return api.Create.Do(ctx, conn, chat.Session{Title: f.title})
}

// job returns what the flags ask of a session.
func (f *jobFlags) job(top chat.Session) api.Job {
	job := api.Job{ID: chat.NewID("job"), Prompt: f.prompt}
	job.Prompt.Session, job.Prompt.Agent, job.Prompt.Model = top.ID, f.agent, f.modelRef()
	return job
}

// run does a job and prints it. Again is the command that carries on, should it be stopped.
func (h *headless) run(ctx context.Context, conn api.Conn, top chat.Session, job api.Job, again string) error {
	h.encoder.Session, h.progress.top = top, top.ID
	lasting := context.WithoutCancel(ctx)
	feed, err := conn.Subscribe(lasting, h.wants())
	if err != nil {
		return h.finish(api.Reply{}, err)
	}
	defer feed.Close()
	followed := make(chan error)
	go func() { followed <- h.follow(lasting, feed, job.ID) }()

	reply, err := api.Run(ctx, conn, job)
	if api.KindOf(err) == api.Interrupted && ctx.Err() == nil {
		err = errors.New("the job was interrupted by another client")
	}
	defer time.AfterFunc(lastEvents, feed.Close).Stop()
	err = errors.Join(err, <-followed)
	err = h.finish(reply, deliver(job.Prompt.Proof, reply.Receipt, err))

	if code := kit.ExitCode(err); code > kit.ExitUnproven {
		_, _ = api.Release.Do(lasting, conn, top.ID) // otherwise the host lets go of it in its own time
		return fmt.Errorf("%w\nTo carry on: %s", err, again)
	}
	_, _ = api.Leave.Do(lasting, conn, top.ID) // the same
	return err
}
