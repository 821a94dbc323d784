// Package compact works out how to shorten a history: first by replacing old
// tool output with stubs, then by a summary. It is pure; the session asks the
// model and logs the result.
//
// A cut never parts a call from its result, and the user's words and the other
// anchors reach the new history by copying, never through a model.
package compact

import (
	"cmp"
	"math"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

const (
	// BytesPerToken is the rate at which text that no provider has counted is estimated.
	BytesPerToken = 4

	framing  = 48   // what a protocol wraps around one part
	fileSize = 6400 // what an image or a page weighs, in bytes of text
)

// WindowEvent records a model's real window, learnt from its provider's refusal.
const WindowEvent chat.Kind[Learnt] = "window"

// Learnt is one model's window, in tokens.
type Learnt struct {
	Model  string `json:"model"`
	Tokens int    `json:"tokens"`
}

// Window returns the most tokens that a request to the model may have, or 0 if that is unknown.
func Window(log *chat.Log, model *provider.Model) int {
	window := cmp.Or(model.Input, model.Context)
	if learnt, ok := WindowEvent.Last(log); ok && learnt.Model == model.Ref.String() && (window == 0 || learnt.Tokens < window) {
		return learnt.Tokens
	}
	return window
}

// ResultRoom returns the most bytes that one tool result should take: an eighth of
// the model's window, so that a few of them fit beside the work so far.
func ResultRoom(log *chat.Log, model *provider.Model) int {
	const least = 4000
	if window := Window(log, model); window > 0 {
		return max(window*BytesPerToken/8, least)
	}
	return math.MaxInt
}

// Tokens returns the size of the next request: the provider's last count in this
// epoch, plus an estimate of what is new. overhead is the bytes of the system
// prompt and the tools.
func Tokens(log *chat.Log, overhead int) int {
	messages := log.Messages()
	_, start := log.Epoch()
	for i := len(messages) - 1; i >= start; i-- {
		if u := messages[i].Usage; u.Input+u.Cache.Read+u.Cache.Write > 0 {
			return u.Total() + Size(messages[i+1:]...)/BytesPerToken
		}
	}
	return (overhead + Size(messages...)) / BytesPerToken
}

// Size estimates the bytes that messages take in a request.
func Size(messages ...*chat.Message) (size int) {
	for _, m := range messages {
		for _, p := range m.Parts {
			size += framing + len(p.Text) + strings.Count(p.Text, "\n")
			if p.Call != nil {
				size += framing + len(p.Call.Args)
			}
			if p.File != nil {
				size += fileSize
			}
		}
	}
	return size
}
