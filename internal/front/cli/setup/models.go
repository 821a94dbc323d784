package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) modelsCommand() *cobra.Command {
	c := &cobra.Command{Use: "models [PROVIDER]", Short: "List the models of the connected providers", Args: cobra.MaximumNArgs(1)}
	show := a.Listing(c)
	verbose := c.Flags().Bool("verbose", false, "show limits, prices and variants")
	refresh := c.Flags().Bool("refresh", false, "first download the catalogue of models, limits and prices from models.dev")
	c.RunE = func(c *cobra.Command, args []string) error {
		e, err := a.inspect(api.Place{Audience: api.Nobody}) // with plugins, which may add providers
		if err != nil {
			return err
		}
		a.Warn(e.Setup.Warnings...)
		if *refresh {
			count, err := e.RefreshModels(a.Interruptible(c.Context()))
			if err != nil {
				return err
			}
			fmt.Fprintln(a.Stderr, "The catalogue now has "+text.Count(count, "model")+".")
		}
		models, warnings, err := e.Models(c.Context(), kit.Optional(args))
		if err != nil {
			return err
		}
		a.Warn(warnings...)
		return show(models, modelRows(models, *verbose))
	}
	return c
}

func modelRows(models []machine.Model, verbose bool) (rows [][]string) {
	tokens := func(n int) string {
		if n == 0 {
			return "?"
		}
		return strconv.Itoa(n)
	}
	if verbose && len(models) > 0 {
		rows = append(rows, []string{"MODEL", "CONTEXT", "OUTPUT", "$/M IN, OUT", "CAPABILITIES", "VARIANTS"})
	}
	for _, m := range models {
		row := []string{m.ID}
		if verbose {
			price := "?"
			if m.Priced {
				price = fmt.Sprintf("%g, %g", m.Cost.Input, m.Cost.Output)
			}
			row = append(row, tokens(m.Limit.Context), tokens(m.Limit.Output), price,
				strings.Join(m.Capabilities, " "), strings.Join(m.Variants, " "))
		}
		rows = append(rows, row)
	}
	return rows
}
