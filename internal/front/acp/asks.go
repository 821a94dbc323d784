package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/hunks"
	"github.com/reeve/reeve/internal/sys/text"
)

// syncAsks puts the family's new asks to the editor, and withdraws those that no longer wait.
func (v *view) syncAsks(ctx context.Context, waiting []chat.Ask) {
	for id, withdraw := range v.asks {
		if !slices.ContainsFunc(waiting, func(ask chat.Ask) bool { return ask.ID == id }) {
			withdraw()
			delete(v.asks, id)
		}
	}
	for _, ask := range waiting {
		if v.asks[ask.ID] != nil || !v.inFamily(ask.Session) {
			continue
		}
		c := call{id: sdk.ToolCallId(ask.ID)}
		if known := v.calls[callKey{ask.Session, ask.CallID}]; known != nil {
			c = *known
		}
		ctx, withdraw := context.WithCancel(ctx)
		v.asks[ask.ID] = withdraw
		v.asking.Go(func() {
			answer := v.put(ctx, ask, c)
			if ctx.Err() != nil { // a rejection would let an agent that is being stopped take another step
				return
			}
			answer.ID = ask.ID
			_, _ = do(v.thread, api.Answer, answer) // the agent may have been stopped meanwhile
		})
	}
}

// put returns the user's answer. Anything but a clear yes is a rejection.
func (v *view) put(ctx context.Context, ask chat.Ask, c call) chat.Answer {
	switch {
	case ask.Approval != nil:
		return v.approve(ctx, ask, c)
	case v.client.Elicitation.Form != nil:
		return v.fillForm(ctx, ask)
	}
	answer := chat.Answer{Reply: chat.Once}
	for _, q := range ask.Questions {
		label := v.pick(ctx, q, c)
		if label == "" {
			return chat.Answer{Reply: chat.Reject, Message: "Ask in your reply instead."}
		}
		answer.Answers = append(answer.Answers, []string{label})
	}
	return answer
}

func option(id, name string, kind sdk.PermissionOptionKind) sdk.PermissionOption {
	return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(id), Name: name, Kind: kind}
}

// choose returns the id of the option that the user took, or "".
func (v *view) choose(ctx context.Context, toolCall sdk.ToolCallUpdate, options []sdk.PermissionOption) string {
	request := sdk.RequestPermissionRequest{SessionId: sdk.SessionId(v.id), ToolCall: toolCall, Options: options}
	var reply sdk.RequestPermissionResponse
	if err := v.server.conn.Call(ctx, "session/request_permission", request, &reply); err != nil {
		return ""
	}
	taken := reply.Outcome.Selected
	if taken == nil || !slices.ContainsFunc(options, func(o sdk.PermissionOption) bool { return o.OptionId == taken.OptionId }) {
		return ""
	}
	return string(taken.OptionId)
}

func (v *view) approve(ctx context.Context, ask chat.Ask, c call) chat.Answer {
	a := ask.Approval
	options := []sdk.PermissionOption{option(string(chat.Once), "Allow once", sdk.PermissionOptionKindAllowOnce)}
	if len(a.Always) > 0 {
		options = append(options, option(string(chat.Always), "Always allow "+text.Clean(strings.Join(a.Always, ", ")), sdk.PermissionOptionKindAllowAlways))
	}
	options = append(options, option(string(chat.Reject), "Reject", sdk.PermissionOptionKindRejectOnce))
	files := hunks.Decode(a.Preview)
	for i := range files {
		files[i].Path = v.abs(files[i].Path)
	}
	content, _ := diffContent(files)
	if len(content) == 0 && a.Preview != "" {
		content = append(content, plain(a.Preview))
	} else if evidence, _, _ := strings.Cut(a.Preview, "diff --git "); a.Tool == "plan" && evidence != "" {
		content = append(content, plain(evidence))
	}
	content = append(content, plain(text.Clean(fmt.Sprintf("%s needs approval for %s:\n%s\nWhy: %s", ask.Agent, a.Key, strings.Join(a.Targets, "\n"), a.Rule))))
	// The title is made from what the gate judged: a hook may have changed the call.
	title := text.Line(ask.Agent+": "+a.Key+" "+strings.Join(a.Targets, ", "), titleLength)
	chosen := v.choose(ctx, sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(title), Kind: sdk.PatchSet(v.kindOf(a.Tool)),
		Status: sdk.PatchSet(sdk.ToolCallStatusPending), Content: sdk.PatchSet(content),
	}, options)
	return chat.Answer{Reply: cmp.Or(chat.Reply(chosen), chat.Reject)}
}

// pick asks a question of an editor that has no forms, with its options as buttons.
func (v *view) pick(ctx context.Context, q chat.Question, c call) (label string) {
	if len(q.Options) == 0 {
		return ""
	}
	var options []sdk.PermissionOption
	for i, o := range q.Options {
		options = append(options, option(strconv.Itoa(i), o.Label, sdk.PermissionOptionKindAllowOnce))
	}
	options = append(options, option("skip", "Skip", sdk.PermissionOptionKindRejectOnce))
	toolCall := sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(text.Line(q.Question, titleLength)), Content: sdk.PatchSet([]sdk.ToolCallContent{plain(q.Question)}),
	}
	if i, err := strconv.Atoi(v.choose(ctx, toolCall, options)); err == nil {
		return q.Options[i].Label
	}
	return ""
}

func (v *view) fillForm(ctx context.Context, ask chat.Ask) chat.Answer {
	fields := map[string]sdk.ElicitationPropertySchema{}
	for i, q := range ask.Questions {
		fields[fieldName(i)] = formField(q)
	}
	var reply struct {
		Action  string
		Content map[string]any
	}
	err := v.server.conn.Call(ctx, "elicitation/create", sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Session: &sdk.ElicitationSessionScope{SessionId: sdk.SessionId(v.id)}, Message: ask.Agent + " needs your answer",
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: fields},
	}}, &reply)
	if err != nil || reply.Action != "accept" {
		return chat.Answer{Reply: chat.Reject}
	}
	answers := make([][]string, len(ask.Questions))
	for i := range answers {
		switch value := reply.Content[fieldName(i)].(type) {
		case string:
			answers[i] = []string{value}
		case []any:
			for _, label := range value {
				answers[i] = append(answers[i], fmt.Sprint(label))
			}
		}
	}
	return chat.Answer{Reply: chat.Once, Answers: answers}
}

// fieldName sorts in the order of the questions.
func fieldName(i int) string { return fmt.Sprintf("q%02d", i+1) }

func formField(q chat.Question) sdk.ElicitationPropertySchema {
	title := cmp.Or(q.Header, q.Question)
	var choices []sdk.EnumOption
	for _, o := range q.Options {
		choices = append(choices, sdk.EnumOption{Const: o.Label, Title: o.Label, Description: &o.Description})
	}
	if choices != nil && q.Multiple {
		items := sdk.MultiSelectItems{Titled: &sdk.TitledMultiSelectItems{AnyOf: choices}}
		return sdk.ElicitationPropertySchema{Array: &sdk.ElicitationPropertySchemaArray{Title: &title, Description: &q.Question, Items: items}}
	}
	return sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Title: &title, Description: &q.Question, OneOf: choices}}
}
