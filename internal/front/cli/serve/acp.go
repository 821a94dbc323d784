package serve

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/acp"
	"github.com/reeve/reeve/internal/host"
)

func (a *app) acpCommand() *cobra.Command {
	c := &cobra.Command{Use: "acp", Short: "Serve an editor over the Agent Client Protocol, on standard input and output", Args: cobra.NoArgs}
	c.Flags().StringVar(&a.Dir, "cwd", "", "the folder for requests that name none")
	c.RunE = func(c *cobra.Command, _ []string) error {
		cfg, err := a.Machine()
		if err != nil {
			return err
		}
		h, err := a.Host(host.Options{Config: cfg.Config})
		if err != nil {
			return err
		}
		return acp.Serve(a.Interruptible(c.Context()), a.Stdin, a.Stdout, func(asked api.Place) api.Conn {
			place := a.Place(api.Place{Audience: api.Person, MCP: asked.MCP})
			place.Dir = cmp.Or(asked.Dir, place.Dir)
			return h.Connect(place)
		})
	}
	return c
}
