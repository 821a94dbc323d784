package setup

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
)

func (a *app) hooksCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List hooks in the order in which they run", Args: cobra.NoArgs}
	show := a.Listing(list)
	list.RunE = func(*cobra.Command, []string) error {
		e, err := a.inspect(api.Place{})
		if err != nil {
			return err
		}
		a.Warn(e.Warnings...)
		rows := [][]string{{"NAME", "CHAIN", "PRIORITY", "STATE"}}
		for _, h := range e.Hooks() {
			priority, state := strconv.Itoa(h.Priority), "off"
			if h.External {
				priority = "first"
			}
			if h.Required {
				state = "always on"
			} else if h.Enabled {
				state = "on"
			}
			rows = append(rows, []string{h.Name, string(h.Chain), priority, state})
		}
		return show(e.Hooks(), rows)
	}
	return kit.Group("hooks", "Show the hooks", list)
}
