package wire

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// callOpeners start a call in the chat templates of open models. A server that
// has no parser for the model, or whose parser failed, passes the call on as text.
var callOpeners = [...]string{
	"<tool_call>", "<tool_calls>", "<function_calls>", "<function=", "<invoke name=", "<minimax:tool_call>", "<seed:tool_call>",
	"[TOOL_CALLS]", "<|tool_call", "<|python_tag|>", "<|channel|>", "<｜tool▁call", "<｜DSML｜",
}

// maxMentions bounds the work on a reply that talks about such markup at length.
const maxMentions = 32

// Written finds the calls that a model wrote as text.
type Written struct {
	// Offered reports whether the model was told of a tool.
	Offered func(name string) bool
	// OpenModel says that the server may have no parser for this model. Only then
	// do such calls run, and only then is a call looked for as bare JSON or in a
	// closing code block. Any other model that writes one may just be quoting it.
	OpenModel bool
}

// Calls splits a reply's text into its prose and its calls. Calls that are whole
// and that end the reply are returned as such. Any other attempt at a call is
// returned as one whose arguments are the markup. That is not JSON, so the call
// cannot run, and the model is asked to send it again.
func (w Written) Calls(text string) (prose string, calls []chat.Call) {
	for from, tries := 0, 0; tries < maxMentions; tries++ {
		at := firstOpener(text[from:])
		if at < 0 {
			break
		}
		prose, markup := text[:from+at], text[from+at:]
		from += at + 1
		if inCode(prose) {
			continue
		}
		calls, name, whole := w.parse(markup)
		startsLine := strings.TrimSpace(prose[strings.LastIndexByte(prose, '\n')+1:]) == ""
		switch {
		case whole && w.OpenModel:
			return prose, calls
		case whole || startsLine || w.Offered(name):
			return prose, []chat.Call{{Tool: name, Args: markup}}
		}
	}
	if w.OpenModel {
		return w.looseCalls(text)
	}
	return text, nil
}

