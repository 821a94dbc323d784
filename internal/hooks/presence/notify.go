package presence

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// Notification returns the hook that calls the user back to an interactive
// session, through the desktop where there is one and otherwise the terminal.
func Notification(interactive bool, env environ.Env) hook.Hook {
	o := &struct {
		Sound        bool `json:"sound"`
		Desktop      bool `json:"desktop"`
		AfterSeconds int  `json:"after_seconds" min:"0"` // a prompt that took less finds the user still there
	}{Desktop: true, AfterSeconds: 10}
	notify := func(ctx context.Context, in *tool.Scope, notice string) (hook.Outcome, error) {
		if !interactive || notice == "" {
			return hook.Outcome{}, nil
		}
		attention := chat.Attention{Text: text.Line(notice, 150), Sound: o.Sound}
		if argv := desktop(runtime.GOOS, env, attention.Text); o.Desktop && argv != nil {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			if result, err := in.Workspace.Exec(ctx, workspace.Program{Argv: argv}, nil); err == nil && result.Exit == 0 {
				attention.Text = "" // only the sound is left to the terminal
			}
		}
		in.Publish(chat.AttentionEvent.New(attention))
		return hook.Outcome{}, nil
	}
	return hook.Hook{
		Name: "session-notification", Options: o,
		Waiting: func(ctx context.Context, in *hook.Waiting) (hook.Outcome, error) {
			return notify(ctx, &in.Scope, in.Notice)
		},
		Stopped: func(ctx context.Context, in *hook.Stopped) (hook.Outcome, error) {
			return notify(ctx, &in.Scope, ending(in, time.Duration(o.AfterSeconds)*time.Second))
		},
	}
}

// ending says how a top session's prompt ended, or "" if the user knows already.
func ending(in *hook.Stopped, after time.Duration) string {
	prompts, reply := in.Log.Prompts(), in.Log.LastReply()
	switch {
	case in.Level > 1, errors.Is(in.Err, context.Canceled), len(prompts) == 0, time.Since(time.UnixMilli(prompts[len(prompts)-1].Start)) < after:
		return ""
	case in.Err != nil:
		return "Stopped: " + in.Err.Error()
	case reply == nil:
		return "Done"
	}
	return "Done: " + reply.Text()
}

// desktop returns the command that shows a notice, or nil where there is no
// desktop. The text is always an argument, never part of a script.
func desktop(system string, env environ.Env, notice string) []string {
	switch {
	case env("SSH_CONNECTION") != "":
		return nil
	case system == "darwin":
		return []string{"osascript", "-e", "on run argv", "-e", `display notification (item 1 of argv) with title "reeve"`, "-e", "end run", "--", notice}
	case env("DISPLAY") != "" || env("WAYLAND_DISPLAY") != "":
		return []string{"notify-send", "--", "reeve", strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(notice)}
	}
	return nil
}
