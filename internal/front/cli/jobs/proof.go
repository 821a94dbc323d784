package jobs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
)

// proofFlags say what a job is held to.
type proofFlags struct {
	checks, protect, mayChange []string
	challenge                  bool
	timeout                    kit.Seconds
	require, mode, receipt     string
}

// register adds the flags of a job that an agent does.
func (f *proofFlags) register(c *cobra.Command) {
	f.registerTerms(c)
	c.Flags().BoolVar(&f.challenge, "challenge", false, "have a fresh agent try to write a test that the finished work fails")
	kit.ChoiceFlag(c, &f.mode, "algorithm", "when criteria are required", receipt.Off, receipt.Auto, receipt.Strict)
}

// registerTerms adds the flags that need no agent.
func (f *proofFlags) registerTerms(c *cobra.Command) {
	flags := c.Flags()
	flags.StringArrayVar(&f.checks, "check", nil, "this `command` must pass on the final tree (repeatable)")
	flags.Var(&f.timeout, "check-timeout", "stop a check after this long (default 600 seconds)")
	flags.StringArrayVar(&f.protect, "protect", nil, "files that match this `glob` cannot be changed or created (repeatable)")
	flags.StringVar(&f.receipt, "receipt", "", "write the receipt to this `file`: Markdown if it ends in .md, else JSON")
	kit.ChoiceFlag(c, &f.require, "require", "a lower verdict exits 3", string(receipt.Proven), string(receipt.Pass), string(receipt.SelfChecked))
	flags.StringArrayVar(&f.mayChange, "may-change-tests", nil, "tests that match this `glob` may be weakened or removed; such a pass is self-checked (repeatable)")
}

// options validates the flags, before any work is paid for.
func (f *proofFlags) options() (o receipt.Options, err error) {
	o = receipt.Options{Protect: f.protect, CheckTimeout: time.Duration(f.timeout), Mode: f.mode, Require: receipt.Verdict(f.require)}
	o.MayChangeTests, o.Challenge = f.mayChange, f.challenge
	for _, command := range f.checks {
		if strings.TrimSpace(command) == "" {
			return o, api.Usagef("--check is empty; give it a command, such as 'go test ./...'")
		}
		o.Checks = append(o.Checks, check.Check{Run: command})
	}
	for flag, globs := range map[string][]string{"--protect": f.protect, "--may-change-tests": f.mayChange} {
		for _, glob := range globs {
			if !pathglob.Valid(glob) {
				return o, api.Usagef("%s %q is not a glob; write one like '**/*_test.go'", flag, glob)
			}
		}
	}
	if f.receipt == "" {
		return o, nil
	}
	if o.Receipt, err = filepath.Abs(f.receipt); err == nil {
		err = os.MkdirAll(filepath.Dir(o.Receipt), 0o777) //nolint:gosec // the user's umask decides
	}
	if filesys.IsDir(o.Receipt) {
		err = errors.New("it is a folder")
	}
	if err != nil {
		return o, api.Usagef("cannot write the receipt to %s: %w", f.receipt, err)
	}
	return o, nil
}

// deliver writes a job's receipt where it was asked for, and returns the job's error.
func deliver(o receipt.Options, r *receipt.Receipt, err error) error {
	if r == nil {
		return err
	}
	if o.Receipt != "" {
		if failure := r.Write(o.Receipt); failure != nil {
			return errors.Join(err, fmt.Errorf("cannot write the receipt, which `reeve receipt` still prints: %w", failure))
		}
	}
	switch {
	case err != nil || r.Accepted() && !r.Verdict.Below(o.Require):
		return err
	case r.Verdict == receipt.Failed:
		return kit.Unproven("not done: " + text.Line(strings.Join(r.Reasons, "; "), 1000))
	}
	return kit.Unproven(fmt.Sprintf("the verdict is %s, which is less than required: %s", r.Verdict, text.Line(strings.Join(r.Reasons, "; "), 500)))
}

// printProof shows the checks as they run, and the phases of strict mode.
func (p *progress) printProof(event chat.Event) {
	if stage, ok := receipt.PhaseEvent.Of(event); ok {
		p.line(dim, stage.String())
	}
	if run, ok := receipt.ProgressEvent.Of(event); ok {
		p.check(run)
	}
	if retry, ok := receipt.RetryEvent.Of(event); ok {
		line := fmt.Sprintf("Not done. The agent gets the output, and retry %d of %d.", retry.Number, retry.Of)
		if retry.Why != "" {
			line = fmt.Sprintf("Not done: %s. The agent is told, and gets retry %d of %d.", text.Line(retry.Why, 400), retry.Number, retry.Of)
		}
		if retry.Same {
			line += " It had tried nothing new."
		}
		p.line(yellow, line)
	}
}

func (p *progress) check(run receipt.Progress) {
	const shownLines = 5
	name, e := text.Line(run.Check, max(p.width-40, 20)), run.Evidence
	if run.Tree != "" {
		name += " (" + strings.ToLower(run.Tree.Label()) + ")"
	}
	if p.status = ""; e == nil {
		p.status = "check " + name
		return
	}
	if run.Tree != "" { // the receipt says what its result means
		p.line(dim, "  · check "+name+"  "+receipt.Outcome(*e))
		return
	}
	if e.Passed {
		p.line(plain, "  "+p.paint(green, "✓")+" check "+name+"  "+p.paint(dim, receipt.Outcome(*e)))
		return
	}
	p.line(plain, "  "+p.paint(red, "✗")+" check "+name+"  "+p.paint(dim, receipt.Outcome(*e)))
	if lines := strings.Split(e.Content, "\n"); e.Content != e.Reason {
		for _, line := range lines[max(len(lines)-shownLines, 0):] {
			p.line(dim, "      "+text.Line(line, p.width-6))
		}
	}
}

// printReceipt shows a receipt as a result if something was checked, and otherwise as a note.
func (h *headless) printReceipt(r *receipt.Receipt) {
	switch {
	case r == nil || h.json:
	case r.Verdict == receipt.Unverified:
		h.progress.line(dim, "unverified: "+text.Count(len(r.Changed), "file")+" changed and no check ran; see --check and `reeve init`")
	case h.structured:
		h.progress.line(plain, strings.TrimSpace(r.Text()))
	default:
		h.progress.flush()
		fmt.Fprint(h.stdout, "\n"+r.Text())
		_ = h.stdout.Flush()
	}
}
