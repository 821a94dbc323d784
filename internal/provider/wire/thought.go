package wire

import (
	"strings"
	"unicode"

	"github.com/reeve/reeve/api/chat"
)

// thoughtTags are what a model puts around its reasoning. A server that has no
// parser for the model passes them on as the start of the answer.
var thoughtTags = [...][2]string{{"<think>", "</think>"}, {"[THINK]", "[/THINK]"}}

// opening follows a reply's first text, and tells tagged reasoning from the answer.
type opening struct {
	block *Block
	stage stage
	shown int    // how many bytes of the text have been dealt with
	close string // the tag that ends the reasoning; empty if none began

	// Once the reasoning has begun it starts at from, and once it has ended it ends at to.
	from, to int
}

type stage int

const (
	undecided stage = iota // the text so far may be the start of a tag
	thinking
	thought // the reasoning has ended, and only white space has followed
	answering
)

// show passes on as much of the text as can be told to be reasoning or answer.
func (o *opening) show(w Watcher) {
	text := o.block.Text()
	if o.stage == undecided {
		o.decide(text)
	}
	if o.stage == thinking {
		piece, _, closed := strings.Cut(text[o.shown:], o.close)
		if !closed {
			piece = withoutStartOf(o.close, piece)
		}
		if piece != "" {
			w.Delta(chat.ReasoningPart, piece)
		}
		o.shown += len(piece)
		if closed {
			o.stage, o.to, o.shown = thought, o.shown, o.shown+len(o.close)
		}
	}
	if o.stage == thought {
		o.shown = len(text) - len(trimLeft(text[o.shown:]))
		if o.shown < len(text) {
			o.stage = answering
		}
	}
	if o.stage == answering {
		w.Delta(chat.TextPart, text[o.shown:])
		o.shown = len(text)
	}
}

func (o *opening) decide(text string) {
	start := trimLeft(text[o.from:])
	o.from = len(text) - len(start) // so that endless white space is read once
	for _, tags := range thoughtTags {
		if strings.HasPrefix(start, tags[0]) {
			o.from += len(tags[0])
			o.stage, o.close, o.shown = thinking, tags[1], o.from
			return
		}
		if strings.HasPrefix(tags[0], start) {
			return
		}
	}
	o.stage = answering
}

// split returns the whole text as reasoning and answer. With mayBeOpen, the
// model's template may have written the opening tag for it.
func (o *opening) split(mayBeOpen bool) (reasoning, answer string) {
	text := o.block.Text()
	switch {
	case o.stage == thinking:
		return strings.TrimSpace(text[o.from:]), ""
	case o.close != "":
		return strings.TrimSpace(text[o.from:o.to]), trimLeft(text[o.to+len(o.close):])
	}
	tags := thoughtTags[0]
	before, after, closed := strings.Cut(text, tags[1])
	endsLine := after == "" || after[0] == '\n'
	if mayBeOpen && closed && endsLine && !strings.Contains(before, tags[0]) && !inCode(before) {
		return strings.TrimSpace(before), trimLeft(after)
	}
	return "", text
}

// withoutStartOf cuts from the end of text whatever may be the start of tag.
func withoutStartOf(tag, text string) string {
	for n := len(tag) - 1; n > 0; n-- {
		if cut, ok := strings.CutSuffix(text, tag[:n]); ok {
			return cut
		}
	}
	return text
}

func trimLeft(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }

// inCode reports whether Markdown that starts with before goes on inside code or a quotation.
// It counts marks wherever they stand, unlike text.Fence: a call that may be an example must not run.
func inCode(before string) bool {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	fenced := strings.Count(before, fence)%2 == 1 || strings.Count(before, "~~~")%2 == 1
	return fenced || strings.Count(line, "`")%2 == 1 || strings.HasPrefix(line, ">") || strings.HasPrefix(line, "    ")
}

const fence = "```"
