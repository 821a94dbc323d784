package mcp

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

const maxPath = 4096

// texts yields every string in a JSON value, with the name of the member that holds it.
func texts(name string, value any) iter.Seq2[string, string] {
	var walk func(name string, value any, yield func(string, string) bool) bool
	walk = func(name string, value any, yield func(string, string) bool) bool {
		switch value := value.(type) {
		case string:
			return yield(name, value)
		case []any:
			return !slices.ContainsFunc(value, func(item any) bool { return !walk(name, item, yield) })
		case map[string]any:
			for name, member := range value {
				if !walk(name, member, yield) {
					return false
				}
			}
		}
		return true
	}
	return func(yield func(string, string) bool) { walk(name, value, yield) }
}

// leaks reports whether arguments hold anything that is kept from models.
func leaks(w *workspace.Workspace, args map[string]any) bool {
	for _, value := range texts("", args) {
		if shown, err := redact(w, value); err != nil || w.Rights().Mask(shown) != value {
			return true
		}
	}
	return false
}

// redact hides the marked segments in text that is no file's.
func redact(w *workspace.Workspace, text string) (string, error) {
	name := w.Abs("mcp-text")
	if !w.Rights().Redacts(name) {
		return text, nil
	}
	shown, err := w.Rights().Redact(name, []byte(text))
	return string(shown), err
}

// failure returns the error of a request, which may be in the server's own words, redacted if its results are.
func failure(w *workspace.Workspace, err error, redacted bool) error {
	if !redacted {
		return err
	}
	said, blocked := redact(w, err.Error())
	if blocked != nil {
		return blocked
	}
	return errors.New(said)
}

// checkFiles puts the files that a call names to a local server through the
// read and edit rules. Which folders the server may reach is the user's choice
// in its own settings, so external_directory does not ask again.
func (t remoteTool) checkFiles(ctx context.Context, call *tool.Call, args map[string]any) error {
	w := call.Workspace
	for name, value := range texts("", args) {
		path, ok := localPath(name, value)
		if !ok {
			continue
		}
		if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") && t.server.Settings.Cwd != "" {
			path = t.server.Settings.Cwd + "/" + path
		}
		if err := checkRead(ctx, call, path); err != nil {
			return err
		}
		edit := policy.Request{Key: policy.Edit, Tool: t.id, Target: w.RealPath(path)}
		if d := w.Rights().Judge(edit); t.writes() && (d.Action == config.Deny || d.Key != policy.External) {
			if err := w.Rights().Check(ctx, call.ID, edit); err != nil {
				return err
			}
			if w.HasSegments(path) {
				return fmt.Errorf("%s has protected lines, which an MCP server would not respect; use the edit tool", path)
			}
			if t.named("move", "rename", "delete") && t.holdsProtected(ctx, w, edit.Target) {
				return fmt.Errorf("%s holds files that the rules protect; name the other files one by one", path)
			}
		}
	}
	return nil
}

// holdsProtected reports whether a folder of the project has a file that the
// agent may not read or may not change, which a move would take from under its rule.
func (t remoteTool) holdsProtected(ctx context.Context, w *workspace.Workspace, dir string) bool {
	if files, folders := w.Glance(dir, 1); len(files)+len(folders) == 0 || !filesys.Within(w.Root(), dir) {
		return false
	}
	var found atomic.Bool
	options := workspace.WalkOptions{Path: dir, NoIgnore: true, Skipped: func(string, error) { found.Store(true) }}
	err := w.Walk(ctx, options, func(f workspace.WalkFile) error {
		if w.Rights().Judge(policy.Request{Key: policy.Edit, Tool: t.id, Target: f.Path}).Action == config.Deny {
			found.Store(true)
		}
		return nil
	})
	return err != nil || found.Load()
}

// checkRead refuses a file that the agent could not read whole.
func checkRead(ctx context.Context, call *tool.Call, path string) error {
	w := call.Workspace
	target := w.RealPath(path)
	if w.Rights().CanRead(target) && !w.Rights().Redacts(target) || w.HashOf(target) == "" {
		return nil
	}
	shown, err := w.ReadFile(ctx, path)
	if err == nil && workspace.Hash(shown) != w.HashOf(target) {
		err = fmt.Errorf("%s has protected lines, which an MCP server would show; use the read tool", path)
	}
	return err
}

// localPath returns the file that an argument names, going by the argument's name.
func localPath(name, value string) (string, bool) {
	if path := filesys.FromURI(value); path != "" {
		return path, true
	}
	name = strings.ToLower(name)
	named := text.Mentions(name, "path", "file", "source", "destination", "director", "folder")
	return value, named && value != "" && len(value) < maxPath && !strings.ContainsAny(value, "\n\x00") && !strings.Contains(value, "://")
}

// writes reports whether the tool says, or its name suggests, that it changes the files that it names.
func (t remoteTool) writes() bool {
	if t.readOnly() {
		return false
	}
	return t.Annotations != nil && t.Annotations.DestructiveHint != nil ||
		t.named("write", "edit", "create", "move", "rename", "delete", "replace", "append", "insert", "patch", "save", "update")
}

func (t remoteTool) named(verbs ...string) bool {
	name := strings.ToLower(t.Name)
	return text.Mentions(name, verbs...)
}
