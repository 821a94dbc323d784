// Package shell provides the bash tool. The workspace judges, confines and
// supervises the command; this package words the outcome for a model.
package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed bash.md
var bashDoc string

// maxTimeout keeps an absurd number of milliseconds from overflowing.
const maxTimeout = 30 * 24 * time.Hour

type bashArgs struct {
	Command     string `json:"command"`
	Timeout     int64  `json:"timeout,omitzero" desc:"ms until it is killed"`
	Workdir     string `json:"workdir,omitzero" desc:"Instead of cd"`
	Cwd         string `json:"cwd,omitzero" schema:"-"` // a common slip, which would run the command in the wrong folder
	Background  bool   `json:"run_in_background,omitzero" desc:"e.g. for a server"`
	Terminal    bool   `json:"tty,omitzero" desc:"For a REPL, debugger or prompt"`
	Unsandboxed bool   `json:"unsandboxed,omitzero" desc:"Only after the sandbox blocked it"`
}

// Jobs keeps the commands that go on in the background.
type Jobs interface {
	// Adopt makes a running command a job of the call's session, and returns the
	// job's id. The job then owns the process.
	Adopt(*tool.Call, *workspace.Process) (id string, err error)
	// Detached closes when the user sends the session's command to the background.
	Detached(sessionID string) <-chan struct{}
}

// Bash returns the tool that runs a shell command. What a command leaves running becomes a job.
// A command that is only a patch for apply_patch goes to that tool.
func Bash(jobs Jobs, applyPatch *tool.Tool) *tool.Tool {
	t := tool.New(tool.Spec[bashArgs]{Name: "bash", Effect: chat.Executes, Doc: bashDoc, Needs: tool.ThroughWorkspace[bashArgs], Run: bash{jobs}.run})
	t.Forward = func(args string) (*tool.Tool, string) {
		if patchArgs, ok := asPatch(args); ok {
			return applyPatch, patchArgs
		}
		return nil, ""
	}
	return t
}

type bash struct{ jobs Jobs }

func (b bash) run(ctx context.Context, call *tool.Call, args bashArgs) (tool.Result, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return tool.Result{}, errors.New("command is empty; give the command to run")
	case args.Cwd != "" && args.Workdir == "":
		return tool.Result{}, errors.New("there is no argument cwd; give the folder as workdir")
	case args.Timeout < 0:
		return tool.Result{}, errors.New("timeout is negative; give milliseconds, or leave it out")
	}
	command := workspace.Command{
		Line: args.Command, Dir: args.Workdir, Unsandboxed: args.Unsandboxed, Terminal: args.Terminal, MayOutlast: true,
		Timeout: time.Duration(min(args.Timeout, maxTimeout.Milliseconds())) * time.Millisecond,
	}
	if args.Terminal {
		return b.inTerminal(ctx, call, command, args.Background)
	}
	if args.Background {
		return b.background(ctx, call, command)
	}
	command.Live, command.Detach = call.Output, b.jobs.Detached(call.SessionID)
	outcome, err := call.Workspace.Run(ctx, command)
	if err != nil {
		return tool.Result{Title: args.Command, Text: outcome.Output}, err
	}
	if outcome.Detached {
		return b.detached(call, outcome)
	}
	detail := b.ended(call, outcome)
	return tool.Result{Title: args.Command, Text: report(outcome, detail.TaskID), Detail: detail}, nil
}

// ended describes a command that has ended, and makes a job of what it left running.
func (b bash) ended(call *tool.Call, outcome workspace.Outcome) chat.CommandDetail {
	detail := chat.CommandDetail{Output: outcome.Output, Truncated: outcome.Truncated, OutputPath: outcome.OutputPath}
	if !outcome.TimedOut {
		detail.Exit = &outcome.Exit
	}
	if outcome.Survivors != nil {
		detail.TaskID, _ = b.jobs.Adopt(call, outcome.Survivors) // without a job they still end with reeve
	}
	return detail
}

