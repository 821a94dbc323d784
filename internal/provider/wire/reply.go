package wire

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// MaxReply is the most bytes that one reply may hold.
const MaxReply = 32 << 20

// blockCost counts against MaxReply for each block, so that endless empty ones end too.
const blockCost = 1024

// ErrTooLarge ends a reply that passes [MaxReply].
var ErrTooLarge = errors.New("the reply is larger than the limit of 32 MiB")

// Fault is an error that a server sent inside a stream, in its own JSON.
type Fault struct{ Body []byte }

func (f *Fault) Error() string { return string(f.Body) }

// NewFault returns a fault that holds a copy of an event.
func NewFault(data []byte) error { return &Fault{Body: append([]byte(nil), data...)} }

// Watcher follows a reply as it arrives.
type Watcher interface {
	// Alive is called when the reply begins and whenever it grows, never for a keep-alive.
	Alive()
	// Delta is called with new text or reasoning, and with the name of each call.
	Delta(kind chat.PartType, text string)
}

// Reply is a model's answer, being put together.
type Reply struct {
	Usage  chat.Usage
	Cost   float64 // if the provider states it
	Finish chat.Finish

	Watcher Watcher
	// OpenModel says that the model may be run with a chat template that starts its reasoning for it.
	OpenModel bool

	blocks  []*Block
	opening opening
	size    int
	begun   bool
}

// Block is one part of a reply.
type Block struct {
	Type     chat.PartType
	ID, Name string // of a call
	Opaque   json.RawMessage

	text strings.Builder // or a call's arguments
}

// Text returns the text or the arguments so far.
func (b *Block) Text() string { return b.text.String() }

// Begin notes that the model has started to answer.
func (r *Reply) Begin() {
	if !r.begun {
		r.begun = true
		r.Watcher.Alive()
	}
}

// Open starts a block.
func (r *Reply) Open(kind chat.PartType) *Block {
	b := &Block{Type: kind}
	r.blocks = append(r.blocks, b)
	r.Grow(blockCost)
	return b
}

// Continue returns the latest block if it is of this kind, and else starts one.
func (r *Reply) Continue(kind chat.PartType) *Block {
	if n := len(r.blocks); n > 0 && r.blocks[n-1].Type == kind {
		return r.blocks[n-1]
	}
	return r.Open(kind)
}

// Write adds text, or arguments, to a block.
func (r *Reply) Write(b *Block, text string) {
	if text == "" {
		return
	}
	b.text.WriteString(text)
	r.Grow(len(text))
	if b.Type == chat.TextPart && r.opening.block == nil {
		r.opening.block = b
	}
	switch {
	case b == r.opening.block:
		r.opening.show(r.Watcher)
	case b.Type != chat.CallPart:
		r.Watcher.Delta(b.Type, text)
	}
}

// Name gives a call its name, unless it has one.
func (r *Reply) Name(b *Block, name string) {
	if b.Name == "" && name != "" {
		b.Name = name
		r.Grow(len(name))
		r.Watcher.Delta(chat.CallPart, name)
	}
}

// Grow counts n bytes of content that are kept outside the blocks' text.
func (r *Reply) Grow(n int) {
	if n > 0 {
		r.size += n
		r.Watcher.Alive()
	}
}

// Err returns [ErrTooLarge] once the reply has passed the limit.
func (r *Reply) Err() error {
	if r.size > MaxReply {
		return ErrTooLarge
	}
	return nil
}

// Parts returns the blocks that hold something. Reasoning that came between
// tags at the start of the text is a part of its own.
func (r *Reply) Parts() []chat.Part {
	reasoned := slices.ContainsFunc(r.blocks, func(b *Block) bool { return b.Type == chat.ReasoningPart })
	parts := make([]chat.Part, 0, len(r.blocks))
	for _, b := range r.blocks {
		part, text := chat.Part{Type: b.Type, Opaque: b.Opaque}, b.Text()
		if b == r.opening.block {
			var reasoning string
			if reasoning, text = r.opening.split(r.OpenModel && !reasoned); reasoning != "" {
				parts = append(parts, chat.Part{Type: chat.ReasoningPart, Text: reasoning})
			}
		}
		blank := strings.TrimSpace(text) == ""
		switch {
		case b.Type == chat.CallPart && blank && b.Name == "":
			continue
		case b.Type == chat.CallPart:
			if blank && r.Finish != chat.FinishLength {
				text = "{}"
			}
			part.Call = &chat.Call{ID: b.ID, Tool: b.Name, Args: text}
		case blank && (b.Type == chat.TextPart || b.Opaque == nil):
			continue
		default:
			part.Text = text
		}
		parts = append(parts, part)
	}
	return parts
}

// Indexed is a reply from a protocol whose events name each block by its place.
type Indexed struct {
	*Reply
	Blocks map[int]*Block
}

// Indexed returns the reply with no place taken yet.
func (r *Reply) Indexed() Indexed { return Indexed{r, map[int]*Block{}} }

// At returns the block at a place if it is of this kind, and else starts one there.
func (r Indexed) At(index int, kind chat.PartType) *Block {
	if b := r.Blocks[index]; b == nil || b.Type != kind {
		r.Blocks[index] = r.Open(kind)
	}
	return r.Blocks[index]
}
