// Package edits holds the hooks that belong to the file tools: one keeps a model
// from overwriting what it has not seen, and one helps it past a failed edit.
package edits

import (
	"context"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
)

// Hooks returns write-existing-file-guard and edit-error-recovery.
func Hooks() []hook.Hook {
	return []hook.Hook{
		{Name: "write-existing-file-guard", Calling: guard},
		{Name: "edit-error-recovery", Called: recovery},
	}
}

func guard(_ context.Context, in *hook.Calling) (hook.Outcome, error) {
	for _, intent := range Intents(in.Call) {
		if !intent.Overwrites {
			continue
		}
		now, ok := in.Workspace.Replaces(in.Workspace.Respell(intent.Path))
		if !ok {
			continue
		}
		if problem := unseen(in.Log, now); problem != "" {
			reason := in.Workspace.Rel(intent.Path) + " " + problem + ", so nothing was written. Read it first, or change only part of it."
			return hook.Outcome{Action: hook.Refuse, Reason: reason}, nil
		}
	}
	return hook.Outcome{}, nil
}

// unseen says why the session does not know a file as it is now, if so. An edit
// proves only the lines that it matched, so the session's edits are followed
// back until they reach a read, or a write of the whole file.
func unseen(log *chat.Log, now chat.Touch) (problem string) {
	const unread, changed = "already exists and has not been read in this session", "has changed since it was last read"
	last, ok := log.File(now.Path)
	switch {
	case !ok:
		return unread
	case last.Hash != now.Hash:
		return changed
	case last.Base == "":
		return ""
	}
	want := now.Hash
	for _, m := range slices.Backward(log.Messages()) {
		for _, t := range m.Touched() {
			switch {
			case t.Path != now.Path:
			case t.Hash != want:
				return changed
			case t.Base == "":
				return ""
			default:
				want = t.Base
			}
		}
	}
	return "has been edited but not read"
}
