package eval

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// SessionsVariable names the variable that gives a reeve another folder for its sessions.
// An attempt's are not the user's, and must not show an agent the user's.
const SessionsVariable = "REEVE_SESSIONS_DIR"

// The exit codes of reeve run that matter here, and those of a shell that could not start a program.
const (
	exitError, exitUsage, exitHalted = 1, 2, 4
	exitCannotRun, exitNotFound      = 126, 127
)

// brief is all that an agent is told.
func (r *run) brief(t task) string {
	return "Make the change that this commit message describes. Nobody can answer questions.\n\n<message>\n" + t.Message +
		"\n</message>\n\nThe tests run with: " + r.Check + "\n"
}

// attempt has a contender work on a new copy, and scores what it leaves.
func (r *run) attempt(ctx context.Context, t task, who Contender) (Result, error) {
	result := Result{Commit: t.ID, Subject: t.Subject(), Model: who.Name, Log: filepath.Join(r.ledger.dir, resultKey(t, who)+".log")}
	c, err := r.checkOut(ctx, t, false)
	if err != nil {
		return result, err
	}
	files := tree.Open("", c.root, r.workspace.Config().Env)
	before, err := files.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return result, err
	}
	if err := c.work(ctx, who, &result); err != nil || result.Error != "" {
		return result, err
	}
	after, err := files.Snapshot(ctx, tree.SnapshotOptions{})
	if err != nil {
		return result, err
	}
	if err := c.takeTests(ctx, tree.Paths(tree.Diff(before, after))); err != nil {
		return result, err
	}
	evidence, err := c.check(ctx)
	if evidence.TimedOut {
		result.CheckTimedOutAfter = r.CheckTimeout.Seconds()
	}
	if result.Solved = t.metBy(evidence); !result.Solved {
		result.Failing = slices.DeleteFunc(evidence.Report.Failing(), func(name string) bool { return slices.Contains(t.Failing, name) })
	}
	return result, err
}

// work runs the agent, and fills in what it spent and what it claims.
func (c *checkout) work(ctx context.Context, who Contender, result *Result) error {
	r := c.run
	program, err := c.program(who)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(result.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	began := time.Now()
	agent, err := r.workspace.Spawn(ctx, program)
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.WriteString(agent.Stdin, r.brief(c.task)) // an agent need not read it there
		_ = agent.Stdin.Close()
	}()
	limit := r.Timeout
	if who.Args != nil {
		limit += time.Minute // reeve keeps the time itself, and then says what it spent
	}
	bounded, stop := context.WithTimeout(ctx, limit)
	defer stop()
	var said account
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		said.follow(agent.Stdout, log, r.workspace.Rights().Mask, func() {
			if who.Args == nil && r.MaxCost > 0 && r.spent+said.cost() >= r.MaxCost {
				stop()
			}
		})
	}()
	stopped := false
	select {
	case <-agent.Done():
		// What it left running may hold its output open.
		_ = agent.Stdout.SetReadDeadline(time.Now().Add(5 * time.Second))
		<-heard
	case <-bounded.Done():
		stopped = true
	}
	agent.Stop()
	<-heard
	complaints := r.workspace.Rights().Mask(agent.Output())
	_, _ = io.WriteString(log, complaints) // the log is only for people
	result.Seconds, result.Cost, result.Requests = time.Since(began).Round(time.Millisecond).Seconds(), said.cost(), said.requests
	r.spent += result.Cost
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if said.uncounted { // it was cut short through no fault of its own, as every other attempt would be
		return &SetupError{text.Line(who.Name, 100), session.Uncounted}
	}
	return r.judgeEnd(who, ending{agent.Exit(), stopped, said.verdict, text.Line(text.Tail(strings.TrimSpace(complaints), 400), 400)}, result)
}

// ending is how an agent's program ended.
type ending struct {
	exit      int
	stopped   bool // by a limit of the eval's
	verdict   receipt.Verdict
	complaint string
}

// judgeEnd sets the result's verdict, or its error. It returns an error if the whole run must end.
func (r *run) judgeEnd(who Contender, end ending, result *Result) error {
	own := who.Args != nil
	halted := end.stopped || own && end.exit == exitHalted
	switch {
	case halted && r.MaxCost > 0 && r.spent >= r.MaxCost: // that says nothing of the agent
		return ErrBudget
	case halted:
		result.Verdict = Halted
		if limit := r.Timeout.Seconds(); result.Seconds >= limit {
			result.TimedOutAfter = limit
		}
	case end.exit == exitCannotRun, end.exit == exitNotFound, own && end.exit == exitUsage:
		return &SetupError{text.Line(who.Name, 100), end.complaint}
	case own && (end.exit == exitError || end.verdict == ""):
		result.Verdict, result.Error = Broken, fmt.Sprintf("exit %d: %s", end.exit, end.complaint)
	case end.verdict != "":
		result.Verdict = string(end.verdict)
	case end.exit == 0:
		result.Verdict = Done
	default:
		result.Verdict = string(receipt.Failed)
	}
	return nil
}

// account is what an agent's JSON events say. OpenCode's are read like reeve's.
type account struct {
	requests     int
	steps, total float64 // the cost of the top session's requests, and that of all agents by the receipt
	verdict      receipt.Verdict
	uncounted    bool // reeve halted because its provider reports no token counts
}

func (a *account) cost() float64 { return max(a.steps, a.total) }

// follow copies an agent's output to the log until it ends, and calls spent after each request.
func (a *account) follow(output io.Reader, log io.Writer, mask func(string) string, spent func()) {
	const longestEvent = 16 << 20
	lines := bufio.NewReaderSize(output, longestEvent)
	for {
		line, err := lines.ReadSlice('\n')
		_, _ = io.WriteString(log, mask(string(line))) // the log is only for people
		var event struct {
			Type    string
			Part    struct{ Cost float64 }
			Receipt struct {
				Verdict receipt.Verdict
				Cost    float64
			}
		}
		_ = json.Unmarshal(line, &event) // any other line has no type
		switch event.Type {
		case "step_finish":
			a.requests, a.steps = a.requests+1, a.steps+event.Part.Cost
			spent()
		case "halt":
			a.uncounted = a.uncounted || bytes.Contains(line, []byte(session.Uncounted))
		case "receipt":
			a.verdict, a.total = event.Receipt.Verdict, event.Receipt.Cost
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
