package agent

import (
	"cmp"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
)

// Category routes a kind of delegated work to a model, and adds to its prompt.
type Category struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Prompt      string `json:"prompt,omitempty"`
	api.Tuning

	denies config.Rules
}

// Category returns a category by name, or an [*UnavailableError].
func (r *Roster) Category(name string) (*Category, error) { return r.categories().get(name) }

// Categories returns every category, sorted by name.
func (r *Roster) Categories() []*Category { return r.categories().all() }

// ForCategory returns the agent that does a category's work, tuned for it.
func (r *Roster) ForCategory(name string) (*Agent, error) {
	c, err := r.Category(name)
	if err != nil {
		return nil, err
	}
	worker, err := r.Agent(r.worker())
	if err != nil {
		return nil, err
	}
	a := *worker
	a.Tuning, a.Prompt = c.Over(a.Tuning), paragraphs(a.Prompt, c.Prompt)
	a.Rules.Own = slices.Concat(a.Rules.Own, c.denies)
	return &a, nil
}

// worker names the agent that runs categories.
func (r *Roster) worker() string {
	if r.agents().items[junior] != nil {
		return junior
	}
	return General
}

func (r *Roster) loadCategories() *shelf[*Category] {
	s := newShelf[*Category]("category")
	for name, text := range builtins("categories") {
		s.items[name] = &Category{Name: name, Description: field(text, "description"), Prompt: body(text)}
	}
	for name, def := range r.cfg.Categories {
		if def.Disable {
			s.remove(name, errDisabled)
			continue
		}
		base := cmp.Or(s.items[name], &Category{})
		s.items[name] = &Category{
			Name: name, Description: cmp.Or(def.Description, base.Description), Prompt: paragraphs(base.Prompt, def.PromptAppend),
			Tuning: api.Tuning{
				Model: modelRef(def.Model, def.Variant), Fallbacks: def.FallbackModels.List(),
				Temperature: def.Temperature, TopP: def.TopP, MaxTokens: def.MaxTokens, Options: def.Options,
			},
			denies: slices.DeleteFunc(slices.Clone(config.Rules(def.Tools)), func(rule config.Rule) bool { return rule.Action != config.Deny }),
		}
	}
	return s
}
