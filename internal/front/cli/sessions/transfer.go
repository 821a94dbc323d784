package sessions

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{Use: "export [SESSION]", Short: "Print a session as JSON that reeve and OpenCode import", Args: cobra.MaximumNArgs(1)}
	sanitize := c.Flags().Bool("sanitize", false, "blank all text, and keep only the shape and the costs")
	c.RunE = a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
		x, err := api.Export.Do(ctx, conn, s.ID)
		if err != nil {
			return err
		}
		if *sanitize {
			x.Sanitize()
		}
		return a.PrintJSON(x)
	})
	return c
}

func (a *app) importCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "import FILE|--from PROGRAM", Short: "Add an exported session, or this project's sessions from another program, and print the ids",
		Args: cobra.MaximumNArgs(1),
	}
	from := c.Flags().String("from", "", "opencode, claude or codex; it changes nothing there, and is safe to repeat")
	c.RunE = func(c *cobra.Command, args []string) error {
		if (len(args) == 0) == (*from == "") {
			return api.Usagef("name either a file to import, or --from opencode, claude or codex")
		}
		cfg, err := a.Config()
		if err != nil {
			return err
		}
		conn, err := a.Open(api.Place{}, host.Options{Config: cfg.Config})
		if err != nil {
			return err
		}
		if *from != "" {
			return a.importFrom(c.Context(), conn, *from)
		}
		x, err := a.readExport(args[0], cfg.Features.SchemaValidation)
		if err != nil {
			return api.Usagef("cannot import %s: %w", args[0], err)
		}
		done, err := api.Import.Do(c.Context(), conn, x)
		if err != nil {
			return fmt.Errorf("cannot import %s: %w", args[0], err)
		}
		a.listImported(done)
		return nil
	}
	return c
}

func (a *app) importFrom(ctx context.Context, conn api.Conn, program string) error {
	done, err := api.ImportFrom.Do(ctx, conn, program)
	if err != nil {
		return err
	}
	a.listImported(done)
	fmt.Fprintln(a.Stderr, done)
	if len(done.Failures) > 0 {
		return fmt.Errorf("%s could not be imported", text.Count(len(done.Failures), "session"))
	}
	return nil
}

func (a *app) listImported(done api.Imported) {
	for _, id := range done.IDs {
		fmt.Fprintln(a.Stdout, id)
	}
	for _, warning := range slices.Concat(done.Warnings, done.Failures) {
		fmt.Fprintln(a.Stderr, "warning:", text.Line(warning, 2000))
	}
}

func (a *app) readExport(name string, validate bool) (*opencode.Export, error) {
	var data []byte
	var err error
	switch {
	case httpc.IsURL(name):
		return nil, errors.New("shared sessions are not offered; save it with `opencode export` and import the file")
	case name == "-":
		data, err = io.ReadAll(a.Stdin)
	default:
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, err
	}
	data = []byte(text.Shown(data))
	var x opencode.Export
	err = json.Unmarshal(data, &x)
	if x.Reeve != nil && x.Reeve.Version > opencode.ExportVersion {
		return &x, nil // whatever else is wrong with it, its version is the reason to give
	}
	offset := int64(-1)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = fault.Offset
	} else if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = fault.Offset, fmt.Errorf("%q cannot be a JSON %s", fault.Field, fault.Value)
	}
	if offset >= 0 {
		err = fmt.Errorf("line %d: %w; export the session again", 1+bytes.Count(data[:offset], []byte("\n")), err)
	}
	if err == nil && validate {
		err = machine.FitsSchema("export", data)
	}
	return &x, err
}
