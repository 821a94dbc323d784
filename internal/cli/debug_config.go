package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) debugConfigCommand() *cobra.Command {
	c := &cobra.Command{Use: "config", Short: "Print the resolved settings as JSON, secrets masked", Args: cobra.NoArgs}
	choiceFlag(c, new("json"), "format", "how to print", "json")
	c.RunE = func(*cobra.Command, []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		a.warn(cfg.Warnings...)
		shown, err := cfg.JSON()
		if err == nil {
			_, err = fmt.Fprintf(a.stdout, "%s\n", shown)
		}
		return err
	}
	return c
}
