package provider_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
)

const secret = "sk-not-a-real-key"

// protocol is one wire, with a reply that holds reasoning, text and two calls.
type protocol struct{ name, npm, model, sample string }

func protocols() []protocol {
	return []protocol{
		{"chat", "@ai-sdk/openai-compatible", "deepseek-chat", file("chat.sse")},
		{"openrouter", "@openrouter/ai-sdk-provider", "anthropic/claude-sonnet-4.5", file("chat.sse")},
		{"responses", "@ai-sdk/openai", "gpt-5", file("responses.sse")},
		{"messages", "@ai-sdk/anthropic", "claude-sonnet-4-5", file("messages.sse")},
		{"gemini", "@ai-sdk/google", "gemini-3-pro", file("gemini.sse")},
		{"converse", "@ai-sdk/amazon-bedrock", "us.anthropic.claude-sonnet-4-5-v1:0", frames(file("converse.events"))},
	}
}

func wireNamed(name string) protocol {
	for _, p := range protocols() {
		if p.name == name {
			return p
		}
	}
	panic(name)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func file(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

// frames encodes lines of "kind payload" as an AWS event stream.
func frames(lines string) string {
	var out []byte
	for line := range strings.Lines(lines) {
		kind, payload, _ := strings.Cut(line, " ")
		pairs := [][2]string{{":message-type", "event"}, {":event-type", kind}}
		if strings.HasSuffix(kind, "Exception") {
			pairs = [][2]string{{":message-type", "exception"}, {":exception-type", kind}}
		}
		var headers []byte
		for _, h := range pairs {
			headers = fmt.Appendf(headers, "%c%s\x07\x00%c%s", len(h[0]), h[0], len(h[1]), h[1])
		}
		put := binary.BigEndian.AppendUint32
		frame := put(put(nil, uint32(16+len(headers)+len(payload))), uint32(len(headers)))
		frame = append(append(put(frame, crc32.ChecksumIEEE(frame)), headers...), payload...)
		out = append(out, put(frame, crc32.ChecksumIEEE(frame))...)
	}
	return string(out)
}

// mock gives its answers in order, and the last one from then on.
type mock struct {
	*httptest.Server
	connections atomic.Int32

	mu       sync.Mutex
	bodies   []string
	requests []*http.Request
}

func serve(t testing.TB, answers ...http.HandlerFunc) *mock {
	m := &mock{}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.mu.Lock()
		answer := answers[min(len(m.bodies), len(answers)-1)]
		m.bodies, m.requests = append(m.bodies, string(body)), append(m.requests, r)
		m.mu.Unlock()
		answer(w, r)
	}))
	m.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			m.connections.Add(1)
		}
	}
	m.Start()
	t.Cleanup(m.Close)
	return m
}

func (m *mock) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.bodies)
}

func (m *mock) last() (*http.Request, string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[len(m.requests)-1], m.bodies[len(m.bodies)-1]
}

func (m *mock) body() string {
	_, body := m.last()
	return body
}

func stream(body string) http.HandlerFunc {
	return answer(200, body, "Content-Type", "text/event-stream")
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
		w.(http.Flusher).Flush()
	}
}

func refuse(message string) http.HandlerFunc {
	return answer(400, fmt.Sprintf(`{"error":{"message":%q}}`, message))
}

// deltas makes a whole Chat stream.
func deltas(list ...string) string {
	var b strings.Builder
	for _, delta := range list {
		fmt.Fprintf(&b, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	return b.String() + "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
}

func configure(t testing.TB, settings string, env ...string) *config.Config {
	t.Helper()
	home := t.TempDir()
	cfg := &config.Config{Paths: api.Paths{Home: home, State: home}, Env: func(name string) string {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}}
	if _, err := config.ParseData("settings.json", settings, &cfg.Settings); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func resolve(t testing.TB, cfg *config.Config, name string) *provider.Model {
	t.Helper()
	m, err := provider.New(cfg, nil).Resolve(t.Context(), chat.ParseModel(name))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// at returns the protocol's model, served at url. Each option is a JSON member.
func (p protocol) at(t testing.TB, url string, options ...string) *provider.Model {
	t.Helper()
	options = append(options, `"retryDelay":1`)
	return resolve(t, configure(t, fmt.Sprintf(`{"provider":{"p":{"npm":%q,"options":{"baseURL":%q,"apiKey":%q,%s},"models":{%q:{
		"reasoning":true,"temperature":true,"modalities":{"input":["text","image","pdf"]},"limit":{"context":200000,"output":64000},
		"cost":{"input":3,"output":15,"cache_read":0.3}}}}}}`, p.npm, url, secret, strings.Join(options, ","), p.model)), "p/"+p.model)
}

func user(text string, files ...*chat.File) *chat.Message {
	m := &chat.Message{Role: chat.User, Parts: []chat.Part{chat.Text(text)}}
	for _, f := range files {
		m.Parts = append(m.Parts, chat.Part{Type: chat.FilePart, File: f})
	}
	return m
}

func request(messages ...*chat.Message) *provider.Request {
	return &provider.Request{Session: "ses_1", System: "Be brief.", Cache: new(provider.Cache), Messages: messages, Tools: []chat.ToolSpec{
		{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
	}}
}

// step takes a turn, and answers each call with the result.
func step(t testing.TB, m *provider.Model, req *provider.Request, result *chat.Message) *chat.Message {
	t.Helper()
	reply, err := m.Stream(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, reply)
	for _, call := range reply.Calls() {
		req.Messages = append(req.Messages, &chat.Message{Role: chat.Tool, Parts: result.Parts, Result: &chat.Result{CallID: call.ID, Tool: call.Tool}})
	}
	return reply
}

func failure(t *testing.T, m *provider.Model) *provider.Error {
	t.Helper()
	_, err := m.Stream(t.Context(), request(user("Hi")), nil)
	e, ok := errors.AsType[*provider.Error](err)
	if !ok {
		t.Fatalf("got %v, want a provider error", err)
	}
	return e
}

// expect checks that text has each piece, or lacks it if it starts with "!".
func expect(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if bare, lacks := strings.CutPrefix(piece, "!"); strings.Contains(text, bare) == lacks {
			t.Errorf("want %s in\n%s", piece, text)
		}
	}
}
