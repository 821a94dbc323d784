package jobs

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

const maxReceipt = 64 << 20

func (a *app) receiptCommand() *cobra.Command {
	format := "text"
	c := &cobra.Command{
		Use: "receipt [SESSION]", Short: "Print what a session's last job proved", Args: cobra.MaximumNArgs(1),
		RunE: a.OnSession(func(ctx context.Context, conn api.Conn, s chat.Session) error {
			r, err := api.Receipt.Do(ctx, conn, s.ID)
			if api.KindOf(err) == api.NothingToDo {
				r, err = &receipt.Receipt{}, nil
				r.Decide()
			}
			if err != nil {
				return err
			}
			switch format {
			case "json":
				_, err = a.Stdout.Write(r.JSON())
			case "markdown":
				_, err = io.WriteString(a.Stdout, r.Markdown())
			default:
				_, err = io.WriteString(a.Stdout, r.Text())
			}
			return err
		}),
	}
	kit.ChoiceFlag(c, &format, "format", "how to print", "text", "json", "markdown")
	return c
}

// verifyFlags are those of `reeve verify`.
type verifyFlags struct {
	format  *kit.Format
	timeout kit.Seconds
	place   api.Place
}

func (a *app) verifyCommand() *cobra.Command {
	var f verifyFlags
	c := &cobra.Command{
		Use: "verify RECEIPT", Short: "Run a receipt's checks and experiments again, with no model", Args: cobra.ExactArgs(1),
		Long: "Run a receipt's checks again, with no model, and say whether the tree is the same.\n" +
			"Where the starting tree is in git or in the undo records, repeat the experiments too.\n" +
			"A receipt that was made elsewhere, or changed since, needs --trust.",
		RunE: func(c *cobra.Command, args []string) error { return a.verify(c.Context(), args[0], f) },
	}
	f.format = kit.FormatFlag(c)
	c.Flags().Var(&f.timeout, "check-timeout", "stop a check after this long (default 600 seconds)")
	kit.YesFlag(c, &f.place.Yes)
	kit.SandboxFlag(c, &f.place.Sandbox)
	return c
}

func (a *app) verify(ctx context.Context, path string, f verifyFlags) error {
	r, err := readReceipt(path)
	if err != nil {
		return api.Usagef("cannot verify %s: %w", path, err)
	}
	cfg, err := a.Config()
	if err != nil {
		return err
	}
	cfg.Paths.Dir = filepath.Join(cfg.Paths.Root, r.Dir)
	conn, err := a.Open(f.place, host.Options{Config: cfg.Config})
	if err != nil {
		return err
	}
	own, err := api.Vouched.Do(ctx, conn, r)
	if err != nil {
		return err
	}
	a.listChecks(r)
	if !own && !a.Trust {
		return api.Usagef("%s was not written by this installation, or has been changed; nothing ran. Read its checks above, then add --trust", path)
	}
	file, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	done, err := showingChecks(ctx, a, conn, api.Recheck, api.Rechecking{Receipt: r, File: file, Timeout: time.Duration(f.timeout)})
	if err != nil {
		return err
	}
	if f.format.JSON() {
		err = a.PrintJSON(done)
	} else {
		_, err = io.WriteString(a.Stdout, describeRecheck(r, done))
	}
	if err == nil && !done.Passed && done.Verdict != "" {
		return kit.Unproven(fmt.Sprintf("the experiments do not bear the receipt out: the verdict is now %s", done.Verdict))
	} else if err == nil && !done.Passed {
		return kit.Unproven("the receipt's checks do not all pass")
	}
	return err
}

func readReceipt(path string) (*receipt.Receipt, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := filesys.ReadAtMost(f, maxReceipt)
	if err != nil {
		return nil, err
	}
	return receipt.Parse([]byte(text.Shown(data)))
}

// listChecks shows each check whole, since somebody may decide on it.
func (a *app) listChecks(r *receipt.Receipt) {
	var listed []string
	for _, c := range r.Criteria {
		for _, k := range c.Checks {
			line := fmt.Sprintf("%s's check: %s", text.Line(string(c.Owner), 10), strings.ReplaceAll(text.Clean(k.String()), "\n", "\n    "))
			if c.Status != receipt.Dropped && !slices.Contains(listed, line) {
				listed = append(listed, line)
				fmt.Fprintln(a.Stderr, line)
			}
		}
	}
}

func describeRecheck(r *receipt.Receipt, done receipt.Rechecked) string {
	var lines []string
	for _, c := range done.Criteria {
		lines = append(lines, c.Line())
	}
	if len(done.Criteria) == 0 {
		lines = append(lines, "The receipt has no check that can be run.")
	}
	lines = append(lines, receipt.Table(done.Experiments, len(done.Criteria) > 1)...)
	if done.Verdict != "" {
		lines = append(lines, strings.TrimSuffix("The verdict is now "+string(done.Verdict)+": "+text.Line(strings.Join(done.Reasons, "; "), 1000), ": ")+".")
	} else if done.NotRepeated != "" {
		lines = append(lines, "No experiment was repeated: "+text.Line(done.NotRepeated, 500)+".")
	}
	if len(done.Skipped) > 0 {
		lines = append(lines, "Not run again, since they rest on a quote or a judge: "+text.Line(strings.Join(done.Skipped, ", "), 500))
	}
	tree := "The tree is the same as in the receipt"
	if !done.SameTree {
		tree = "The tree has changed: it differs from that in the receipt"
	}
	return strings.Join(append(lines, fmt.Sprintf("%s, whose verdict was %s.\n", tree, text.Line(string(r.Verdict), 20))), "\n")
}
