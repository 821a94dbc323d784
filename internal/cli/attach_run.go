package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/proof/receipt"
	"github.com/reeve/reeve/internal/server"
	"github.com/reeve/reeve/internal/server/client"
	"github.com/reeve/reeve/internal/tui/link"
)

// lastEvents is how long a finished job waits for the end of its events, which a dropped connection may have lost.
const lastEvents = 5 * time.Second

// remoteJob is a headless job that a server runs.
type remoteJob struct {
	server.Job
	remote *client.Client
	out    *headless
	yes    bool
	family map[string]bool // the server's other sessions are not this job's business
}

// attachedJob is [app.job] on a server.
func (a *app) attachedJob(c *cobra.Command, f *jobFlags, where *attachFlags) error {
	remote, err := a.connect(c, where)
	if err := cmp.Or(err, f.settle()); err != nil {
		return err
	}
	ctx := c.Context()
	j := &remoteJob{Job: server.Job{ID: chat.NewID("job"), Prompt: f.prompt}, remote: remote, out: a.newHeadless(f), yes: f.options.Yes}
	top, err := j.session(ctx, f)
	if err != nil {
		return j.out.finish(engine.Reply{}, err)
	}
	defer func() { _, _ = link.Leave.Do(ctx, remote, top.ID) }() // otherwise the server lets go of it in its own time
	j.Prompt.Session, j.Prompt.Agent, j.Prompt.Model = top.ID, f.agent, f.modelRef()
	j.out.encoder.Session, j.out.progress.top, j.family = top, top.ID, map[string]bool{top.ID: true}
	feed, err := remote.Subscribe(ctx)
	if err != nil {
		return j.out.finish(engine.Reply{}, err)
	}
	defer feed.Close()
	followed := make(chan error)
	go func() { followed <- j.follow(ctx, feed) }()
	reply, err := remote.Run(a.interruptible(ctx), j.Job)
	defer time.AfterFunc(lastEvents, feed.Close).Stop()
	vouched := func(*receipt.Receipt) error { return nil } // by the server, which made it
	err = j.out.finish(reply, deliver(vouched, j.Prompt.Proof, reply.Receipt, errors.Join(err, <-followed)))
	if code := exitCode(err); code > exitUnproven {
		err = fmt.Errorf("%w\nTo carry on: reeve run --attach %s -s %s 'go on'", err, remote.Address(), top.ID)
	}
	return err
}

func (j *remoteJob) session(ctx context.Context, f *jobFlags) (top chat.Session, err error) {
	if top.ID, err = f.resumeOn(ctx, j.remote); err == nil && top.ID == "" {
		var created struct{ ID string }
		err = j.remote.Do(ctx, http.MethodPost, "/session", map[string]string{"title": f.title}, &created)
		top.ID = created.ID
	}
	if err == nil {
		err = j.remote.Do(ctx, http.MethodGet, "/reeve/session/"+url.PathEscape(top.ID), nil, &top)
	}
	return top, err
}

// follow prints the job's events until its last.
func (j *remoteJob) follow(ctx context.Context, feed link.Feed) error {
	for {
		events, err := feed.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, e := range events {
			if ended, _ := server.EndedEvent.Of(e); ended.ID == j.ID {
				return nil
			}
			j.handle(ctx, e)
		}
		_ = j.out.stdout.Flush() // finish reports a failure, which is kept
		j.out.progress.flush()
	}
}

// handle prints an event. Asks are answered as in any headless job: nobody is there.
func (j *remoteJob) handle(ctx context.Context, e chat.Event) {
	if s, ok := chat.SessionEvent.Of(e); ok && j.family[s.ParentID] {
		j.family[s.ID] = true
	}
	if !j.family[e.Session] || e.Kind == string(chat.DeltaEvent) || e.Kind == string(chat.OutputEvent) {
		return
	}
	if ask, ok := chat.AskEvent.Of(e); ok {
		answer := chat.Answer{Reply: chat.Reject, Message: "Nobody is here to answer; go on without it, and say so in your answer."}
		if j.yes && ask.Approval != nil && !ask.Approval.Insist {
			answer = chat.Answer{Reply: chat.Once}
		}
		_ = j.remote.Do(ctx, http.MethodPost, "/reeve/ask/"+url.PathEscape(ask.ID), answer, nil) // another client may have been quicker
	}
	j.out.print(e)
}
