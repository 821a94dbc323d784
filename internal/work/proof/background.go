package proof

import (
	"context"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/core/job"
)

const inBackground = "The user sent the checks to the background. Finish, and you will be told if one fails; " +
	"a call that may change files stops them until then."

// errand is a run of checks that the user has sent to the background. The job's
// criteria and examiner are the errand's alone until it is recalled.
type errand struct {
	*job.Ticket
	err error // once it is done
}

// attend runs checks and waits for them, unless the user sends them to the background.
func (j *Case) attend(ctx context.Context, checks func(context.Context) error) (ended bool, err error) {
	e, detach := new(errand), j.prover.Detached(j.session.ID)
	e.Ticket = job.New(job.Limits{}).Start(context.WithoutCancel(ctx), job.Spec{
		Run: func(ctx context.Context, _ *job.Ticket) error { return checks(ctx) },
		Ended: func(state api.TaskState, err error) {
			if state == api.TaskFailed {
				e.err = err
			}
			j.session.Wake()
		},
	})
	select {
	case <-detach:
		j.away.Store(e)
		return false, nil
	case <-ctx.Done():
		e.Cancel()
		<-e.Done()
		return true, context.Cause(ctx)
	case <-e.Done():
		return true, e.err
	}
}

// busy reports whether checks are running in the background.
func (j *Case) busy() bool {
	e := j.away.Load()
	return e != nil && !e.State().Final()
}

// recall stops any checks in the background, whose evidence a change would void.
func (j *Case) recall() error {
	e := j.away.Load()
	if e == nil {
		return nil
	}
	e.Cancel()
	<-e.Done()
	j.away.Store(nil)
	return e.err
}
