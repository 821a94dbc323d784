// Package provider turns a model's name into a stream of its replies.
//
// A [Registry] lays the settings over the catalogue and finds credentials. A
// [Model] sends one request and returns one whole reply or one [*Error]:
// retries, stalls, cut streams and vendors' quirks all end here. Choosing
// another model, and shrinking a history that overflows, are left to the caller.
//
// A Registry and its models are safe for concurrent use; a [Cache] is not.
// No error from this package holds a credential.
package provider

import (
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/wire"
)

// Model is one model of one provider. Its fields must not be changed.
type Model struct {
	Ref  chat.ModelRef // without a variant: that goes in [Params]
	ID   string        // the name sent to the provider
	Name string

	// Limits in tokens; zero if unknown. Input is set only where it is less than Context.
	Context, Input, Output int

	Tools, Reasoning, Images, PDF, Temperature bool

	// Claude says which generation of Claude this is, and so whether it thinks
	// adaptively and takes an effort. Its Version is zero for other models.
	Claude wire.Claude

	// Warning is for the user: the model is not listed, so it is tried on trust.
	Warning string

	service  *service
	protocol catalog.Protocol
	manner   manner
	endpoint endpoint
	options  layers
	// warm says that the settings themselves allow a temperature.
	warm bool

	price        atomic.Pointer[Price] // nil while it is unknown
	quirks       atomic.Uint32         // a [wire.Quirk]: the manner's, less and plus what refusals have taught
	learntOutput atomic.Int64          // a lower output limit, from the provider's refusal
}

// MaxOutput returns the usual cap on a reply, in tokens.
func (m *Model) MaxOutput() int {
	switch limit := m.outputLimit(); {
	case limit > 0:
		return min(limit, m.service.usualOutput)
	case m.Context > 0:
		return min(max(m.Context/4, 1), m.service.usualOutput)
	}
	return m.service.usualOutput
}

func (m *Model) outputLimit() int {
	if learnt := m.learntOutput.Load(); learnt > 0 {
		return int(learnt)
	}
	return m.Output
}

// Params are an agent's and its hooks' choices for a request. Whatever they
// ask for is made valid for the model, or left out.
type Params struct {
	Variant           string
	Temperature, TopP *float64
	// SuggestedTemperature is a built-in agent's. It is sent only to a model that
	// does not reason, and whose entry in the settings says that it takes one.
	SuggestedTemperature *float64
	MaxOutput            int            // zero for [Model.MaxOutput]
	Options              map[string]any // OpenCode's names: thinking, effort, reasoningEffort...
	Headers              map[string]string
	NoTools              bool // keep the tools, and so the prompt cache, but forbid calls
}

// Request asks for the next reply of a conversation. In Messages every call has
// its result straight after it, no text is blank, and reasoning and opaque
// state are this model's own.
type Request struct {
	Session, Parent string
	System          string
	Tools           []chat.ToolSpec
	Messages        []*chat.Message
	Params          Params
	Cache           *Cache // nil for a request that stands alone

	impatient bool // a failure is reported at once, unless it can be repaired
}

// ProgressKind says what a [Progress] reports.
type ProgressKind int

// The kinds of progress.
const (
	Text      ProgressKind = iota // more of the answer
	Reasoning                     // more of the reasoning
	Call                          // a call has begun; Text names the tool
	Retry                         // the deltas so far are void; Text says why, Wait for how long
	Notice                        // a warning for the user
)

// Progress is news of a reply that is on its way.
type Progress struct {
	Kind    ProgressKind
	Text    string
	Attempt int // which retry comes next, from 1
	Wait    time.Duration
}
