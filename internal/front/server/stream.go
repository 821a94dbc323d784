package server

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

const (
	heartbeat = 10 * time.Second
	// stallLimit is how long a reader may take nothing before it is dropped.
	stallLimit = 30 * time.Second
)

// globalEvent is a frame of the stream that covers every project.
type globalEvent struct {
	Directory string         `json:"directory,omitempty"`
	Payload   opencode.Event `json:"payload"`
}

// sse writes server-sent events. The first failure is kept, and flush reports it.
type sse struct {
	*bufio.Writer
	control *http.ResponseController
}

// patient gives each write its own deadline.
type patient struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (p patient) Write(data []byte) (int, error) {
	_ = p.control.SetWriteDeadline(time.Now().Add(stallLimit)) // a caller in this process has none
	return p.ResponseWriter.Write(data)
}

func (c *call) startStream() sse {
	header := c.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(c.w)
	return sse{bufio.NewWriterSize(patient{c.w, control}, 16<<10), control}
}

// end finishes a frame. The id comes last, for readers that expect data first.
func (s sse) end(id string) {
	if id != "" {
		_, _ = s.WriteString("\nid: ")
		_, _ = s.WriteString(id)
	}
	_, _ = s.WriteString("\n\n")
}

func (s sse) flush() bool { return s.Flush() == nil && s.control.Flush() == nil }

func (s sse) frame(f frame, global bool) {
	_, _ = s.WriteString("data: ")
	if global {
		dir, _ := json.Marshal(f.dir) // a string always encodes
		_, _ = s.WriteString(`{"directory":` + string(dir) + `,"payload":`)
	}
	if _, _ = s.Write(f.data); global {
		_ = s.WriteByte('}')
	}
	s.end(f.id)
}

func (c *call) projectEvents() error { return c.follow(false) }
func (c *call) globalEvents() error  { return c.follow(true) }

// follow sends OpenCode's events until the reader leaves or falls out of the hub's window.
func (c *call) follow(global bool) error {
	now, err := c.hub.now()
	if err != nil {
		return err
	}
	here, out := place{c.folders.Root, c.folders.Dir}, c.startStream()
	send := func(f frame) {
		if global || f.root == here.root {
			out.frame(f, global)
		}
	}
	next, ticker := c.resume(here, now, global, send), time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		frames, more, ok := c.hub.since(next)
		for _, f := range frames {
			if send(f); f.last && !global && f.dir == here.dir {
				ok = false
				break
			}
		}
		if next += int64(len(frames)); !out.flush() || !ok {
			return nil
		}
		if len(frames) > 0 {
			continue
		}
		select {
		case <-more:
		case <-ticker.C:
			send(newFrame(here, "", opencode.Event{Type: "server.heartbeat"}))
		case <-c.r.Context().Done():
			return nil
		}
	}
}

// resume greets a reader and returns its first frame's number. One that comes back
// too late for the hub's window first gets what it missed from the log.
func (c *call) resume(here place, now position, global bool, send func(frame)) int64 {
	greeting := opencode.Event{Type: "server.connected"}
	from, resuming := parsePosition(c.r.Header.Get("Last-Event-ID"))
	if !resuming {
		send(newFrame(here, now.String(), greeting))
		return now.next
	}
	send(newFrame(here, "", greeting))
	if _, _, kept := c.hub.since(from.next); kept && from.boot == now.boot {
		return from.next
	}
	c.hub.replay(c.r.Context(), from, now, send)
	f := c.hub.newFramer()
	asks, _ := do(c, api.Asks, global) // the stream has begun, so a failure cannot be reported
	for _, ask := range asks {
		e := chat.AskEvent.New(ask)
		e.Session, e.Time = ask.Session, time.Now().UnixMilli()
		where, events := f.translate(e)
		send(newFrame(where, "", events[0]))
	}
	return now.next
}

// nativeEvents sends reeve's own events. The store reads back what a reader missed.
func (c *call) nativeEvents() error {
	after, err := strconv.ParseInt(cmp.Or(c.r.Header.Get("Last-Event-ID"), c.query("after"), "0"), 10, 64)
	if err != nil {
		return api.Usagef("Last-Event-ID or after must be an event's seq")
	}
	skip := append(strings.Split(c.query("skip"), ","), string(opencode.Announced))
	sub, err := c.conn.Subscribe(c.r.Context(), api.Follow{
		After: after, Session: c.query("session"), Skip: skip, Recap: c.query("recap") == "true", Everywhere: c.query("everywhere") == "true",
	})
	if err != nil {
		return err
	}
	defer sub.Close()
	out, events := c.startStream(), []chat.Event{api.ConnectedEvent.New(api.None{})}
	for {
		for _, e := range events {
			out.native(e)
		}
		if !out.flush() {
			return nil
		}
		wait, cancel := context.WithTimeout(c.r.Context(), heartbeat)
		events, err = sub.Next(wait)
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			_, _ = out.WriteString(": heartbeat\n\n")
		} else if err != nil {
			return nil // the stream has begun, and ending it is all there is to say
		}
	}
}

func (s sse) native(e chat.Event) {
	data, err := json.Marshal(e)
	if err != nil {
		return
	}
	_, _ = s.WriteString("data: ")
	if _, _ = s.Write(data); e.Seq == 0 {
		s.end("")
	} else {
		s.end(strconv.FormatInt(e.Seq, 10))
	}
}
