package engine

import (
	"context"

	"github.com/reeve/reeve/internal/chat"
)

type unattendedKey struct{}

// Unattended returns a context for a prompt that nobody watches, on an engine
// where others may be watching theirs. Its asks, at any depth, are shown to
// nobody: they are refused, or with yes approved unless they insist on a person.
func Unattended(ctx context.Context, yes bool) context.Context {
	return context.WithValue(ctx, unattendedKey{}, yes)
}

// answerUnattended reports whether ctx is [Unattended], and if so answers.
func answerUnattended(ctx context.Context, ask chat.Ask) (chat.Answer, bool) {
	yes, unattended := ctx.Value(unattendedKey{}).(bool)
	if yes && ask.Approval != nil && !ask.Approval.Insist {
		return chat.Answer{Reply: chat.Once}, true
	}
	return chat.Answer{Reply: chat.Reject, Message: "Nobody is here to answer; go on without it, and say so in your answer."}, unattended
}
