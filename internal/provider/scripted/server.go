package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/sys/wait"
)

// Options set up a [Server].
type Options struct {
	Turns  []Turn
	Values map[string]string // $NAME in turns
	Window int               // tokens, at four bytes each; 0 for no limit

	// Received is told of each request before it is answered, one at a time. A
	// request that no provider would take comes with the reason.
	Received func(r *Request, invalid error)
	// Answered is told when a reply has been sent in full.
	Answered func(*Request)
}

// Server is a running scripted model.
type Server struct {
	URL string // the base, ending in /v1

	options Options
	http    http.Server

	mu       sync.Mutex
	director director
}

// Start serves the script on a free loopback port.
func Start(o Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1", options: o}
	s.director = director{turns: o.Turns, taken: map[string]int{}, values: map[string]string{}}
	maps.Copy(s.director.values, o.Values)
	s.http = http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go s.http.Serve(listener) //nolint:errcheck // it ends with Close
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

// Settings returns settings that make the server's model, "scripted/NAME", the
// default. A name that starts with "claude" selects Anthropic's protocol.
func (s *Server) Settings(name string, window int) string {
	npm := "@ai-sdk/openai-compatible"
	if strings.HasPrefix(name, "claude") {
		npm = "@ai-sdk/anthropic"
	}
	model := object{"limit": object{"context": window, "output": min(window/8, 64000)}, "cost": object{"input": 3, "output": 15}}
	settings, _ := json.Marshal(object{"model": "scripted/" + name, "provider": object{"scripted": object{
		"npm": npm, "options": object{"baseURL": s.URL, "apiKey": "scripted-key"},
		"models": object{name: model, "other": model},
	}}})
	return string(settings)
}

func (s *Server) serve(w http.ResponseWriter, hr *http.Request) {
	r := &Request{Arrived: time.Now()}
	var err error
	if r.Body, err = io.ReadAll(hr.Body); err != nil || hr.Method != http.MethodPost {
		http.NotFound(w, hr)
		return
	}
	t := s.take(r)
	if !hold(hr.Context(), t) {
		return
	}
	for name, value := range t.Headers {
		w.Header().Set(name, value)
	}
	out := stream{w: w, ctx: hr.Context(), turn: t}
	switch {
	case t.Status != 0:
		w.WriteHeader(t.Status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": t.Text}})
	case t.Body != "":
		_, _ = io.WriteString(w, t.Body)
	case strings.HasSuffix(hr.URL.Path, "/messages"):
		out.anthropic()
	default:
		out.chat()
	}
	_ = http.NewResponseController(w).Flush()
	if t.Stall {
		<-hr.Context().Done()
	} else if s.options.Answered != nil {
		s.options.Answered(r)
	}
}

func (s *Server) take(r *Request) Turn {
	invalid := r.parse()
	s.mu.Lock()
	defer s.mu.Unlock()
	var t Turn
	var message string
	r.Route, message = s.director.route(r)
	tokens := len(r.Body) / 4
	if limit := s.options.Window; limit > 0 && tokens > limit {
		t = Turn{Status: http.StatusBadRequest, Text: fmt.Sprintf(
			"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", limit, tokens)}
	} else if invalid == nil {
		t, invalid = s.director.next(r, message)
	}
	if s.options.Received != nil {
		s.options.Received(r, invalid)
	}
	if invalid != nil {
		return Turn{Status: http.StatusBadRequest, Text: invalid.Error()}
	}
	if t.Input == 0 {
		t.Input = tokens
	}
	return t
}

// hold waits as the turn asks, and reports whether the client is still there.
func hold(ctx context.Context, t Turn) bool {
	for t.Until != "" && ctx.Err() == nil {
		if _, err := os.Stat(t.Until); err == nil {
			break
		}
		wait.Sleep(ctx, 5*time.Millisecond)
	}
	if t.DelayMS > 0 {
		wait.Sleep(ctx, time.Duration(t.DelayMS)*time.Millisecond)
	}
	return ctx.Err() == nil
}
