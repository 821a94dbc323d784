package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	reconnects    = 20
	reconnectWait = 250 * time.Millisecond
	// silenceLimit is three of the server's heartbeats.
	silenceLimit = 30 * time.Second
)

// feed follows the native event stream. If the connection drops it goes on after
// the last logged event, so it can miss live events but never a logged one.
type feed struct {
	client *Client
	what   Follow
	ctx    context.Context
	cancel context.CancelFunc

	body  io.ReadCloser
	lines *bufio.Reader
}

// Subscribe implements [Conn]. The feed lasts until it is closed or a context, this one or that of Next, ends.
func (c *Client) Subscribe(ctx context.Context, what Follow) (Feed, error) {
	f := &feed{client: c, what: what}
	f.ctx, f.cancel = context.WithCancel(ctx)
	if err := f.connect(); err != nil {
		f.cancel()
		return nil, err
	}
	return f, nil
}

// connect returns once the server has subscribed, which is before it answers.
func (f *feed) connect() error {
	target := f.client.base.JoinPath("reeve", "event")
	target.RawQuery = url.Values{
		"after": {strconv.FormatInt(f.what.After, 10)}, "session": {f.what.Session},
		"skip": {strings.Join(f.what.Skip, ",")}, "recap": {strconv.FormatBool(f.what.Recap)},
		"everywhere": {strconv.FormatBool(f.what.Everywhere)}, "onlooker": {strconv.FormatBool(f.what.Onlooker)},
	}.Encode()
	body, err := f.client.send(f.ctx, http.MethodGet, target, nil)
	if err == nil {
		f.body, f.lines, f.what.Recap = body, bufio.NewReader(body), false
	}
	return err
}

func (f *feed) Close() { f.cancel() }

// Next waits for events. Cancelling ctx closes the feed.
func (f *feed) Next(ctx context.Context) (events []chat.Event, err error) {
	defer context.AfterFunc(ctx, f.cancel)()
	for len(events) == 0 || f.lines.Buffered() > len("\n") {
		line, err := f.line()
		if err != nil && len(events) > 0 {
			break // the next call meets the failure again
		}
		if err != nil {
			if err := f.reconnect(); err != nil {
				return nil, err
			}
			return []chat.Event{ConnectedEvent.New(None{})}, nil
		}
		var e chat.Event
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && json.Unmarshal(data, &e) == nil && e.Kind != string(ConnectedEvent) {
			events, f.what.After = append(events, e), max(f.what.After, e.Seq)
		}
	}
	return events, nil
}

func (f *feed) line() ([]byte, error) {
	body := f.body
	defer time.AfterFunc(silenceLimit, func() { _ = body.Close() }).Stop()
	return f.lines.ReadBytes('\n')
}

func (f *feed) reconnect() (err error) {
	if _ = f.body.Close(); f.what.Onlooker {
		return io.EOF
	}
	for range reconnects {
		if !wait.Sleep(f.ctx, reconnectWait) {
			return io.EOF
		}
		if err = f.connect(); err == nil {
			return nil
		}
	}
	return err
}
