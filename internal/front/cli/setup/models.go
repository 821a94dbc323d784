package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) modelsCommand() *cobra.Command {
	c := &cobra.Command{Use: "models [PROVIDER]", Short: "List the models of the connected providers", Args: cobra.MaximumNArgs(1)}
	show := a.Listing(c)
	verbose := c.Flags().Bool("verbose", false, "show limits, prices and variants")
	refresh := c.Flags().Bool("refresh", false, "first download the catalogue of models, limits and prices from models.dev")
	c.RunE = func(c *cobra.Command, args []string) error {
		e, err := a.engine(api.Place{Audience: api.Nobody}) // with plugins, which may add providers
		if err != nil {
			return err
		}
		a.Warn(e.Config.Warnings...)
		registry := e.Models
		if *refresh {
			count, err := registry.Refresh(a.Interruptible(c.Context()))
			if err != nil {
				return err
			}
			fmt.Fprintln(a.Stderr, "The catalogue now has "+text.Count(count, "model")+".")
		}
		models, err := registry.List(c.Context(), kit.Optional(args))
		if err != nil {
			return err
		}
		if len(models) == 0 {
			if _, why := registry.Resolve(c.Context(), chat.ModelRef{}); why != nil {
				a.Warn(why.Error())
			}
		}
		return show(modelEntries(models), modelRows(models, *verbose))
	}
	return c
}

// modelEntry is a model in a JSON listing. Zero limits are unknown.
type modelEntry struct {
	ID           string         `json:"id"`
	Provider     string         `json:"providerID"`
	Model        string         `json:"modelID"`
	Name         string         `json:"name"`
	Limit        config.Limit   `json:"limit"`
	Cost         provider.Price `json:"cost"`
	Capabilities []string       `json:"capabilities"`
	Variants     []string       `json:"variants"`
}

func modelEntries(models []*provider.Model) []modelEntry {
	entries := make([]modelEntry, len(models))
	for i, m := range models {
		entries[i] = modelEntry{
			ID: m.Ref.String(), Provider: m.Ref.Provider, Model: m.Ref.Model, Name: m.Name,
			Limit: config.Limit{Context: m.Context, Input: m.Input, Output: m.Output}, Cost: m.Price,
			Capabilities: capabilities(m), Variants: append([]string{}, m.Variants()...),
		}
	}
	return entries
}

func capabilities(m *provider.Model) []string {
	names, has := []string{"tools", "reasoning", "images", "pdf"}, []bool{m.Tools, m.Reasoning, m.Images, m.PDF}
	list := []string{}
	for i, name := range names {
		if has[i] {
			list = append(list, name)
		}
	}
	return list
}

func modelRows(models []*provider.Model, verbose bool) (rows [][]string) {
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
		row := []string{m.Ref.String()}
		if verbose {
			price := "?"
			if m.Priced() {
				price = fmt.Sprintf("%g, %g", m.Price.Input, m.Price.Output)
			}
			row = append(row, tokens(m.Context), tokens(m.Output), price,
				strings.Join(capabilities(m), " "), strings.Join(m.Variants(), " "))
		}
		rows = append(rows, row)
	}
	return rows
}
