package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/rpc"
)

// prompt is a session/prompt that has not been answered yet.
type prompt struct {
	request string
	cancel  context.CancelFunc
	done    chan struct{}
}

// block is a piece of the user's prompt.
type block struct {
	Type, Text, URI, Data, MimeType string

	Resource struct{ URI, Text, Blob, MimeType string }
}

func (t *thread) start(ctx context.Context, r *rpc.Request) {
	p, err := t.read(r)
	if err != nil {
		r.Reply(nil, err)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	running := &prompt{request: r.ID(), cancel: cancel, done: make(chan struct{})}
	if !t.running.CompareAndSwap(nil, running) {
		cancel()
		r.Reply(nil, rpc.Errorf(rpc.InvalidRequest, "the session is at work; wait for it, or send session/cancel"))
		return
	}
	t.server.spawn(func() {
		defer close(running.done)
		defer cancel()
		reason, err := t.run(ctx, p)
		t.running.Store(nil)
		r.Reply(sdk.PromptResponse{StopReason: reason}, coded(err))
	})
}

// run carries out a prompt, and returns why it stopped once all its updates are sent.
func (t *thread) run(ctx context.Context, p api.Prompt) (reason sdk.StopReason, err error) {
	for _, warning := range t.warnings {
		t.notice(warning)
	}
	t.warnings = nil
	v := t.newView()
	stop, err := v.follow(ctx)
	if err != nil {
		return "", err
	}
	err = t.carryOut(ctx, p)
	stop()
	v.summarise(ctx)
	if api.KindOf(err) == api.Halted {
		t.notice(err.Error())
		return sdk.StopReasonMaxTurnRequests, nil
	}
	switch {
	case ctx.Err() != nil:
		return sdk.StopReasonCancelled, nil //nolint:nilerr // the protocol wants a stop reason, not an error
	case err != nil && api.FailureOf(err).Name == "ContentFilterError", v.last.Finish == chat.FinishFilter:
		return sdk.StopReasonRefusal, nil
	case v.last.Finish == chat.FinishLength:
		return sdk.StopReasonMaxTokens, err
	}
	return sdk.StopReasonEndTurn, err
}

// read turns a request into a prompt.
func (t *thread) read(r *rpc.Request) (api.Prompt, error) {
	mode, model := t.choices()
	p := api.Prompt{Session: t.id, Agent: mode, Model: chat.ParseModel(model)}
	var params struct{ Prompt []block }
	if err := r.Decode(&params); err != nil {
		return p, err
	}
	for _, b := range params.Prompt {
		if err := b.addTo(&p); err != nil {
			return p, rpc.Errorf(rpc.InvalidParams, "%v", err)
		}
	}
	if p.Text = strings.TrimSpace(p.Text); p.Empty() {
		return p, rpc.Errorf(rpc.InvalidParams, "the prompt is empty")
	}
	return p, nil
}

// addTo adds a block to a prompt. A resource also leaves its name where it stood in the sentence.
func (b block) addTo(p *api.Prompt) error {
	switch b.Type {
	case "text":
		addWords(p, b.Text)
	case "image":
		return addData(p, b.URI, b.MimeType, b.Data)
	case "resource_link":
		addWords(p, nameOf(b.URI))
		if path := filesys.FromURI(b.URI); path != "" {
			p.Files = append(p.Files, path)
		}
	case "resource":
		addWords(p, nameOf(b.Resource.URI))
		if b.Resource.Blob != "" {
			return addData(p, b.Resource.URI, b.Resource.MimeType, b.Resource.Blob)
		}
		p.Excerpts = append(p.Excerpts, api.Excerpt{Name: b.Resource.URI, Path: filesys.FromURI(b.Resource.URI), Text: b.Resource.Text})
	default:
		return fmt.Errorf("reeve takes text, images and resources, not %q", b.Type)
	}
	return nil
}

func addWords(p *api.Prompt, words string) {
	if strings.TrimRight(p.Text, " \n") == p.Text && strings.TrimLeft(words, " \n") == words {
		p.Text += " "
	}
	p.Text += words
}

func addData(p *api.Prompt, uri, mime, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err != nil || len(data) == 0:
		return fmt.Errorf("an attachment of type %q is empty or not in base 64", mime)
	case chat.IsMedia(mime):
		p.Media = append(p.Media, chat.File{Name: nameOf(uri), MIME: mime, Data: data})
	case utf8.Valid(data):
		p.Excerpts = append(p.Excerpts, api.Excerpt{Name: uri, Path: filesys.FromURI(uri), Text: string(data)})
	default:
		return fmt.Errorf("%s is not text, an image or a PDF, so no model can read it", uri)
	}
	return nil
}

func nameOf(uri string) string { return cmp.Or(filesys.FromURI(uri), uri) }
