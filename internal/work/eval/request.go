package eval

import (
	"context"
	"errors"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
)

// Measure has agents redo the project's commits. It checks the agent and the models before it runs anything.
func Measure(ctx context.Context, rt *session.Runtime, request api.Eval, progress func(string)) (*Report, error) {
	o := Options{Eval: request, Progress: progress}
	if !rt.Config.Paths.Git {
		return nil, api.Usagef("eval takes its tasks from git's history; run it in a clone")
	}
	a, err := rt.Roster.Default()
	if o.Agent != "" {
		a, err = rt.Roster.Agent(o.Agent)
	}
	if err != nil {
		return nil, api.Usage(err)
	}
	if len(o.Models)+len(o.Commands) == 0 {
		o.Models = []string{""}
	}
	add := func(c Contender) {
		if !slices.ContainsFunc(o.Contenders, func(other Contender) bool { return other.Name == c.Name }) {
			o.Contenders = append(o.Contenders, c)
		}
	}
	for _, name := range o.Models {
		choice, err := rt.ChooseModel(ctx, chat.ParseModel(name), a)
		if err != nil {
			return nil, api.Usage(err)
		}
		model := chat.ModelRef{Provider: choice.Ref.Provider, Model: choice.Ref.Model}.String()
		c := Contender{Name: model, Args: append([]string{"--model=" + model, "--agent=" + a.Name}, o.Flags...)}
		if variant := choice.Ref.Variant; variant != "" {
			c.Name, c.Args = model+"#"+variant, append(c.Args, "--variant="+variant)
		}
		add(c)
	}
	for _, line := range o.Commands {
		add(Contender{Name: line})
	}
	w, err := rt.View("")
	if err != nil {
		return nil, err
	}
	report, err := Run(ctx, w, rt.Undo.Tree(), o)
	switch {
	case errors.As(err, new(*NoTasksError)), errors.As(err, new(*SetupError)):
		err = api.Usage(err)
	case errors.Is(err, ErrBudget):
		err = &session.Halted{Reason: err.Error()}
	}
	return report, err
}
