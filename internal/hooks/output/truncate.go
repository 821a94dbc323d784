// Package output has the hooks that shape what a model is told of a call that has ended.
package output

import (
	"context"
	"fmt"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// Hooks returns the package's hooks.
func Hooks(limits config.ToolOutput) []hook.Hook {
	// Tools page their own output at the default number of lines, so only another number binds here.
	if limits.MaxLines == config.Defaults().ToolOutput.MaxLines {
		limits.MaxLines = 0
	}
	return []hook.Hook{truncator(limits), commentChecker()}
}

func truncator(limits config.ToolOutput) hook.Hook {
	return hook.Hook{Name: "tool-output-truncator", Options: &limits, Called: func(_ context.Context, in *hook.Called) (hook.Outcome, error) {
		limits := limits
		if !in.Result.Pinned { // instructions are of no use in part, so only the user's limit binds them
			limits.MaxBytes = min(limits.MaxBytes, compact.ResultRoom(in.Log, in.Model))
		}
		in.Result.Text = Cut(in.Workspace, in.Result.Text, limits)
		return hook.Outcome{}, nil
	}}
}

// Cut holds a masked text to the limits, and says where all of it can be found.
func Cut(w *workspace.Workspace, whole string, limits config.ToolOutput) string {
	head, tail := ends(whole, limits)
	if len(head)+len(tail) >= len(whole) {
		return whole
	}
	where := ""
	if path, err := w.Spill(whole); err == nil {
		where = fmt.Sprintf("; read or grep %s for all of it", path)
	}
	marker := protect.LeftOut(strings.Contains(whole, protect.Marker), head, tail)
	return fmt.Sprintf("%s\n[%d bytes left out%s]%s\n%s", head, len(whole)-len(head)-len(tail), where, marker, tail)
}

// ends returns the start and the end of s that fit the limits. They overlap if all of it does.
func ends(s string, limits config.ToolOutput) (head, tail string) {
	const note = 300 // bytes kept for the words between them
	head, tail = s, s
	if len(s) > limits.MaxBytes {
		half := max(limits.MaxBytes-note, limits.MaxBytes/2) / 2
		head, tail = text.Head(s, half), text.Tail(s, half)
	}
	if half := (limits.MaxLines + 1) / 2; half > 0 && strings.Count(s, "\n") > limits.MaxLines {
		first, last := strings.SplitAfter(head, "\n"), strings.SplitAfter(tail, "\n")
		head, tail = strings.Join(first[:min(half, len(first))], ""), strings.Join(last[max(len(last)-half, 0):], "")
	}
	return head, tail
}
