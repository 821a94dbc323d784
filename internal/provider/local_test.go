package provider_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/provider/wire"
)

func local() protocol { return protocol{npm: "@ai-sdk/openai-compatible", model: "qwen3"} }

// saying streams text in pieces of n characters.
func saying(text string, n int) string {
	var pieces []string
	for piece := range slices.Chunk([]rune(text), n) {
		pieces = append(pieces, `{"content":`+string(must(json.Marshal(string(piece))))+`}`)
	}
	return deltas(pieces...)
}

// outline shows a reply's parts, separated by bars. Reasoning is in parentheses.
func outline(m *chat.Message) string {
	var parts []string
	for _, p := range m.Parts {
		switch {
		case p.Call != nil && json.Valid([]byte(p.Call.Args)):
			parts = append(parts, p.Call.Tool+p.Call.Args)
		case p.Call != nil:
			parts = append(parts, p.Call.Tool+" again")
		case p.Type == chat.ReasoningPart:
			parts = append(parts, "("+p.Text+")")
		default:
			parts = append(parts, p.Text)
		}
	}
	return strings.Join(parts, "|")
}

func TestThinkTagsAreReasoning(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>\nIs 1 </ 2?\n</think>\n\nYes.": "(Is 1 </ 2?)|Yes.",
		"<think>\n\n</think>\n\nYes.":             "Yes.",
		"[THINK]Hm.[/THINK]Yes.":                  "(Hm.)|Yes.",
		"<think>Hm, and":                          "(Hm, and)",
		"<thing> is a tag.":                       "<thing> is a tag.",
		"Write <think>x</think>\nfor that.":       "Write <think>x</think>\nfor that.",
		"It ends with\n```\n</think>\n```":        "It ends with\n```\n</think>\n```",
	} {
		for _, size := range []int{1, 3, 100} {
			shown := map[provider.ProgressKind]string{}
			reply := must(local().at(t, serve(t, stream(saying(text, size))).URL).Stream(t.Context(), request(user("Hi")),
				func(p provider.Progress) { shown[p.Kind] += p.Text }))
			if outline(reply) != want || shown[provider.Text] != reply.Text() || strings.Contains(shown[provider.Reasoning], "think>") {
				t.Errorf("%q in pieces of %d: got %q, and showed %v", text, size, outline(reply), shown)
			}
		}
	}
	// Some templates write the opening tag themselves.
	if reply := step(t, local().at(t, serve(t, stream(saying("Hm.\n</think>\n\nYes.", 4))).URL), request(user("Hi")), nil); outline(reply) != "(Hm.)|Yes." {
		t.Errorf("got %q", outline(reply))
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	const read, call = `read{"path":"a"}`, `{"name":"read","arguments":{"path":"a"}}`
	for text, want := range map[string]string{
		"Looking.\n<tool_call>\n" + call + "\n</tool_call>":                                                                             "Looking.|" + read,
		"<tool_call>" + call + "</tool_call>\n<tool_call>" + call:                                                                       read + "|" + read,
		"<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>":                                    read,
		"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>":                                              read,
		`<minimax:tool_call><invoke name="read"><parameter name="path">a</parameter></invoke>`:                                          read,
		`<｜DSML｜function_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter></｜DSML｜invoke>`: read,
		`<function=read>{"path":"a"}</function>`:                                                                                        read,
		`[TOOL_CALLS]read[ARGS]{"path":"a"}`:                                                                                            read,
		`[TOOL_CALLS][` + call + `]`:                                                                                                    read,
		`<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|>`:      read,
		`<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a"}<|call|>`:                                      read,
		"<think>Hm.\n<tool_call>" + call + "</tool_call>":                                                                               "(Hm.)|" + read,
		call: read, "```json\n" + call + "\n```": read,

		// These are sent back.
		`<tool_call>{"name":"read","arguments":{"path":`:            "read again",
		"<tool_call>\n<function=read>\n<parameter=path>\na":         "read again",
		"<tool_call>" + call + "</tool_call>\nThe file says hello.": "read again",
		"Now:\n<tool_call>\nread a please\n</tool_call>":            "Now:|read again",
		"I would send\n```json\n" + call + "\n```":                  "I would send\n```json\n" + call + "\n```|read again",

		// These are answers.
		"The parser looks for <tool_call> tags.": "", "Use `<tool_call>" + call + "</tool_call>`": "",
		"It logs\n```\n<tool_call>" + call + "</tool_call>\n```\nand stops.": "", `{"name":"lamp","arguments":{}}`: "", `{"name":"read"}`: "",
	} {
		if want == "" {
			want = text
		}
		reply := step(t, local().at(t, serve(t, stream(saying(text, 7))).URL), request(user("Hi")), user("Result"))
		if outline(reply) != want || (reply.Finish == chat.FinishCalls) != (len(reply.Calls()) > 0) {
			t.Errorf("%q: got %q (%s), want %q", text, outline(reply), reply.Finish, want)
		}
	}
}

