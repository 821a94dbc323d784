package jobs

import (
	"cmp"
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
)

// sessionFlags choose the session, the agent and the model, headless or not.
type sessionFlags struct {
	session, title, model, variant, agent string
	worktree                              string
	latest, fork                          bool
	place                                 api.Place
}

func (f *sessionFlags) register(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVarP(&f.model, "model", "m", "", "use this `provider/model`")
	flags.StringVar(&f.variant, "variant", "", "use the model's variant of this `name`, such as high or max")
	flags.StringVar(&f.agent, "agent", "", "use the agent of this `name`")
	flags.BoolVarP(&f.latest, "continue", "c", false, "continue the project's latest session")
	flags.StringVarP(&f.session, "session", "s", "", "continue the session with this `id`")
	flags.BoolVar(&f.fork, "fork", false, "continue in a copy of the session")
	flags.StringVar(&f.title, "title", "", "give a new session this `title`")
	flags.StringVarP(&f.worktree, "worktree", "w", "", "work in the git worktree of this `name`, on the branch reeve/NAME, and make it if need be")
	kit.YesFlag(c, &f.place.Yes)
	for _, alias := range []string{"auto", "yolo", "dangerously-skip-permissions"} {
		flags.BoolVar(&f.place.Yes, alias, false, "the same as --yes")
		_ = flags.MarkHidden(alias)
	}
	kit.SandboxFlag(c, &f.place.Sandbox)
}

// resume returns the session to continue, or the zero value for a new one.
func (f *sessionFlags) resume(ctx context.Context, conn api.Conn) (s chat.Session, err error) {
	if !f.latest && f.session == "" {
		if f.fork {
			return s, api.Usagef("--fork needs --continue or --session")
		}
		return s, nil
	}
	s, err = api.Find.Do(ctx, conn, f.session)
	if f.session == "" && api.KindOf(err) == api.NotFound {
		return chat.Session{}, nil // as in OpenCode, so that a script can always pass --continue
	}
	if err == nil && f.fork {
		return api.Fork.Do(ctx, conn, api.Words{ID: s.ID})
	}
	return s, err
}

func (f *sessionFlags) modelRef() chat.ModelRef {
	ref := chat.ParseModel(f.model)
	ref.Variant = cmp.Or(f.variant, ref.Variant)
	return ref
}

// jobFlags are the flags of a command that does one job, headless.
type jobFlags struct {
	sessionFlags
	format     string
	thinking   bool
	review     bool   // the result is a review's findings, as JSON
	resumeWith string // the command that carries a plan on, if not reeve's own
	proof      proofFlags
	prompt     api.Prompt
	// find, if set, fills in flags that depend on the project's history.
	find func(context.Context, api.Conn) error
}

func (f *jobFlags) register(c *cobra.Command) {
	f.sessionFlags.register(c)
	f.proof.register(c)
	flags := c.Flags()
	eventsFlag(c, &f.format)
	flags.BoolVar(&f.thinking, "thinking", false, "show the model's reasoning")
	f.registerLimits(c)
}

func (f *jobFlags) registerLimits(c *cobra.Command) {
	flags, limits := c.Flags(), &f.prompt.Limits
	flags.IntVar(&limits.Turns, "max-turns", 0, "halt after `N` model requests, subagents' included")
	flags.Float64Var(&limits.Cost, "max-cost", 0, "halt once this many `USD` are spent")
	flags.DurationVar(&limits.Time, "timeout", 0, "halt after this long, such as 90s or 20m")
}

func (a *app) runCommand() *cobra.Command {
	var f jobFlags
	var schema string
	var where attachFlags
	var files fileFlag
	var detach bool
	c := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Do one job without the terminal interface",
		Long: "Do one job without the terminal interface. Piped input is appended to the prompt;\n" +
			"with a prompt, input that stays silent for 3 s is left unread, unless the prompt ends in -.",
		Example: "  reeve run 'fix the failing test'\n  go test ./... 2>&1 | reeve run 'explain this failure' -",
		RunE: func(c *cobra.Command, args []string) (err error) {
			if err := kit.RefuseFlags(c, "share", "interactive"); err != nil {
				return err
			}
			if detach && where.address != "" {
				return api.Usagef("--detach leaves a job to this machine's host, so it cannot go with --attach")
			}
			f.prompt.Files, args = files.split(args, c.ArgsLenAtDash())
			if f.prompt.Schema, err = machine.ReadSchema(schema); err != nil {
				return err
			}
			if err := a.readPrompt(&f.prompt, args); err != nil {
				return err
			}
			if f.prompt.Empty() {
				return api.Usagef("there is no prompt; try: reeve run 'fix the failing test'")
			}
			switch {
			case where.address != "":
				return a.attachedJob(c, &f, &where)
			case detach:
				return a.detachedJob(c.Context(), &f)
			}
			return a.job(c.Context(), &f, nil)
		},
	}
	f.register(c)
	tournamentFlags(c, &f)
	flags := c.Flags()
	files.words = flags.NArg
	flags.VarP(&files, "file", "f", "attach this file or folder (repeatable)")
	flags.StringVar(&f.prompt.Command, "command", "", "run the slash command of this `name`, with the prompt as its arguments")
	flags.StringVar(&f.prompt.Extras.System, "append-system-prompt", "", "add this `text` to the end of the agent's system prompt")
	flags.StringVar(&schema, "output-schema", "", "print the answer as JSON that fits the JSON Schema in this `file`")
	flags.StringVar(&where.address, "attach", "", "run on the server at this `URL`")
	where.register(c)
	flags.BoolVarP(&detach, "detach", "d", false, "leave the job to the background host, and print its session's id")
	flags.Bool("share", false, "not offered")
	flags.BoolP("interactive", "i", false, "not offered")
	_, _ = flags.MarkHidden("share"), flags.MarkHidden("interactive")
	return c
}

// settle validates the flags, before any work is paid for.
func (f *jobFlags) settle() (err error) {
	if limits := f.prompt.Limits; limits.Turns < 0 || limits.Cost < 0 || math.IsNaN(limits.Cost) || limits.Time < 0 {
		return api.Usagef("a limit must be a positive number, or 0 for none")
	}
	f.prompt.Proof, err = f.proof.options()
	return err
}

// eventsFlag gives --format to a command that prints a job's events.
func eventsFlag(c *cobra.Command, value *string) {
	kit.ChoiceFlag(c, value, "format", "json prints one event a line", "default", "json")
}
