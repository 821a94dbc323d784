package serve

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/front/server"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/daemon"
)

// hostCommand is what a client runs to start the background host.
func (a *app) hostCommand() *cobra.Command {
	return &cobra.Command{
		Use: "host SOCKET", Short: "Do work in the background; reeve starts this by itself", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			cfg, err := a.Machine()
			if err != nil {
				return err
			}
			o, err := a.Equip(host.Options{Config: cfg.Config})
			if err != nil {
				return err
			}
			return daemon.Serve(a.Interruptible(c.Context()), args[0], o, func(h *host.Host) http.Handler {
				return server.New(server.Options{Connect: h.Connect})
			})
		},
	}
}
