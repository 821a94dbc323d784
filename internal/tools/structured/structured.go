// Package structured holds a run's answer to a JSON Schema. The model may give
// it through a tool, as in OpenCode, or as its last words. An answer that does
// not fit is sent back, and after a few of those the run fails.
package structured

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
)

// Retries is the usual number of further tries after an answer that does not fit.
const Retries = 2

const toolName = "StructuredOutput"

// misfitError says that the model's answers never fitted the schema.
type misfitError struct{ error }

func (misfitError) FailureName() string { return "StructuredOutputError" }

// demand is the state of one run.
type demand struct {
	raw      json.RawMessage
	schema   *jsonschema.Resolved
	answered bool
	misfit   error // the latest
	tries    int
	retries  int // the most that may follow the first try
}

// Require makes a run end in an answer that fits schema, logged as an [api.StructuredEvent].
// The error says what is wrong with the schema.
func Require(in *session.Input, schema json.RawMessage, retries int) error {
	s, isObject, err := parse(schema)
	if err != nil {
		return err
	}
	s.retries = retries
	how := "End with a reply that is only JSON, fitting this schema: " + string(s.raw)
	if isObject {
		in.Tools, how = append(in.Tools, s.tool()), "When you are done, give your answer by calling "+toolName+"."
	}
	in.Message.Add(chat.Note(how))
	in.Hooks = append(in.Hooks, hook.Hook{Name: "output-schema", Required: true, Request: s.asking, Stopping: s.stopping})
	return nil
}

func parse(text json.RawMessage) (s *demand, isObject bool, err error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, false, err
	}
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "" // the library refuses the other drafts by name, and reads their common part alike
	}
	if err := knownTypes(&schema); err != nil {
		return nil, false, err
	}
	s = &demand{}
	if s.schema, err = schema.Resolve(nil); err == nil {
		s.raw, err = json.Marshal(&schema)
	}
	return s, schema.Type == "object", err
}

// knownTypes finds a misspelt type, which no answer could fit, before a model is paid to try.
func knownTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(known, name) {
			return fmt.Errorf("the type %q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	for _, inner := range slices.Concat(slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Defs)), s.AnyOf, s.OneOf, s.AllOf, []*jsonschema.Schema{s.Items}) {
		if err := knownTypes(inner); err != nil {
			return err
		}
	}
	return nil
}

func (s *demand) accept(text string) (chat.Event, error) {
	var value any
	err := json.Unmarshal([]byte(text), &value)
	if err == nil {
		err = s.schema.Validate(value)
	}
	if err != nil {
		s.tries, s.misfit = s.tries+1, fmt.Errorf("the answer does not fit the schema: %w", err)
		return chat.Event{}, s.misfit
	}
	s.answered, s.tries = true, 0
	return api.StructuredEvent.New(json.RawMessage(text)), nil
}

func (s *demand) tool() *tool.Tool {
	return &tool.Tool{
		Name: toolName, Key: toolName,
		Spec: func(*tool.Scope) chat.ToolSpec {
			return chat.ToolSpec{Name: toolName, Description: "Give your final answer. Call it last.", Schema: s.raw}
		},
		Bind: func(args string) (tool.Bound, error) {
			return tool.Bound{Run: func(context.Context, *tool.Call) (tool.Result, error) {
				event, err := s.accept(args)
				if err != nil {
					return tool.Result{}, err
				}
				return tool.Result{Text: "Recorded.", Events: []chat.Event{event}}, nil
			}}, nil
		},
	}
}

func (s *demand) exhausted() error {
	if s.tries > s.retries {
		return misfitError{fmt.Errorf("after %d tries, %w", s.tries, s.misfit)}
	}
	return nil
}

// asking comes before each request. An answer no longer stands once the model is
// told something that may change it, such as a failed check or a task's result.
func (s *demand) asking(_ context.Context, in *hook.Request) (hook.Outcome, error) {
	if slices.ContainsFunc(in.Log.Unread(), func(m *chat.Message) bool { return m.Role == chat.User && !m.IsReminder() }) {
		s.answered = false
	}
	return hook.Outcome{}, s.exhausted()
}

func (s *demand) stopping(_ context.Context, in *hook.Stopping) (hook.Outcome, error) {
	if s.answered {
		return hook.Outcome{}, nil
	}
	text := strings.TrimSpace(in.Log.LastReply().Text())
	if _, fenced, ok := strings.Cut(text, "```"); ok && !json.Valid([]byte(text)) {
		text, _, _ = strings.Cut(strings.TrimPrefix(fenced, "json"), "```")
	}
	event, err := s.accept(strings.TrimSpace(text))
	if err == nil {
		return hook.Emit(event), nil
	}
	if err := s.exhausted(); err != nil {
		return hook.Outcome{}, err
	}
	again := chat.Say("output-schema", fmt.Sprintf("%v\nGive the answer again, as JSON that fits %s", err, s.raw))
	return hook.Outcome{Action: hook.Continue, Events: []chat.Event{again}}, nil
}