func (b bash) background(ctx context.Context, call *tool.Call, command workspace.Command) (tool.Result, error) {
	process, err := call.Workspace.Start(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	return b.handOver(call, process, "Started in the background. ")
}

// inTerminal answers with the screen once the command has ended or seems to wait for
// keys. One that was asked to run in the background is a job even if it has ended.
func (b bash) inTerminal(ctx context.Context, call *tool.Call, command workspace.Command, background bool) (tool.Result, error) {
	process, err := call.Workspace.Start(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	patience := 30 * time.Second
	if background {
		patience = 5 * time.Second
	}
	if exited := process.Settle(ctx, patience); ctx.Err() == nil && (background || !exited) {
		screen := process.Output() + "\n\nThat is its screen so far."
		if strings.TrimSpace(process.Output()) == "" {
			screen = "Its screen is still empty."
		}
		return b.handOver(call, process, screen+" Type to it with background_input. ")
	}
	outcome, err := process.Wait(ctx)
	return tool.Result{Title: command.Line, Text: report(outcome, ""), Detail: b.ended(call, outcome)}, err
}

func (b bash) detached(call *tool.Call, outcome workspace.Outcome) (tool.Result, error) {
	if outcome.TimedOut {
		const late = "%s\nIt still runs after %s, so it is now a background job. To wait for its end, call background_output with block: true. "
		return b.handOver(call, outcome.Survivors, fmt.Sprintf(late, outcome.Output, outcome.Duration.Round(time.Second)))
	}
	return b.handOver(call, outcome.Survivors, outcome.Output+"\nThe user sent this to the background, where it still runs. ")
}

func (b bash) handOver(call *tool.Call, process *workspace.Process, lead string) (tool.Result, error) {
	id, err := b.jobs.Adopt(call, process)
	if err != nil {
		process.Stop()
		return tool.Result{}, err
	}
	return tool.Result{Title: process.Line, Text: lead + jobNote(id), Detail: chat.CommandDetail{TaskID: id}}, nil
}

func jobNote(id string) string {
	return "Read it with background_output and stop it with background_cancel.\ntask_id: " + id
}

// remark is something that a command's output does not tell, and what a model should do about it.
type remark struct{ fact, advice string }

func remarks(outcome workspace.Outcome, taskID string) (all []remark) {
	if outcome.TimedOut {
		all = append(all, remark{
			fmt.Sprintf("Timed out after %s and was stopped.", outcome.Duration.Round(10*time.Millisecond)),
			"If it needs longer, leave timeout out; if it waits for input, set tty: true.",
		})
	} else if outcome.Exit != 0 {
		all = append(all, remark{fact: fmt.Sprintf("Exit code %d", outcome.Exit)})
	}
	if strings.Contains(outcome.Output, "apply_patch: command not found") || strings.Contains(outcome.Output, "apply_patch: not found") {
		all = append(all, remark{"apply_patch is a tool, not a program, so nothing was patched.", "Call the apply_patch tool with the patch as patchText."})
	}
	for _, refusal := range outcome.Refusals {
		all = append(all, remark{fact: "A call of it was refused: " + refusal})
	}
	if outcome.Sandbox != "" {
		all = append(all, remark{outcome.Sandbox, "Do not work around it. If the task needs this, run the command again with unsandboxed: true, which asks the user."})
	}
	if taskID != "" {
		all = append(all, remark{"A process that it started is still running.", jobNote(taskID)})
	} else if outcome.Survivors != nil {
		all = append(all, remark{fact: "A process that it started is still running; its further output is not shown."})
	}
	return all
}

// report returns the output, followed by whatever else the model must know.
func report(outcome workspace.Outcome, taskID string) string {
	var notes []string
	for _, r := range remarks(outcome, taskID) {
		notes = append(notes, strings.TrimSuffix(r.fact+" "+r.advice, " "))
	}
	output := outcome.Output
	if strings.TrimSpace(output) == "" {
		output = "(no output)"
	}
	if notes == nil {
		return output
	}
	return strings.TrimRight(output, "\n") + "\n\n<shell_metadata>\n" + strings.Join(notes, "\n") + "\n</shell_metadata>"
}
