package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/bind"
)

func (a *app) schemaCommand() *cobra.Command {
	names := slices.Sorted(maps.Keys(machine.Formats()))
	return &cobra.Command{
		Use:   "schema [" + strings.Join(names, "|") + "]",
		Short: "Print the JSON Schema of a file format",
		Args:  cobra.MaximumNArgs(1), ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			name := cmp.Or(kit.Optional(args), "settings")
			if name == "config" {
				name = "settings"
			}
			prototype, ok := machine.Formats()[name]
			if !ok {
				return api.Usagef("there is no schema named %q; use %s", name, strings.Join(names, ", "))
			}
			schema, err := bind.Schema("reeve "+name, prototype)
			if err == nil {
				_, err = fmt.Fprintf(a.Stdout, "%s\n", schema)
			}
			return err
		},
	}
}
