package jobs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/front/tui"
)

// attachFlags name a server and how to get in.
type attachFlags struct {
	address string
	api.Login
}

func (f *attachFlags) register(c *cobra.Command) {
	c.Flags().StringVarP(&f.Password, "password", "p", "", "the server's password (default $REEVE_SERVER_PASSWORD)")
	c.Flags().StringVarP(&f.Username, "username", "u", "", "the server's user name (default opencode)")
}

// connect returns a client for the project that --dir names on the server, or for the server's own.
func (a *app) connect(c *cobra.Command, f *attachFlags) (*api.Client, error) {
	if c.Flags().Changed("worktree") {
		return nil, api.Usagef("--worktree makes a folder on this machine, so it cannot go with a server's address")
	}
	for _, name := range []string{"sandbox", "trust", "add-dir", "pure"} {
		if c.Flags().Changed(name) {
			return nil, api.Usagef("--%s is the server's to decide; give it to `reeve serve`", name)
		}
	}
	dir := a.Dir
	if _, missing := os.Stat(dir); missing == nil { // otherwise it is a folder of another machine
		if absolute, err := filepath.Abs(dir); err == nil {
			dir = absolute
		}
	}
	return f.client(a.App, dir)
}

func (f *attachFlags) client(a *kit.App, dir string) (*api.Client, error) {
	login := a.Login()
	return api.NewClient(f.address, dir, api.Login{Username: cmp.Or(f.Username, login.Username), Password: cmp.Or(f.Password, login.Password)})
}

func (a *app) attachCommand() *cobra.Command {
	var where attachFlags
	var f sessionFlags
	c := &cobra.Command{
		Use: "attach URL", Short: "Open the terminal interface on a server's project", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if where.address = args[0]; !a.HasTerminal() {
				return api.Usagef("the interface needs a terminal; without one, use `reeve run --attach URL 'PROMPT'`")
			}
			if f.place.Yes {
				return api.Usagef("--yes does not apply here: a server's approvals go to whoever is watching")
			}
			remote, err := a.connect(c, &where)
			if err != nil {
				return err
			}
			left, err := a.attach(a.Interruptible(c.Context()), remote, &f)
			a.sayGoodbye(left, "reeve attach"+shellWord(remote.Address()))
			return err
		},
	}
	where.register(c)
	f.register(c)
	return c
}

// attach runs the interface with this machine's look and keys, on the server's project.
func (a *app) attach(ctx context.Context, remote *api.Client, f *sessionFlags) (left tui.Left, err error) {
	paths, err := api.Locate.Do(ctx, remote, api.None{})
	if err != nil {
		return left, err
	}
	a.Dir = ""
	if _, err := os.Stat(paths.Dir); err == nil {
		a.Dir = paths.Dir
	}
	o := tui.Options{Backend: remote, Replay: defaultReplay, Lasting: true, Notice: "Attached to " + paths.Dir + " on " + remote.Address()}
	cfg, err := a.Config()
	if err != nil {
		return left, err
	}
	return a.openTerminal(ctx, cfg, f, o)
}