func firstOpener(text string) int {
	first := -1
	for _, opener := range callOpeners {
		if at := strings.Index(text, opener); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// looseCalls looks at a reply that is bare JSON, or that ends in a code block.
func (w Written) looseCalls(text string) (string, []chat.Call) {
	prose, markup, closed := lastBlock(text)
	if markup == "" || !strings.ContainsAny(markup[:1], "{[<") {
		return text, nil
	}
	calls, name, whole := w.parse(markup)
	// After prose, a closed block that is no whole call is most likely a sketch of one.
	broken := !whole && w.Offered(name) && !json.Valid([]byte(markup)) && (prose == "" || !closed)
	switch {
	case broken:
		return prose, []chat.Call{{Tool: name, Args: markup}}
	case !whole || slices.ContainsFunc(calls, func(c chat.Call) bool { return !w.Offered(c.Tool) }):
		return text, nil
	case prose != "": // it may be an example, which must not run
		return text, []chat.Call{{Tool: name, Args: fence + markup}}
	}
	return "", calls
}

// lastBlock splits text at the code block that it ends with, which the output limit
// may have left open. Without such a block, the whole text counts as one.
func lastBlock(text string) (prose, block string, closed bool) {
	rest, closed := strings.CutSuffix(strings.TrimRightFunc(text, unicode.IsSpace), fence)
	opened, at := -1, 0
	for line := range strings.Lines(rest) {
		if strings.HasPrefix(trimLeft(line), fence) { // one within a line may be part of an argument
			if opened < 0 {
				opened = at
			} else {
				opened = -1
			}
		}
		at += len(line)
	}
	if opened < 0 {
		return "", strings.TrimSpace(text), false
	}
	_, block, _ = strings.Cut(rest[opened:], "\n")
	return strings.TrimRightFunc(text[:opened], unicode.IsSpace), strings.TrimSpace(block), closed
}

type callSyntax struct{ noise, name, argument *regexp.Regexp }

var syntax = sync.OnceValue(func() callSyntax {
	return callSyntax{
		noise: regexp.MustCompile(`^(?:\s|</?(?:\w+:)?(?:tool_calls?|function_calls)>|</function>|</invoke>|\[TOOL_CALLS\]|\[ARGS\]|` +
			`<\|channel\|>\w+ to=|<\|constrain\|>json|function<｜tool▁sep｜>|<[|｜][\w▁]+[|｜]>)*`),
		name:     regexp.MustCompile(`^(?:<function=([\w.-]+)>|<invoke name="([\w.-]+)">|(?:functions\.)?([\w-]+)(?::\d+)?)`),
		argument: regexp.MustCompile(`^\s*(?:<parameter=([^<>]+)>|<parameter name="([^"]+)"[^<>]*>|<arg_key>([^<>]+)</arg_key>\s*<arg_value>)`),
	}
})

func skipNoise(markup string) string { return markup[len(syntax().noise.FindString(markup)):] }

// parse reads calls from the start of markup. It returns the name of the first,
// even if that one is broken, and whether there was nothing but whole calls.
func (w Written) parse(markup string) (calls []chat.Call, first string, whole bool) {
	rest := skipNoise(strings.ReplaceAll(markup, "｜DSML｜", ""))
	for rest != "" {
		var more []chat.Call
		ok := false
		if rest[0] == '{' || rest[0] == '[' {
			more, rest, ok = jsonCalls(rest)
		} else {
			more, rest, ok = w.namedCall(rest)
		}
		if calls = append(calls, more...); len(calls) > 0 {
			first = calls[0].Tool
		}
		if !ok {
			return nil, first, false
		}
		rest = skipNoise(rest)
	}
	return calls, first, len(calls) > 0
}

// leadingJSON cuts the JSON value from the start of text.
func leadingJSON(text string) (value json.RawMessage, rest string, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&value) != nil {
		return nil, text, false
	}
	return value, text[decoder.InputOffset():], true
}

var jsonName = text.Pattern(`^\[?\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"([\w.-]+)"`)

// jsonCalls reads {"name": ..., "arguments": ...}, or a list of those.
func jsonCalls(text string) (calls []chat.Call, rest string, ok bool) {
	value, rest, ok := leadingJSON(text)
	if ok && value[0] == '{' {
		value = slices.Concat([]byte("["), value, []byte("]"))
	}
	var list []struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	ok = ok && json.Unmarshal(value, &list) == nil
	for _, call := range list {
		args := cmp.Or(string(call.Arguments), string(call.Parameters))
		ok = ok && call.Name != "" && args != ""
		calls = append(calls, chat.Call{Tool: call.Name, Args: args})
	}
	if name := jsonName().FindStringSubmatch(text); calls == nil && name != nil {
		calls = []chat.Call{{Tool: name[1]}}
	}
	return calls, rest, ok
}

// namedCall reads a tool's name, and then its arguments as JSON or one by one in tags.
func (w Written) namedCall(text string) (calls []chat.Call, rest string, ok bool) {
	head := syntax().name.FindStringSubmatch(text)
	if head == nil || head[3] != "" && !w.Offered(head[3]) { // a bare word is most likely prose
		return nil, text, false
	}
	calls, rest = []chat.Call{{Tool: cmp.Or(head[1:]...)}}, text[len(head[0]):]
	if after := skipNoise(rest); strings.HasPrefix(after, "{") {
		args, rest, ok := leadingJSON(after)
		calls[0].Args = string(args)
		return calls, rest, ok
	}
	args := []byte("{")
	for {
		opened := syntax().argument.FindStringSubmatch(rest)
		if opened == nil {
			break
		}
		closer := "</parameter>"
		if opened[3] != "" {
			closer = "</arg_value>"
		}
		var value string
		if value, rest, ok = strings.Cut(rest[len(opened[0]):], closer); !ok {
			return calls, rest, false
		}
		if opened[1] != "" { // this form puts the value on lines of its own
			value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		}
		args = slices.Concat(args, JSON(cmp.Or(opened[1:]...)), []byte(":"), JSON(value), []byte(","))
	}
	calls[0].Args = strings.TrimSuffix(string(args), ",") + "}"
	return calls, rest, strings.HasPrefix(trimLeft(rest), "</") // without its closing tag it may lack arguments
}
