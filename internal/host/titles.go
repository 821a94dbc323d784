package host

import (
	"cmp"
	"context"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// prepareTitle gives a session the title that a job names. It reports whether a
// model should name the session afterwards, which is only worth a request if somebody is watching.
func (p *project) prepareTitle(job api.Job) (untitled bool, err error) {
	info, err := p.Session(job.Prompt.Session)
	if err != nil {
		return false, err
	}
	prompted := job.Kind == api.PromptJob
	// A command that came before the first prompt makes a poor title.
	poor := strings.HasPrefix(info.Title, "!") || info.Title == "/verify"
	if job.Title != "" || prompted && poor {
		info.Title = job.Title
		err = p.EditSession(info.ID, func(s *chat.Session) { s.Title = job.Title })
	}
	watched := p.conn.place.Audience.Answers() && cmp.Or(job.Asks, api.WaitForAnswer) == api.WaitForAnswer
	return prompted && watched && info.Title == "" && job.Prompt.Plan == (api.PlanRequest{}), err
}

// retitle has a model name the session, without holding up its next job.
func (p *project) retitle(prompt api.Prompt) {
	h := p.host
	h.mu.Lock()
	defer h.mu.Unlock()
	p.users++
	h.workers.Go(func() {
		defer h.done(p)
		_ = p.askForTitle(h.life, prompt.Session, prompt.Command+" "+prompt.Text) // the start of the prompt will do
	})
}

// askForTitle has the small model, or else the session's, replace a title that is
// only the clipped start of the first prompt. Any other title stays.
func (p *project) askForTitle(ctx context.Context, id, prompt string) error {
	info, err := p.Session(id)
	if off := p.Config.Agent["title"].Disable; err != nil || !strings.HasSuffix(info.Title, "…") || off != nil && *off {
		return err
	}
	title, reply, err := p.Title(ctx, id, p.smallModel(ctx, info.Model), prompt)
	if err != nil {
		return err
	}
	return p.EditSession(id, func(s *chat.Session) {
		s.Usage, s.Cost = s.Usage.Add(reply.Usage), s.Cost+reply.Cost
		if s.Title == info.Title {
			s.Title = cmp.Or(title, s.Title)
		}
	})
}

// smallModel returns the model for small jobs beside a session's: the user's choice, a plugin's, or the same one.
func (p *project) smallModel(ctx context.Context, usual chat.ModelRef) chat.ModelRef {
	small := p.Config.SmallModel.Ref()
	if small.Model == "" && p.Plugins != nil {
		small = p.Plugins.SmallModel(ctx, usual.Provider)
	}
	return cmp.Or(small, usual)
}
