package gate

import "context"

type yesKey struct{}

// WithYes returns the context of work whose asks are all approved in advance, apart from those that insist on a person.
func WithYes(ctx context.Context) context.Context { return context.WithValue(ctx, yesKey{}, true) }

// Yes reports whether a context comes from [WithYes].
func Yes(ctx context.Context) bool { return ctx.Value(yesKey{}) != nil }
