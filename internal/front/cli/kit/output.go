package kit

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use %s", strings.Join(c.allowed, " or "))
	}
	*c.value = value
	return nil
}

// ChoiceFlag adds a flag that takes one of the allowed words, with completion.
func ChoiceFlag(c *cobra.Command, value *string, name, usage string, allowed ...string) {
	c.Flags().Var(choice{value, allowed}, name, usage)
	_ = c.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// SandboxFlag gives a command --sandbox.
func SandboxFlag(c *cobra.Command, value *string) {
	ChoiceFlag(c, value, "sandbox", "how commands are confined", "auto", "required", "off")
}

// YesFlag gives a command --yes.
func YesFlag(c *cobra.Command, value *bool) {
	c.Flags().BoolVarP(value, "yes", "y", false, "answer every ask with yes; a deny stays")
}

// Format is the --format of a listing.
type Format string

// FormatFlag gives a command --format.
func FormatFlag(c *cobra.Command) *Format {
	f := new(Format("table"))
	ChoiceFlag(c, (*string)(f), "format", "how to print", "table", "json")
	return f
}

// JSON reports whether JSON was asked for.
func (f *Format) JSON() bool { return *f == "json" }

// Show prints a result as JSON, or as a table of rows.
type Show func(value any, rows [][]string) error

// Listing gives a command --format, and returns what prints its result either way.
func (a *App) Listing(c *cobra.Command) Show { return a.ListingOr(c, "") }

// ListingOr is [App.Listing] with words to say in place of a table that has only its heading.
func (a *App) ListingOr(c *cobra.Command, none string) Show {
	format := FormatFlag(c)
	return func(value any, rows [][]string) error {
		switch {
		case format.JSON():
			return a.PrintJSON(value)
		case none != "" && len(rows) == 1:
			fmt.Fprintln(a.Stderr, none)
			return nil
		}
		return a.PrintTable(rows)
	}
}

// PrintJSON prints a value, indented.
func (a *App) PrintJSON(v any) error { return text.JSONEncoder(a.Stdout, "  ").Encode(v) }

// PrintTable prints rows in aligned columns, each cell as one harmless line.
func (a *App) PrintTable(rows [][]string) error {
	const widestCell = 200
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := lists.Map(row, func(cell string) string { return text.Line(cell, widestCell) })
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// IsTerminal reports whether a file is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// When formats epoch milliseconds in local time.
func When(ms int64) string { return time.UnixMilli(ms).Format("2006-01-02 15:04") }

// Dollars formats a cost.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// Optional returns the one argument that a command may have.
func Optional(args []string) string { return strings.Join(args, "") }

// HasTerminal reports whether the terminal interface can be shown.
func (a *App) HasTerminal() bool {
	return IsTerminal(a.Stdin) && IsTerminal(a.Stdout) && a.Env("TERM") != "dumb"
}

// OpenBrowser shows an address in the user's browser.
func (a *App) OpenBrowser(address string) error {
	program := "xdg-open"
	if runtime.GOOS == "darwin" {
		program = "open"
	}
	browser := exec.Command(cmp.Or(a.Env("BROWSER"), program), address) //nolint:noctx // it is meant to outlive this process
	err := browser.Start()
	if err == nil {
		go func() { _ = browser.Wait() }()
	}
	return err
}
