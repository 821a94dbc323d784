// Package wire says what a model protocol is, and holds what the protocols
// share: server-sent events, the reply being put together, and JSON helpers.
//
// A protocol only translates. It does no I/O of its own, keeps no state between
// calls, and encodes the same input to the same bytes, which is what keeps a
// provider's prompt cache warm.
package wire

import (
	"io"

	"github.com/reeve/reeve/api/chat"
)

// Protocol translates for one model. A request's body is one JSON object: the
// Fields, then the Preamble, then the turns with commas between them, then "]}".
type Protocol interface {
	// Fields returns the small members of a request, which may differ each time. There is at least one.
	Fields(Settings) map[string]any
	// Preamble encodes the tools and the system prompt, and opens the list of turns.
	Preamble(system string, tools []chat.ToolSpec) Preamble
	// Joins reports whether a message of role next belongs to the same turn as
	// the message of role last before it.
	Joins(last, next chat.Role) bool
	// Turn encodes messages as elements of the list, or as nothing. The
	// message before them, if any, had the role after.
	Turn(messages []*chat.Message, after chat.Role) []byte
	// Mark says how to mark a turn, other than the model's own, for caching.
	Mark() Mark
	// Read reads a streamed reply up to its last event. It returns nil at the
	// end of the input too: the reply is whole only if its Finish is set.
	Read(body io.Reader, reply *Reply) error
}

// Preamble is the encoded start of a conversation.
type Preamble struct {
	JSON     []byte
	Open     bool     // the list already has an element
	Skipped  []string // tools that were left out
	Warnings []string // and why
}

// Mark is text to insert FromEnd bytes before the end of a turn. The zero
// value is for providers that cache without being asked.
type Mark struct {
	Text    string
	FromEnd int
}

// Model is what a protocol needs to know of its model.
type Model struct {
	ID        string
	Reasoning bool
	Claude    Claude
	Quirks    Quirk
	EchoField string // where reasoning goes back, with the quirk [Echo]
}

// Settings are the choices made for one request.
type Settings struct {
	Session           string
	MaxOutput         int // the usual cap on a reply
	OutputLimit       int // the most that the model can write; zero if unknown
	Temperature, TopP *float64
	Options           Options
	Tools             bool // the request has tools
	NoCalls           bool // but the model may not call them
}

// ToolRun is the usual [Protocol.Joins]: the results of one reply's calls form one turn.
type ToolRun struct{}

// Joins implements [Protocol].
func (ToolRun) Joins(last, next chat.Role) bool { return last == chat.Tool && next == chat.Tool }
