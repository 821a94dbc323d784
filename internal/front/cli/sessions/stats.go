package sessions

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) statsCommand() *cobra.Command {
	c := &cobra.Command{Use: "stats", Short: "Add up tokens, cost and tool calls", Args: cobra.MaximumNArgs(1)}
	show, flags := a.Listing(c), c.Flags()
	days := flags.Int("days", 0, "count only the last N days")
	tools := flags.Int("tools", 0, "show only the N most used tools")
	models := flags.Int("models", 0, "show only the N dearest models")
	flags.Lookup("models").NoOptDefVal = "0"
	project := flags.String("project", "", "count only the project in this folder ('' for this one)")
	c.RunE = func(c *cobra.Command, args []string) error {
		if len(args) > 0 { // the number after --models, whose value is optional
			if !flags.Changed("models") || flags.Set("models", args[0]) != nil {
				return api.Usagef("stats takes no %q; see `reeve stats --help`", args[0])
			}
		}
		conn, err := a.Read()
		if err != nil {
			return err
		}
		var since time.Time
		if *days > 0 {
			since = time.Now().AddDate(0, 0, -*days)
		}
		period := api.Period{Since: since}
		if flags.Changed("project") {
			there, err := machine.At(a.Env, cmp.Or(*project, a.Dir))
			if err != nil {
				return err
			}
			period.Project = there.Paths.Root
		}
		stats, err := api.Stats.Do(c.Context(), conn, period)
		if err != nil {
			return err
		}
		return show(stats, statsRows(stats, *models, *tools))
	}
	return c
}

func statsRows(s api.Statistics, models, tools int) [][]string {
	rows := [][]string{
		{"Sessions", strconv.Itoa(s.Sessions)}, {"Prompts", strconv.Itoa(s.Prompts)}, {"Requests", strconv.Itoa(s.Requests)},
		{"Cost", kit.Dollars(s.Cost)}, {"Input tokens", strconv.Itoa(s.Tokens.Input)},
		{"Output tokens", strconv.Itoa(s.Tokens.Output + s.Tokens.Reasoning)},
		{"Cache reads", strconv.Itoa(s.Tokens.Cache.Read)}, {"Cache writes", strconv.Itoa(s.Tokens.Cache.Write)}, {},
	}
	for _, name := range top(s.Models, models, func(m api.Spending) float64 { return m.Cost }) {
		m := s.Models[name]
		rows = append(rows, []string{name, text.Count(m.Requests, "request"), text.Count(m.Tokens.Total, "token"), kit.Dollars(m.Cost)})
	}
	rows = append(rows, nil)
	for _, name := range top(s.Tools, tools, func(calls int) float64 { return float64(calls) }) {
		rows = append(rows, []string{name, text.Count(s.Tools[name], "call")})
	}
	return rows
}

// top returns the n keys of greatest weight, or all if n is 0.
func top[V any](m map[string]V, n int, weight func(V) float64) []string {
	keys := slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(cmp.Compare(weight(m[b]), weight(m[a])), cmp.Compare(a, b)) })
	if n > 0 && n < len(keys) {
		return keys[:n]
	}
	return keys
}
