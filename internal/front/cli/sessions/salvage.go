package sessions

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) sessionSalvageCommand() *cobra.Command {
	c := &cobra.Command{Use: "salvage", Short: "Rebuild a damaged session database from what can still be read", Args: cobra.NoArgs}
	format := kit.FormatFlag(c)
	dryRun := c.Flags().Bool("dry-run", false, "only check all of the database, and say what would be saved")
	c.RunE = func(c *cobra.Command, _ []string) error {
		here, err := a.Here()
		if err != nil {
			return err
		}
		report, err := here.Salvage(a.Interruptible(c.Context()), *dryRun)
		if err != nil {
			return err
		}
		if format.JSON() {
			return a.PrintJSON(report)
		}
		return a.printSalvaged(report, *dryRun)
	}
	return c
}

func (a *app) printSalvaged(report api.Salvaged, dryRun bool) error {
	switch {
	case report.Damage == "":
		fmt.Fprintln(a.Stdout, "The session database is not damaged, so nothing was changed.")
		return nil
	case report.Resumed && dryRun:
		fmt.Fprintln(a.Stdout, "Would finish a salvage that was cut off.")
		return nil
	case report.Resumed:
		fmt.Fprintln(a.Stdout, "Finished a salvage that was cut off. The damaged database is kept as reeve.db.damaged-*.")
		return nil
	}
	fmt.Fprintln(a.Stdout, "The session database is damaged:", text.Line(report.Damage, 200))
	rows := [][]string{{"SESSION", "LOSS", "PROJECT", "TITLE"}}
	for _, s := range report.Partial {
		loss := text.Count(s.Gaps, "gap")
		switch {
		case s.Rebuilt && s.Gaps == 0:
			loss = "details"
		case s.Rebuilt:
			loss = "details, " + loss
		}
		rows = append(rows, []string{s.ID, loss, s.Project, s.Title})
	}
	for _, s := range report.Lost {
		rows = append(rows, []string{cmp.Or(s.ID, "unknown"), "everything", s.Project, s.Title})
	}
	if len(rows) > 1 {
		err := a.PrintTable(rows)
		if err != nil {
			return err
		}
	}
	summary := "Saved %s whole, %d in part and %s. Lost %d, and any that left no trace.\n"
	if dryRun {
		summary = "Would save %s whole, %d in part and %s. Would lose %d, and any that left no trace.\n"
	}
	whole, lessons := text.Count(report.Whole, "session"), text.Count(report.Lessons, "lesson")
	fmt.Fprintf(a.Stdout, summary, whole, len(report.Partial), lessons, len(report.Lost))
	if report.Kept != "" {
		fmt.Fprintln(a.Stdout, "The damaged database is kept as", text.Clean(report.Kept))
	}
	return nil
}
