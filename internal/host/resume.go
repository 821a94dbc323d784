package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
)

// resume queues a session's cut-off jobs again. None gets more rights, or more of its limits, than it had.
func (h *Host) resume(ctx context.Context, c *conn, id string) (api.None, error) {
	if c.pinned != nil {
		return api.None{}, api.Usagef("only the user can resume a session's jobs")
	}
	if err := h.drivenElsewhere(id); err != nil {
		return api.None{}, err
	}
	claimed, err := h.claimCutOff(id)
	if claimed == nil && err == nil {
		err = api.Errorf(api.NothingToDo, "session %s has no job that was cut off", id)
	}
	for _, k := range claimed {
		if err == nil {
			k.Place.Visit = c.place.Visit // so that the caller's own project is used, if its terms are the same
			err = h.requeue(ctx, k)
		}
		if err != nil {
			h.store.Unclaim(k.file.number())
		}
	}
	return api.None{}, err
}

// claimCutOff claims all of a session's jobs that can go on, so that the first to begin does not overtake the rest.
func (h *Host) claimCutOff(id string) (claimed []keptJob, err error) {
	err = h.eachCutOff(id, func(k keptJob) error {
		if !k.repeatable() {
			return nil
		}
		if err := h.store.Claim(k.file.number()); err != nil {
			return err
		}
		if claimed = append(claimed, k); k.logged {
			return nil
		}
		// With its time, the prompt of a job before it would pass for its own.
		return k.file.add(keptJob{progress: progress{Overtaken: k.Overtaken}}, false)
	})
	return claimed, err
}

func (h *Host) requeue(ctx context.Context, k keptJob) error {
	p, err := h.use(h.Connect(*k.Place).(*conn))
	if err != nil {
		return err
	}
	defer h.done(p)
	job := *k.Job
	if k.logged && job.Kind == api.PromptJob {
		job.Prompt = p.sequel(job.Prompt)
		if job.Prompt.Limits.Used, err = h.usedBy(k); err != nil {
			return err
		}
	}
	if err := p.canResume(ctx, job, k.Variables); err != nil {
		return api.Usagef("%w\nThe job is still kept: resume it from a shell like the one that gave it, or drop it with `reeve stop %s`", err, job.Prompt.Session)
	}
	job.ID, job.Create, job.Title = "", false, ""
	_, err = p.queue(job, k.file)
	return err
}

// canResume returns an error if this host's environment would give a job other rules than it had, or no model.
func (p *project) canResume(ctx context.Context, job api.Job, then map[string]string) error {
	now := p.variables()
	for _, name := range config.Variables {
		if now[name] != then[name] {
			return fmt.Errorf("$%s is not what it was when the job was given, so the job could get other rights", name)
		}
	}
	prompt := job.Prompt
	if job.Kind != api.PromptJob || prompt.Command != "" || prompt.Plan != (api.PlanRequest{}) { // these may choose their own model, or need none
		return nil
	}
	chosen, err := p.resolve(ctx, api.Choice{Session: prompt.Session, Agent: prompt.Agent, Model: prompt.Model})
	if chosen.Problem != "" {
		return errors.New(chosen.Problem)
	}
	return err
}

// variables returns a digest of each of [config.Variables] that is set. The values may hold keys.
func (p *project) variables() map[string]string {
	digests := map[string]string{}
	for _, name := range config.Variables {
		if value := p.Config.Env(name); value != "" {
			digests[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
		}
	}
	return digests
}

// usedBy returns how much of its limits a cut-off job has taken, as far as the log knows.
func (h *Host) usedBy(k keptJob) (api.Used, error) {
	limits := k.Job.Prompt.Limits
	used, last := limits.Used, k.Began // it may have been cut off before
	family, err := h.store.Family(k.Job.Prompt.Session)
	for _, member := range family {
		err = errors.Join(err, h.store.Each(member.ID, string(chat.MessageEvent), func(e chat.Event) {
			if last = max(last, e.Time); e.Time < k.Began {
				return
			}
			if m, ok := chat.MessageEvent.Of(e); ok && m.Role == chat.Assistant {
				used.Turns++
			}
		}))
	}
	if limits.Cost > 0 {
		used.Cost += max(0, costOf(family)-k.CostBefore)
	}
	used.Time += time.Duration(last-k.Began) * time.Millisecond
	return used, err
}

func costOf(sessions []chat.Session) (cost float64) {
	for _, s := range sessions {
		cost += s.Cost
	}
	return cost
}

// sequel returns the prompt that carries on with one that is in the log, on the same terms.
func (p *project) sequel(first api.Prompt) api.Prompt {
	next := first
	next.Extras.MessageID = ""
	switch {
	case first.Plan != api.PlanRequest{}:
		if run, err := p.Plans.Find(first.Session); err == nil && run.End == nil { // or else it had not got as far as a run
			next.Plan = api.PlanRequest{Resume: run.ID, NoMerge: first.Plan.NoMerge}
		}
	case first.Command == "": // a command is given again, since it may choose the agent and its rights
		next = api.Prompt{
			Session: first.Session, Text: "Carry on.", Limits: first.Limits, Proof: first.Proof, AskBeforeEdits: first.AskBeforeEdits,
			Schema: first.Schema, Extras: api.Extras{System: first.Extras.System, Tools: first.Extras.Tools, Retries: first.Extras.Retries},
		}
	}
	return next
}
