package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/config/fetch"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	defaultTimeout = 600 * time.Second
	blockingExit   = 2
	maxSaid        = 20_000 // bytes of a hook's words that reach a model
)

var errTimeout = errors.New("it timed out")

// answer is what a hook said.
type answer struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Decision string         `json:"permissionDecision"`
		Reason   string         `json:"permissionDecisionReason"`
		Input    map[string]any `json:"updatedInput"`
		Context  string         `json:"additionalContext"`
	} `json:"hookSpecificOutput"`

	plain string // standard output that is not JSON
}

// blocks returns the reason if the hook said no.
func (a *answer) blocks() (reason string, blocked bool) {
	reason = cmp.Or(strings.TrimSpace(cmp.Or(a.Specific.Reason, a.Reason)), "a hook said no, without a reason")
	return text.Head(reason, maxSaid), a.Decision == "block" || a.Specific.Decision == "deny"
}

// call gives a hook its input and reads its answer.
func (c command) call(ctx context.Context, w *workspace.Workspace, input map[string]any) (a answer, err error) {
	h := c.ClaudeHook
	switch h.Type {
	case config.AskHook:
		a.Specific.Decision, a.Specific.Reason = "ask", fmt.Sprintf("the guard in %s needs your judgement: %s", h.Pos, text.Line(h.Prompt, 300))
		return a, nil
	case config.UntrustedHook:
		a.Specific.Decision, a.Specific.Reason = "ask", fmt.Sprintf("the guard in %s cannot check this until you run `reeve trust`", h.Pos)
		return a, nil
	case config.DenyHook:
		a.Decision, a.Reason = "block", fmt.Sprintf("disallowed-tools has %s (%s)", h.If, h.Pos)
		return a, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(wait.Seconds(h.Timeout), defaultTimeout), errTimeout)
	defer cancel()
	body, err := json.Marshal(input)
	if err != nil {
		return a, err
	}
	var result workspace.ProgramResult
	if h.Type == "http" {
		result.Stdout, err = fetch.Post(ctx, h.URL, h.Headers, body)
	} else {
		result, err = c.execute(ctx, w, body)
	}
	out := bytes.TrimSpace(result.Stdout)
	switch {
	case ctx.Err() != nil:
		return a, context.Cause(ctx)
	case err != nil:
		return a, err
	case result.Exit == blockingExit:
		a.Decision, a.Reason = "block", result.Stderr
	case result.Exit != 0:
		return a, fmt.Errorf("exit %d: %s", result.Exit, text.Line(result.Stderr, 200))
	case !bytes.HasPrefix(out, []byte("{")) || !json.Valid(out):
		a.plain = string(out)
	default:
		_ = json.Unmarshal(out, &a) // a field of the wrong type must not cancel a refusal beside it
	}
	return a, nil
}

// execute starts a command hook. One for the start of a session may leave variables for commands.
func (c command) execute(ctx context.Context, w *workspace.Workspace, input []byte) (workspace.ProgramResult, error) {
	env := slices.Concat([]string{"CLAUDE_PROJECT_DIR=" + filepath.Join(w.Root(), c.Below)}, c.Env)
	var places []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if places = append(places, "${"+name+"}", value); name == "CLAUDE_PLUGIN_DATA" && strings.Contains(c.Command+strings.Join(c.Args, ""), name) {
			_ = os.MkdirAll(value, 0o700) // the hook reports a folder that it cannot use
		}
	}
	// A shell fills the variables in itself, but not within single quotes, where Claude Code does.
	argv := []string{shellPath(), "-c", fillQuoted(c.Command, strings.NewReplacer(places...))}
	if c.Args != nil {
		argv = append([]string{c.Command}, c.Args...)
		for i, word := range argv {
			argv[i] = strings.NewReplacer(places...).Replace(word)
		}
	}
	program := workspace.Program{Argv: argv, Env: env, Writes: c.Event == "PostToolUse" && !c.Async}
	if c.Event != "SessionStart" {
		return w.Exec(ctx, program, input)
	}
	script, err := w.Spill("")
	if err != nil {
		return workspace.ProgramResult{}, err
	}
	defer os.Remove(script)
	program.Env = append(slices.Clip(env), "CLAUDE_ENV_FILE="+script)
	result, err := w.Exec(ctx, program, input)
	if err != nil {
		return result, err
	}
	variables, err := exported(ctx, w, script, env)
	c.runner.Export(variables)
	return result, err
}

// fillQuoted fills in the placeholders that directly follow a single quote.
func fillQuoted(command string, places *strings.Replacer) string {
	parts := strings.Split(command, "'${")
	for i, part := range parts[1:] {
		name, rest, _ := strings.Cut(part, "}")
		parts[i+1] = "${" + part
		if value := places.Replace("${" + name + "}"); value != "${"+name+"}" {
			parts[i+1] = strings.ReplaceAll(value, "'", `'\''`) + rest
		}
	}
	return strings.Join(parts, "'")
}
