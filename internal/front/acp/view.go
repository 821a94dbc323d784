package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// view turns the events of one prompt, or of a stored session, into updates.
type view struct {
	*thread
	replaying bool

	family   map[string]bool // which sessions are this one or below it
	streamed map[chat.PartType]*strings.Builder
	calls    map[callKey]*call // those without a result
	last     chat.Message      // the session's latest reply

	asks   map[string]context.CancelFunc // those put to the editor
	asking sync.WaitGroup
}

func (t *thread) newView() *view {
	return &view{
		thread: t, family: map[string]bool{t.id: true, "": true}, calls: map[callKey]*call{}, asks: map[string]context.CancelFunc{},
		streamed: map[chat.PartType]*strings.Builder{chat.TextPart: {}, chat.ReasoningPart: {}},
	}
}

// replay sends the whole conversation again.
func (t *thread) replay() error {
	events, err := do(t, api.Events, t.id)
	v := t.newView()
	v.replaying = true
	for _, event := range events {
		event.Session = t.id // a fork's events may name its original
		v.show(event)
	}
	v.abandonCalls()
	return err
}

// follow sends updates until stop is called and those that wait are out.
func (v *view) follow(ctx context.Context) (stop func(), err error) {
	sub, err := v.conn.Subscribe(ctx, api.Follow{})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for v.showNext(ctx, sub) {
		}
	}()
	return func() {
		sub.Close()
		<-done
		cancel()
		v.asking.Wait()
		v.abandonCalls()
	}, nil
}

// showNext shows the next batch of events, and reports whether more may come.
func (v *view) showNext(ctx context.Context, sub api.Feed) bool {
	events, err := sub.Next(context.WithoutCancel(ctx))
	v.showAll(events)
	// Asks are looked up, since a slow reader may miss their events. One may be ahead
	// of the call that it is about, so whatever is queued is shown first.
	waiting, _ := do(v.thread, api.Asks, false) // it fails only for a folder that cannot be opened
	for v.showQueued(sub) {
		v.syncAsks(ctx, waiting)
		waiting, _ = do(v.thread, api.Asks, false)
	}
	v.syncAsks(ctx, waiting)
	return err == nil
}

// showQueued shows the events that need no waiting for, and reports whether there were any.
func (v *view) showQueued(sub api.Feed) bool {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	events, _ := sub.Next(now)
	v.showAll(events)
	return len(events) > 0
}

func (v *view) showAll(events []chat.Event) {
	for _, event := range events {
		if v.inFamily(event.Session) {
			v.show(event)
		}
	}
	v.showOutput()
}

func (v *view) inFamily(id string) bool {
	known, ok := v.family[id]
	if !ok {
		info, err := do(v.thread, api.Session, id)
		known = err == nil && info.ParentID != "" && v.inFamily(info.ParentID)
		v.family[id] = known
	}
	return known
}

// show sends an event's update. Of the agents below the session, only calls and notices are shown.
func (v *view) show(event chat.Event) {
	if text, ok := chat.NoticeEvent.Of(event); ok {
		v.notice(text)
	}
	if event.Session == v.id {
		v.showOwn(event)
	}
	v.showCalls(event)
}

func (v *view) showOwn(event chat.Event) {
	if delta, ok := chat.DeltaEvent.Of(event); ok && v.streamed[delta.Type] != nil {
		v.streamed[delta.Type].WriteString(delta.Text)
		v.chunk(delta.Type, delta.MessageID, delta.Text)
	}
	if retry, ok := chat.RetryEvent.Of(event); ok {
		v.forgetStream()
		v.notice(fmt.Sprintf("asking the model again: %s", retry.Reason))
	}
	if _, ok := chat.StepEvent.Of(event); ok {
		v.forgetStream()
	}
	if m, ok := chat.MessageEvent.Of(event); ok && m.Role == chat.Assistant {
		v.finishReply(m)
	} else if ok && v.replaying && m.FromUser() {
		v.showPrompt(m)
	}
	if mode, ok := chat.SwitchEvent.Of(event); ok && !v.replaying {
		v.switched(mode)
	}
	if c, ok := chat.CompactionEvent.Of(event); ok && !v.replaying {
		v.notice(fmt.Sprintf("compacted the history from %d to %d tokens", c.TokensBefore, c.TokensAfter))
	}
	v.showWork(event)
}

// chunk sends the next piece of a message's text or reasoning.
func (t *thread) chunk(kind chat.PartType, message, text string) {
	content, id := sdk.TextBlock(text), new(sdk.MessageId(message))
	switch {
	case text == "":
	case kind == chat.ReasoningPart:
		t.update(sdk.SessionUpdate{AgentThoughtChunk: &sdk.SessionUpdateAgentThoughtChunk{Content: content, MessageId: id}})
	default:
		t.update(sdk.SessionUpdate{AgentMessageChunk: &sdk.SessionUpdateAgentMessageChunk{Content: content, MessageId: id}})
	}
}

// finishReply sends what the deltas have not. The protocol cannot take words back,
// so a reply that differs from them is sent again whole.
func (v *view) finishReply(m *chat.Message) {
	for _, kind := range []chat.PartType{chat.ReasoningPart, chat.TextPart} {
		var whole strings.Builder
		for _, part := range m.Parts {
			if part.Type == kind {
				whole.WriteString(part.Text)
			}
		}
		rest, continues := strings.CutPrefix(whole.String(), v.streamed[kind].String())
		if !continues && strings.TrimSpace(rest) != strings.TrimSpace(v.streamed[kind].String()) {
			v.chunk(kind, m.ID, "\n\n"+rest)
		} else if continues {
			v.chunk(kind, m.ID, rest)
		}
	}
	v.forgetStream()
	v.last = *m
}

func (v *view) forgetStream() {
	for _, text := range v.streamed {
		text.Reset()
	}
}

func (v *view) showPrompt(m *chat.Message) {
	for _, part := range m.Parts {
		if block, ok := blockOf(part); ok && !part.Synthetic {
			v.update(sdk.SessionUpdate{UserMessageChunk: &sdk.SessionUpdateUserMessageChunk{Content: block, MessageId: new(sdk.MessageId(m.ID))}})
		}
	}
}

// summarise sends the session's title if it is new, and how full its window is.
func (v *view) summarise(ctx context.Context) {
	info, err := do(v.thread, api.Session, v.id)
	if err != nil {
		return
	}
	if info.Title != v.title {
		v.title = info.Title
		v.update(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(info.Title)}})
	}
	if v.last.ID == "" {
		return
	}
	if model, err := api.FindModel.Do(ctx, v.conn, v.last.Model); err == nil && model.Context > 0 {
		v.update(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: int64(v.last.Usage.Total()), Size: int64(model.Context), Cost: &sdk.Cost{Amount: info.Cost, Currency: "USD"},
		}})
	}
}

// blockOf reports false for a part that an editor cannot show.
func blockOf(part chat.Part) (sdk.ContentBlock, bool) {
	switch {
	case part.Type == chat.TextPart && part.Text != "":
		return sdk.TextBlock(part.Text), true
	case part.File != nil && chat.IsImage(part.File.MIME):
		return sdk.ImageBlock(base64.StdEncoding.EncodeToString(part.File.Data), part.File.MIME), true
	case part.File != nil:
		return sdk.TextBlock("[" + cmp.Or(part.File.Name, part.File.MIME) + "]"), true
	}
	return sdk.ContentBlock{}, false
}

// fenced keeps text from being read as Markdown, whatever it holds.
func fenced(s string) string { return text.Fenced(strings.TrimRight(s, "\n"), "") }
