package engine

import (
	"context"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/tool"
)

// Excerpt is text that a client attaches itself, such as a selection or an unsaved buffer.
type Excerpt struct {
	Name string
	Path string // the file that it is from, if any, whose rules then apply to it
	Text string
}

func (e *Engine) wireExcerpts() error {
	e.preparers = append(e.preparers, attachExcerpts)
	return nil
}

func attachExcerpts(_ context.Context, p *Prompt, in *session.Input) error {
	size := len(p.Text)
	for _, excerpt := range p.Excerpts {
		if size += len(excerpt.Text); size > MaxPrompt {
			return Usagef("with %s the prompt is over the limit of 32 MiB; attach less", excerpt.Name)
		}
		in.Prepare = append(in.Prepare, func(ctx context.Context, scope *tool.Scope, m *chat.Message) error {
			if err := excerpt.attach(ctx, scope, m); err != nil {
				return Usagef("cannot attach %s: %w", excerpt.Name, err)
			}
			return nil
		})
	}
	return nil
}

func (x Excerpt) attach(ctx context.Context, scope *tool.Scope, m *chat.Message) error {
	rights := scope.Workspace.Rights()
	if x.Path != "" {
		resolved := scope.Workspace.RealPath(x.Path)
		// An excerpt may start inside a protected segment, where nothing marks it as one.
		if rights.Redacts(resolved) {
			return attach(ctx, scope, m, x.Path)
		}
		read := func(path string) policy.Request { return policy.Request{Key: policy.Read, Tool: "read", Target: path} }
		if err := rights.Check(ctx, "", read(x.Path), read(resolved)); err != nil {
			return err
		}
	}
	text := strings.ToValidUTF8("Attached "+x.Name+":\n"+x.Text, "\uFFFD")
	m.Add(chat.Part{Type: chat.TextPart, Synthetic: true, Text: rights.Mask(text)})
	return nil
}