func TestABareCallThatIsNotWholeIsNoAnswer(t *testing.T) {
	const start, opener = `{"name":"read","arguments":{"path":`, "```json\n"
	for text, want := range map[string]string{
		start + `"a`:                          "read again",
		`{"type":"function","name":"read","p`: "read again",
		`[` + start + `"a"}},{"na`:            "read again",
		start + `"a"}}` + "\nIt says hello.":  "read again",
		opener + start:                        "read again",
		"So:\n" + opener + start + `"a`:       "So:|read again",
		opener + start + "\"a```\"}}\n```":    "read{\"path\":\"a```\"}",
		"So:\n" + opener + start + "…}}\n```": "",
		`{"name":"lamp","arguments":{"wa`:     "",
	} {
		reply := step(t, local().at(t, serve(t, stream(saying(text, 7))).URL), request(user("Hi")), user("Result"))
		if got := outline(reply); got != cmp.Or(want, text) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAHostedModelsWrittenCallNeverRuns(t *testing.T) {
	server := serve(t, stream(saying(`<function_calls><invoke name="read"><parameter name="path">a</parameter></invoke></function_calls>`, 9)))
	reply := step(t, protocol{npm: local().npm, model: "claude-sonnet-5"}.at(t, server.URL), request(user("Hi")), user("Result"))
	expect(t, outline(reply), "read again")
}

func FuzzWrittenCalls(f *testing.F) {
	f.Add("a\n<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>")
	f.Add("```json\n[{\"name\":\"read\",\"parameters\":{}}]\n```")
	f.Fuzz(func(t *testing.T, text string) {
		prose, calls := wire.Written{OpenModel: true, Offered: func(name string) bool { return name == "read" }}.Calls(text)
		if !strings.HasPrefix(text, prose) || len(calls) == 0 && prose != text {
			t.Errorf("the prose became %q", prose)
		}
	})
}

func TestResponsesItemsWithoutPlacesAreReadOnce(t *testing.T) {
	const thought, call = `{"id":"r","type":"reasoning"`, `{"type":"function_call","call_id":"c","name":"read"`
	var events string
	for _, event := range []string{
		`output_item.added","item":` + thought + `}`, `reasoning_text.delta","item_id":"r","delta":"Hm."`,
		`output_item.added","item":{"id":"m","type":"message"}`, `output_text.delta","item_id":"m","delta":"So."`,
		`output_item.added","item":` + call + `}`, `function_call_arguments.delta","item_id":"c","delta":"{}"`,
		`output_item.done","item":` + thought + `,"content":[{"text":"Hm."}]}`,
		`output_item.done","item":{"id":"m","type":"message","content":[{"text":"So."}]}`,
		`output_item.done","item":` + call + `,"arguments":"{}"}`, `completed"`,
	} {
		events += `data: {"type":"response.` + event + "}\n\n"
	}
	reply := step(t, wireNamed("responses").at(t, serve(t, stream(events)).URL), request(user("Hi")), user("Result"))
	if got := outline(reply); got != "(Hm.)|So.|read{}" {
		t.Error(got)
	}
}

func TestRolesAlternateWhereATemplateDemandsIt(t *testing.T) {
	said := &chat.Message{Role: chat.Assistant, Parts: user("So.").Parts}
	called := &chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Type: chat.CallPart, Call: &chat.Call{ID: "c", Tool: "read", Args: "{}"}}}}
	result := &chat.Message{Role: chat.Tool, Parts: user("Result").Parts, Result: &chat.Result{CallID: "c", Tool: "read"}}
	complaint := answer(500, `{"error":{"message":"Jinja Exception: Conversation roles must alternate user/assistant/user/assistant/..."}}`)
	for model, server := range map[string]*mock{"devstral-small": serve(t, stream(deltas())), "mine": serve(t, complaint, stream(deltas()))} {
		m := protocol{npm: local().npm, model: model}.at(t, server.URL)
		step(t, m, request(user("One"), user("Two"), said, called, result, user("Three"), user("Four")), nil)
		var sent struct {
			Messages []struct{ Role, Content string }
		}
		must(0, json.Unmarshal([]byte(server.body()), &sent))
		if got := fmt.Sprint(sent.Messages[1:]); got != "[{user One\nTwo} {assistant So.} {tool Result} {assistant Noted.} {user Three\nFour}]" {
			t.Errorf("%s: %s", model, got)
		}
	}
}
