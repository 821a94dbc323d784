package session

import (
	"context"
	_ "embed"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

const titleWithin = 30 * time.Second

//go:embed title.md
var titlePrompt string

// Title asks a model to name a session by its prompt. The reply says what that cost.
func (rt *Runtime) Title(ctx context.Context, id string, ref chat.ModelRef, prompt string) (title string, reply *chat.Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, titleWithin)
	defer cancel()
	model, err := rt.Models.Resolve(ctx, ref)
	if err != nil {
		return "", nil, err
	}
	reply, err = model.Stream(ctx, &provider.Request{
		Session: id, System: titlePrompt, Params: provider.Params{Variant: "quick", MaxOutput: 1024},
		Messages: []*chat.Message{chat.NewMessage(chat.User, chat.Text(text.Head(prompt, 4000)))},
	}, nil)
	if err != nil {
		return "", nil, err
	}
	title, _, _ = strings.Cut(strings.TrimSpace(reply.Text()), "\n")
	return text.Line(strings.Trim(title, "\"'`#*. "), 60), reply, nil
}
