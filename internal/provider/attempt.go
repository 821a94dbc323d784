package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/cloud"
	"github.com/reeve/reeve/internal/provider/wire"
)

const (
	maxErrorBody = 64 << 10
	// drainTime is how long the end of a response is awaited after its last
	// event. Only a response that is read to its end leaves a connection to reuse.
	drainTime = 200 * time.Millisecond
)

// endpoint is where a model's requests go.
type endpoint struct {
	url    string
	header http.Header
	// authorize adds credentials that change over time; nil if the header has them.
	authorize func(req *http.Request) error
	// refused, if set, is told of a request whose credential was turned down. A new one is then worth a try.
	refused func(req *http.Request)
}

// attempt makes one request, and returns a whole reply or why there is none.
func (m *Model) attempt(ctx context.Context, req *Request, cache *Cache, s wire.Settings, progress func(Progress)) (*wire.Reply, *Error) {
	payload, err := cache.body(s)
	if err != nil {
		return nil, &Error{Kind: Invalid, Said: err.Error(), remedy: "Correct the options of the model, the agent or the variant."}
	}
	limits := m.service.timeouts
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	dog := &watchdog{idle: limits.idle, progress: progress, timer: time.AfterFunc(limits.first, func() { cancel(errStalled) })}
	defer dog.timer.Stop()
	if limits.whole != never {
		defer time.AfterFunc(limits.whole, func() { cancel(errTimedOut) }).Stop()
	}

	reply := &wire.Reply{Watcher: dog, OpenModel: !m.hasFamily()}
	resp, err := m.post(ctx, req, payload)
	if err == nil {
		defer resp.Body.Close()
		err = cache.read(resp, reply)
		if resp.StatusCode == http.StatusUnauthorized && m.endpoint.refused != nil {
			m.endpoint.refused(resp.Request)
		}
	}
	failure := m.failure(err, reply)
	if failure == nil {
		dog.timer.Reset(drainTime)
		_, _ = io.Copy(io.Discard, resp.Body) // the reply is whole, however this ends
		return reply, nil
	}
	if late := dog.overdue(ctx, limits); late != nil && failure.Status == 0 {
		return nil, late
	}
	return nil, failure
}

func (m *Model) post(ctx context.Context, req *Request, payload body) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, m.endpoint.url, payload.open())
	if err != nil {
		return nil, err
	}
	out.ContentLength = payload.size()
	out.GetBody = func() (io.ReadCloser, error) { return payload.open(), nil }
	out.Header = m.header(req)
	// This lets net/http resend at once on a kept connection that the server
	// has closed. A header with no values is not sent.
	out.Header["Idempotency-Key"] = nil
	if m.endpoint.authorize != nil {
		if err := m.endpoint.authorize(out); err != nil {
			return nil, err
		}
	}
	return m.service.net.Do(out)
}

func (c *Cache) read(resp *http.Response, reply *wire.Reply) error {
	c.cameWhole = false
	kind := resp.Header.Get("Content-Type")
	switch {
	case resp.StatusCode >= 300:
		said, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status speaks for itself
		return refusal(resp.StatusCode, resp.Header, said)
	case strings.HasPrefix(kind, "text/html"):
		return &Error{Kind: Invalid, Said: "the server answered with a web page", remedy: checkAddress}
	case strings.HasPrefix(kind, "application/json"):
		return c.readWhole(resp.Body, reply)
	}
	return c.protocol.Read(resp.Body, reply)
}

// readWhole takes JSON as a stream of one event. Some servers answer so, and
// others label their streams wrongly.
func (c *Cache) readWhole(body io.Reader, reply *wire.Reply) error {
	first := make([]byte, 1)
	if _, err := io.ReadFull(body, first); err != nil {
		return err
	}
	body = io.MultiReader(strings.NewReader(string(first)), body)
	if first[0] != '{' {
		return c.protocol.Read(body, reply)
	}
	c.cameWhole = true
	data, err := io.ReadAll(io.LimitReader(body, wire.MaxReply+1))
	if err != nil {
		return err
	} else if len(data) > wire.MaxReply {
		return wire.ErrTooLarge
	}
	oneLine := strings.NewReplacer("\n", "", "\r", "").Replace(string(data))
	if err := c.protocol.Read(strings.NewReader("data:"+oneLine), reply); err != nil || reply.Finish != "" {
		return err
	}
	return wire.NewFault(data)
}

// failure says what was wrong with an attempt, or returns nil.
func (m *Model) failure(err error, reply *wire.Reply) *Error {
	if fault, ok := errors.AsType[*wire.Fault](err); ok {
		return refusal(0, nil, fault.Body)
	}
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return &Error{Kind: Invalid, Said: err.Error(), remedy: "Ask for less at once."}
	case reply.Finish != "":
		return nil // at worst the token counts were lost
	case err == nil, errors.Is(err, io.ErrUnexpectedEOF):
		return &Error{Kind: Down, Said: "the reply was cut off before it finished", retries: allRetries}
	}
	return failureOf(err, m.endpoint.url)
}

// failureOf describes why a request got no answer that could be read.
func failureOf(err error, address string) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if refused, ok := errors.AsType[*cloud.RefusedError](err); ok {
		return &Error{Kind: Auth, Said: refused.Reason, remedy: refused.Remedy}
	}
	return unreachable(err, address)
}

// watchdog ends an attempt that makes no progress, and passes on what it does make.
type watchdog struct {
	timer    *time.Timer
	idle     time.Duration
	begun    bool
	progress func(Progress)
}

var (
	errStalled  = errors.New("stalled")
	errTimedOut = errors.New("timed out")
)

func (w *watchdog) Alive() {
	w.begun = true
	w.timer.Reset(w.idle)
}

func (w *watchdog) Delta(kind chat.PartType, text string) {
	p := Progress{Kind: Text, Text: text}
	switch kind {
	case chat.ReasoningPart:
		p.Kind = Reasoning
	case chat.CallPart:
		p.Kind = Call
	}
	w.timer.Stop() // a slow reader is not the provider's stall
	w.progress(p)
	w.timer.Reset(w.idle)
}

// overdue describes a timeout, or returns nil if the attempt ended otherwise.
func (w *watchdog) overdue(ctx context.Context, t timeouts) *Error {
	said, option := "", ""
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errTimedOut):
		said, option = fmt.Sprintf("the request took more than %s", t.whole), "timeout"
	case !errors.Is(cause, errStalled):
		return nil
	case w.begun:
		said, option = fmt.Sprintf("the reply stalled for %s", t.idle), "chunkTimeout"
	default:
		said, option = fmt.Sprintf("no reply began within %s", t.first), "headerTimeout"
	}
	return &Error{Kind: Down, Said: said, retries: slowRetries, remedy: "If the model is just slow, raise " + option + " in the provider's options."}
}
