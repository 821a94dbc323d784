package checker

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/report"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

// DefaultTimeout is how long a command may take unless somebody says otherwise.
const DefaultTimeout = 600 * time.Second

// Evidence keeps this much of the start and of the end of a long output.
const keptHead, keptTail = 4 << 10, 8 << 10

// Judge has a fresh validator answer a question about the files in w.
type Judge func(ctx context.Context, w *workspace.Workspace, question string) (yes bool, evidence string, err error)

// Runner runs checks in one workspace.
type Runner struct {
	Workspace *workspace.Workspace
	Timeout   time.Duration // for a command that sets none; zero means DefaultTimeout
	Judge     Judge         // with nil, a judge check fails
	Live      func(string)  // if set, gets a command's output as it comes
}

// Run runs a check. If approved, the user wrote it: its command skips the rules
// and keeps the sandbox. The only error is that of ctx. Tree is the caller's to set.
func (r Runner) Run(ctx context.Context, c check.Check, approved bool) (check.Evidence, error) {
	began := time.Now()
	e := check.Evidence{Type: check.FileContent, Source: c.String(), Time: began.UnixMilli()}
	failure := c.Validate()
	re, _ := c.Pattern()
	switch {
	case failure != nil:
	case c.Run != "":
		e.Type = check.TestOutput
		failure = r.command(ctx, c, re, approved, &e)
	case c.File != "":
		e.Content, failure = r.file(ctx, c, re)
	case c.Absent != "":
		e.Content, failure = r.absent(ctx, c, re)
	default:
		e.Type = check.ManualCheck
		e.Content, failure = r.judge(ctx, c.Judge)
	}
	if ctx.Err() != nil {
		failure = errors.New("it was stopped")
	}
	if e.Passed = failure == nil; failure != nil {
		e.Reason = failure.Error()
	}
	e.Content = cmp.Or(text.Ends(strings.TrimSpace(e.Content), keptHead, keptTail, "\n[… cut …]\n"), e.Reason, "exit 0, no output")
	e.Seconds = float64(time.Since(began).Milliseconds()) / 1000
	return e, context.Cause(ctx)
}

func (r Runner) command(ctx context.Context, c check.Check, expect *regexp.Regexp, approved bool, e *check.Evidence) error {
	timeout := cmp.Or(wait.Seconds(c.Timeout), r.Timeout, DefaultTimeout)
	w := r.Workspace
	if approved {
		w = w.Delegated()
	}
	// The rules judge a model's line as it is written, and a pattern expects the output of that.
	line, verbose := c.Run, false
	if approved && c.Expect == "" {
		line, verbose = report.Verbose(c.Run)
	}
	began := time.Now()
	out, err := w.Run(ctx, workspace.Command{Line: line, Timeout: timeout, Approved: approved, Live: r.Live, Sweep: true})
	lingered := out.Survivors != nil && !ends(ctx, out.Survivors)
	if err != nil {
		return fmt.Errorf("it could not run: %w", err)
	}
	shown := out.Output
	if verbose {
		shown = condensed(out)
	}
	e.Content, e.Exit = strings.TrimSpace(shown+"\n"+out.Sandbox+strings.Join(out.Refusals, "\n")), &out.Exit
	e.Report, e.TimedOut, e.Hindered = r.readReport(c.Run, out, began), out.TimedOut, out.Sandbox != "" || len(out.Refusals) > 0
	switch {
	case out.TimedOut:
		return fmt.Errorf("it was stopped after the timeout of %v", timeout)
	case out.Exit == 127:
		return errors.New("exit 127: a command was not found")
	case out.Exit != 0:
		return fmt.Errorf("exit %d", out.Exit)
	case lingered:
		return errors.New("it exited 0 but left a process running, which was stopped; a check must end what it starts")
	case !printed(expect, out):
		return fmt.Errorf("its output does not match /%s/", c.Expect)
	}
	return nil
}

// ends gives what a command left behind, such as a pipe's last stage, a moment
// to end by itself, and then stops it.
func ends(ctx context.Context, p *workspace.Process) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	defer p.Stop()
	_, err := p.Wait(ctx)
	return err == nil
}

// printed searches all of an output.
func printed(re *regexp.Regexp, out workspace.Outcome) bool {
	if !out.Truncated {
		return re.MatchString(out.Output)
	}
	whole := wholeOutput(out)
	defer whole.Close()
	return re.MatchString(text.Tail(out.Output, keptTail)) || re.MatchReader(bufio.NewReader(whole))
}

func (r Runner) judge(ctx context.Context, question string) (string, error) {
	if r.Judge == nil {
		return "", errors.New("a judge check needs a model")
	}
	yes, evidence, err := r.Judge(ctx, r.Workspace, question)
	switch {
	case err != nil:
		return evidence, fmt.Errorf("the validator gave no verdict: %w", err)
	case !yes:
		return evidence, errors.New("the validator said no")
	case strings.TrimSpace(evidence) == "":
		return "", errors.New("the validator said yes without evidence")
	}
	return evidence, nil
}
