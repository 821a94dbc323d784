package intake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/workspace"
)

// maxMentions is how many @names of one prompt are looked up.
const maxMentions = 50

func attachFiles(_ context.Context, p *api.Prompt, in *session.Input) error {
	for _, path := range p.Files {
		in.Prepare = append(in.Prepare, func(ctx context.Context, scope *tool.Scope, m *chat.Message) error {
			if err := Attach(ctx, scope, m, path); err != nil {
				return api.Usagef("cannot attach a file: %w", err)
			}
			return nil
		})
	}
	return nil
}

// Attach adds a file or folder to a prompt, as the agent's read tool would show it.
// The path may end in a range of lines.
func Attach(ctx context.Context, scope *tool.Scope, m *chat.Message, path string) error {
	reader := *scope
	reader.Workspace = scope.Workspace.During("read", "")
	w := reader.Workspace
	shown, err := files.Render(ctx, &reader, files.ReadArgs{FilePath: path})
	if lines, ranged := files.ParseRange(path); ranged && errors.Is(err, fs.ErrNotExist) {
		shown, err = files.Render(ctx, &reader, lines)
	}
	if err != nil {
		return err
	}
	m.Add(chat.Note(w.Rights().Mask("Attached " + shown.Title + ":\n" + w.AsShown(shown.Text))))
	m.Attached = append(m.Attached, w.Touched()...)
	for _, file := range shown.Files {
		m.Add(chat.Part{Type: chat.FilePart, File: &file})
	}
	return nil
}

func (x *Intake) prepareMentions(_ context.Context, p *api.Prompt, in *session.Input) error {
	if p.Mentions {
		steered := func(ctx context.Context, in *hook.Steered) (hook.Outcome, error) {
			x.addMentions(ctx, &in.Scope, in.Message, api.Mentions(in.Message.Text()))
			return hook.Outcome{}, nil
		}
		in.Hooks = append(in.Hooks, hook.Hook{Name: "mentions", Steered: steered})
	}
	if p.Mentions && p.Command == "" {
		in.Prepare = append(in.Prepare, func(ctx context.Context, s *tool.Scope, m *chat.Message) error {
			x.addMentions(ctx, s, m, api.Mentions(ownWords(p)))
			return context.Cause(ctx)
		})
	}
	return nil
}

// addMentions attaches the files that a message names, and points out the
// subagents. The user and the model are told of a name that is neither.
func (x *Intake) addMentions(ctx context.Context, s *tool.Scope, m *chat.Message, names []string) {
	if len(names) > maxMentions {
		note := fmt.Sprintf("@%s and the mentions after it were not attached: only the first %d are", names[maxMentions], maxMentions)
		s.Publish(chat.NoticeEvent.New(note))
		m.Add(chat.Note(note))
	}
	for _, name := range names[:min(len(names), maxMentions)] {
		var note string
		err := Attach(ctx, s, m, name)
		if w := s.Workspace; errors.Is(err, fs.ErrNotExist) && w.Root() != w.Dir() { // a command's are written from the project's root
			err = Attach(ctx, s, m, x.Runtime.Config.Paths.Abs(w.Root(), name))
		}
		switch {
		case err == nil:
			continue
		case slices.Contains(x.Runtime.Roster.Subagents(), name):
			note = fmt.Sprintf("@%s is the subagent %s: delegate that part of the work to it.", name, name)
		case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, "./#"):
			// It may well be a person or a decorator, so the model is not sent looking for it.
			s.Publish(chat.NoticeEvent.New(fmt.Sprintf("@%s names no file or subagent, so it stays as text", name)))
			continue
		default:
			note = fmt.Sprintf("@%s was not attached: %v", name, err)
			s.Publish(chat.NoticeEvent.New(note))
		}
		m.Add(chat.Note(note))
	}
}

func attachExcerpts(_ context.Context, p *api.Prompt, in *session.Input) error {
	size := len(p.Text)
	for _, excerpt := range p.Excerpts {
		if size += len(excerpt.Text); size > api.MaxPrompt {
			return api.Usagef("with %s the prompt is over the limit of 32 MiB; attach less", excerpt.Name)
		}
		in.Prepare = append(in.Prepare, func(ctx context.Context, scope *tool.Scope, m *chat.Message) error {
			if err := attachExcerpt(ctx, scope, m, excerpt); err != nil {
				return api.Usagef("cannot attach %s: %w", excerpt.Name, err)
			}
			return nil
		})
	}
	return nil
}

func attachExcerpt(ctx context.Context, scope *tool.Scope, m *chat.Message, excerpt api.Excerpt) error {
	rights := scope.Workspace.Rights()
	if excerpt.Path != "" {
		resolved := scope.Workspace.RealPath(excerpt.Path)
		// An excerpt may start inside a protected segment, where nothing marks it as one.
		if rights.Redacts(resolved) {
			return Attach(ctx, scope, m, excerpt.Path)
		}
		read := func(path string) policy.Request { return policy.Request{Key: policy.Read, Tool: "read", Target: path} }
		if err := rights.Check(ctx, "", read(excerpt.Path), read(resolved)); err != nil {
			return err
		}
	}
	m.Add(noteOf(excerpt, rights.Mask))
	return nil
}

func noteOf(excerpt api.Excerpt, mask func(string) string) chat.Part {
	return chat.Note(mask(strings.ToValidUTF8("Attached "+excerpt.Name+":\n"+excerpt.Text, "\uFFFD")))
}

// maxListed is the most files that are offered for completion.
const maxListed = 100_000

// ListFiles returns, sorted, the files that a session's prompt may mention.
func (x *Intake) ListFiles(ctx context.Context, id string) (paths []string, err error) {
	w, err := x.Runtime.View(id)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	enough := errors.New("enough")
	err = w.Walk(ctx, workspace.WalkOptions{}, func(f workspace.WalkFile) error {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, strings.TrimPrefix(f.Path, w.Dir()+"/")); len(paths) >= maxListed {
			return enough
		}
		return nil
	})
	if slices.Sort(paths); errors.Is(err, enough) {
		err = nil
	}
	return paths, err
}
