package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/front/tui"
	"github.com/reeve/reeve/internal/host/daemon"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// defaultReplay is how many messages of a continued session are printed again.
const defaultReplay = 100

// terminalGarbage is how much garbage may gather, in percent of what is in use. Go's default
// doubles the weight of a long conversation, to save time that an interface spends waiting anyway.
const terminalGarbage = 33

// OpenByDefault makes `reeve [DIR]` open the terminal interface.
func OpenByDefault(invocation *kit.App, root *cobra.Command) {
	a := &app{invocation}
	var f sessionFlags
	var o tui.Options
	f.register(root)
	flags := root.Flags()
	flags.StringVar(&o.Prompt, "prompt", "", "start with this prompt")
	flags.IntVar(&o.Replay, "replay-limit", defaultReplay, "print this many messages of a continued session")
	silent := flags.Bool("no-replay", false, "the same as --replay-limit 0")
	flags.Bool("mini", false, "accepted for OpenCode; the interface is always inline")
	_, _ = flags.MarkHidden("no-replay"), flags.MarkHidden("mini")

	root.Use, root.Args = "reeve [DIR]", oneFolder
	root.RunE = func(c *cobra.Command, args []string) error {
		if !a.HasTerminal() {
			return api.Usagef("the interface needs a terminal; without one, use `reeve run 'PROMPT'`, or see `reeve --help`")
		}
		if len(args) > 0 {
			a.Dir = args[0]
		}
		if *silent {
			o.Replay = 0
		}
		dir := a.Dir
		left, err := a.interact(c.Context(), &f, o)
		if f.worktree != "" {
			a.Dir = dir
		}
		a.sayGoodbye(left, "reeve"+shellWord(a.Dir)+worktreeFlag(left.Worktree))
		return err
	}
}

// oneFolder keeps a mistyped command from being taken for a folder.
func oneFolder(c *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if filesys.IsDir(args[0]) {
		return cobra.MaximumNArgs(1)(c, args)
	}
	if args[0] == "version" {
		return errors.New("unknown command or folder \"version\"; did you mean `reeve --version`?")
	}
	c.SuggestionsMinimumDistance = 2
	if near := c.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command or folder %q; did you mean `reeve %s`?", args[0], near[0])
	}
	return fmt.Errorf("unknown command or folder %q; to start with a prompt, use --prompt", args[0])
}

// shellWord returns a space and dir as a shell would read it, or nothing for no dir.
func shellWord(dir string) string {
	switch {
	case dir == "":
		return ""
	case strings.ContainsAny(dir, " \t\n'\"\\$`*?[]{}()<>|&;#~!"):
		return " " + text.Quoted(dir)
	}
	return " " + dir
}

// interact opens the project in the terminal interface. The work is the background host's, so it outlives this process.
func (a *app) interact(ctx context.Context, f *sessionFlags, o tui.Options) (left tui.Left, err error) {
	ctx = a.Interruptible(ctx)
	if err := a.enterWorktree(ctx, f); err != nil {
		return left, err
	}
	hosts, err := a.Hosts()
	if err != nil {
		return left, err
	}
	if f.session != "" && a.Dir == "" { // `reeve ps` lists every project's work, so any of it can be joined from here
		if work, _ := hosts.Find(ctx, f.session); work != nil && !a.Trust && len(a.AddDirs) == 0 {
			a.Dir = work.Session.Directory
		}
	}
	cfg, err := a.trustedConfig(ctx)
	if err != nil {
		return left, err
	}
	f.place.Audience = api.Terminal
	place := a.background(f.place, cfg)
	o.Backend, o.Hosts = hosts.Own(place), &otherHosts{hosts, place, cfg}
	o.Lasting, o.StoreKeys, o.OpenBrowser = true, true, a.OpenBrowser
	if _, err := api.Locate.Do(ctx, o.Backend, api.None{}); err != nil {
		return left, err
	}
	return a.openTerminal(ctx, cfg, f, o)
}

// otherHosts is the [tui.Hosts] of a terminal whose own project is at a place.
type otherHosts struct {
	daemon.Hosts
	place api.Place
	cfg   *machine.Setup
}

func (h *otherHosts) Join(ctx context.Context, s chat.Session) *api.Client {
	place := h.place
	if there, err := machine.At(h.cfg.Env, s.Directory); err == nil && there.Paths.Root != h.cfg.Paths.Root { // a finished worktree is read from here
		place.Dir = s.Directory
		if there.Paths.Checkout != h.cfg.Paths.Checkout { // what the flags grant, they grant to one repository
			place = api.Place{Dir: s.Directory, Pure: place.Pure, Audience: place.Audience, Visit: place.Visit}
		}
	}
	return h.Hosts.Join(ctx, s.ID, place)
}

// sayGoodbye says how to get back to a session with a command, and what has been left at work.
func (a *app) sayGoodbye(left tui.Left, command string) {
	words := "To carry on"
	if left.Working {
		words = "It is still at work. To join it"
	}
	if left.Session != "" {
		fmt.Fprintf(a.Stdout, "\n%s: %s -s %s\n", words, text.Clean(command), left.Session)
	}
	if left.Others > 0 {
		fmt.Fprintf(a.Stdout, "Also at work: %s, which `reeve ps` and /board list.\n", text.Count(left.Others, "other session"))
	}
}

// openTerminal runs the interface on this invocation's terminal, in the session that the flags choose.
func (a *app) openTerminal(ctx context.Context, cfg *machine.Setup, f *sessionFlags, o tui.Options) (left tui.Left, err error) {
	if o.Session, err = f.resume(ctx, o.Backend); err != nil {
		return left, err
	}
	if _, err := api.FindAgent.Do(ctx, o.Backend, f.agent); err != nil {
		return left, err
	}
	if a.Env("GOGC") == "" {
		debug.SetGCPercent(terminalGarbage)
	}
	o.Choice, o.Title, o.Yes = api.Choice{Agent: f.agent, Model: f.modelRef()}, f.title, f.place.Yes
	look, warnings, err := cfg.LoadInterface()
	if err != nil {
		return left, err
	}
	o.Config = tui.Config{
		Paths: cfg.Paths, Env: cfg.Env, Theme: look.Theme, Keys: map[string][]string{}, Warnings: warnings, PersistOnExit: cfg.BackgroundTask.PersistOnExit,
	}
	for action, keys := range look.Keybinds {
		o.Config.Keys[action] = keys
	}
	o.In, o.Out = a.Stdin, a.Stdout
	return tui.Run(ctx, o)
}

// trustedConfig loads the settings, and asks about trust if any were withheld.
func (a *app) trustedConfig(ctx context.Context) (*machine.Setup, error) {
	cfg, err := a.Config()
	if err != nil || len(cfg.Withheld) == 0 {
		return cfg, err
	}
	trusted, err := tui.Trust(ctx, a.Stdin, a.Stdout, tui.Config{Paths: cfg.Paths, Env: cfg.Env}, cfg.Withheld)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		err = kit.Interruption(syscall.SIGINT)
	}
	if err != nil || !trusted {
		return cfg, err
	}
	if err := cfg.SaveTrust(); err != nil {
		return nil, err
	}
	return a.Config()
}
