package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// fixture is a real host behind a server, with one session.
type fixture struct {
	*testing.T
	host    *host.Host
	place   api.Place
	server  *Server
	url     string
	id      string
	session string // its path
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newFixture(t *testing.T, script string) *fixture {
	model := must(scripted.Start(scripted.Options{Turns: must(scripted.Parse(strings.NewReader(script)))}))
	t.Cleanup(model.Close)
	vars := map[string]string{"HOME": t.TempDir(), "OPENCODE_CONFIG_CONTENT": model.Settings("model", 200_000)}
	env := func(name string) string { return vars[name] }
	cfg := must(config.Load(config.Options{Paths: must(config.FindPaths(t.TempDir(), env)), Env: env}))
	f := &fixture{T: t, host: host.New(host.Options{Config: cfg}), place: api.Place{Dir: cfg.Paths.Dir, Audience: api.Person}}
	f.restart()
	var created opencode.Session
	_, body := f.do("POST", "/session", "")
	if err := json.Unmarshal(body, &created); err != nil {
		t.Fatal(err)
	}
	f.id, f.session = created.ID, "/session/"+created.ID
	return f
}

// restart serves the host from a new server, which knows nothing of the last one's frames.
func (f *fixture) restart() {
	s := New(Options{Connect: func(api.Place) api.Conn { return f.host.Connect(f.place) }})
	web := httptest.NewServer(s)
	f.server, f.url = s, web.URL
	f.Cleanup(func() {
		_ = f.host.Close()
		web.CloseClientConnections()
		web.Close()
	})
}

func (f *fixture) do(method, path, body string) (int, []byte) {
	response := must(http.DefaultClient.Do(must(http.NewRequest(method, f.url+path, strings.NewReader(body))))) //nolint:bodyclose // closed below, out of the sight of the linter
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (f *fixture) prompt(route string) {
	if status, body := f.do("POST", f.session+route, `{"parts": [{"type": "text", "text": "go"}]}`); status > 204 {
		f.Fatalf("%d: %s", status, body)
	}
}

// reader reads a stream as a browser's EventSource does.
type reader struct {
	io.Closer
	lines  *bufio.Reader
	lastID string
}

func (f *fixture) follow(path, lastID string) *reader {
	request := must(http.NewRequestWithContext(f.Context(), http.MethodGet, f.url+path, nil))
	request.Header.Set("Last-Event-ID", lastID)
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // the test's context ends it
	return &reader{Closer: response.Body, lines: bufio.NewReader(response.Body), lastID: lastID}
}

// until returns the frames up to the first that holds text, and whether one did.
func (r *reader) until(text string) (frames []string, found bool) {
	for {
		line, err := r.lines.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			frames, found = append(frames, data[:min(len(data), 2000)]), strings.Contains(data, text)
		} else if id, ok := strings.CutPrefix(line, "id: "); ok {
			r.lastID = strings.TrimSpace(id)
		} else if found || err != nil {
			return frames, found
		}
	}
}

const twoSteps = `{"call": "glob", "args": {"pattern": "*"}} {"text": "one two three four", "pace_ms": 1}`

func TestStreamResumesAtTheVeryNextFrame(t *testing.T) {
	f := newFixture(t, twoSteps)
	steady, dropped := f.follow("/event", ""), f.follow("/event", "")
	f.prompt("/message")
	want, _ := steady.until("session.idle")
	got, _ := dropped.until("message.part.delta")
	_ = dropped.Close()
	rest, _ := f.follow("/event", dropped.lastID).until("session.idle")
	if got = append(got, rest[1:]...); !slices.Equal(got[1:], want[1:]) {
		t.Errorf("with a break:\n%s\nwithout:\n%s", got, want)
	}
}

func TestSlowReaderIsDroppedAndResumesFromTheLog(t *testing.T) {
	f := newFixture(t, twoSteps)
	slow := f.follow("/event", "")
	slow.until("server.connected")
	flood := func() {
		for range burstBytes>>20 + 1 {
			f.server.hub.add(place{root: f.place.Dir}, 0, opencode.Event{Type: strings.Repeat("x", 1<<20)})
			f.server.hub.signal()
		}
	}
	flood()
	quick := f.follow("/event", "")
	f.prompt("/message") // the agent is not held up, nor are other readers
	quick.until("session.idle")
	flood()
	if _, found := slow.until("session.idle"); found {
		t.Fatal("the reader was not dropped")
	}
	frames, found := f.follow("/event", slow.lastID).until("session.idle")
	if all := strings.Join(frames, ""); !found || !strings.Contains(all, "one two three four") || !strings.Contains(all, `"status":"completed"`) {
		t.Errorf("after resuming: %s", all)
	}
}

func TestResumingOnAnotherServerBringsBackWhatWaits(t *testing.T) {
	f := newFixture(t, `{"call": "question", "args": {"questions": [{"question": "Which?", "header": "Pick", "options": []}]}}`)
	before := f.follow("/global/event", "")
	f.prompt("/prompt_async")
	before.until(`"busy"`)
	lastID := before.lastID
	before.until("question.asked")
	f.restart()
	frames, _ := f.follow("/global/event", lastID).until("question.asked")
	if all := strings.Join(frames, ""); !strings.Contains(all, `"tool":"question"`) || !strings.Contains(all, `"callID"`) {
		t.Errorf("after resuming: %s", all)
	}
}

func TestNativeStreamResumesAfterASequenceNumber(t *testing.T) {
	f := newFixture(t, twoSteps)
	first := f.follow("/reeve/event", "")
	f.prompt("/message")
	first.until(`"executing"`)
	frames, _ := f.follow("/reeve/event", first.lastID).until(`"between_turn"`)
	if all := strings.Join(frames, ""); !strings.Contains(frames[1], `"parent":`+first.lastID+",") || !strings.Contains(all, "one two three four") {
		t.Errorf("after %s: %s", first.lastID, all)
	}
}

func TestBadRequestsGetOpenCodesErrors(t *testing.T) {
	f := newFixture(t, "")
	message := f.session + "/message"
	for _, c := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"POST", message, `{"parts": [`, 400, "not valid JSON"},
		{"POST", message, `{"parts": "hello"}`, 400, "body.parts"},
		{"POST", message, strings.Repeat("[", 50_000), 400, "not valid JSON"},
		{"POST", message, ``, 400, "parts is missing"},
		{"POST", message, `{"parts": [{"type": "video"}]}`, 400, "part 1"},
		{"POST", message, `{"parts": [{"type": "file", "url": "ftp:x"}]}`, 400, "file: or data:"},
		{"POST", message, `{"parts": [{"type": "file", "url": "data:image/png;base64,!"}]}`, 400, "cannot be decoded"},
		{"POST", message, `{"messageID": "msg/../x", "parts": [{"type": "text", "text": "x"}]}`, 400, "messageID"},
		{"POST", message, `[]`, 400, `"body" needs`},
		{"POST", message, `{"noReply": true}`, 400, "parts is missing"},
		{"POST", message, `{"parts": [{"type": "text", "text": "x"}], "format": {"type": "xml"}}`, 400, "format.type"},
		{"POST", message, `{"parts": [{"type": "text", "text": "x"}], "format": {"type": "json_schema", "schema": {}, "retryCount": -1}}`, 400, "retryCount"},
		{"POST", "/reeve" + f.session + "/redo", ``, 400, "nothing to redo"},
		{"POST", f.session + "/command", `{"command": "none"}`, 400, "none"},
		{"POST", f.session + "/revert", `{"messageID": "msg_none"}`, 404, "no message"},
		{"POST", "/session", `{"permission": [{"permission": "bash", "pattern": "*", "action": "never"}]}`, 400, "rule 1"},
		{"POST", "/session", `{"parentID": "ses_none"}`, 404, "no such session"},
		{"POST", "/permission/per_none/reply", `{"reply": "once"}`, 404, "waiting"},
		{"POST", "/permission/per_none/reply", `{"reply": "yes"}`, 400, "once, always or reject"},
		{"GET", "/session?limit=-1", ``, 400, "limit"},
		{"GET", "/reeve/diff?base=../x&tree=y", ``, 404, "cannot be compared"},
		{"GET", "/pty", ``, 404, "/doc"},
	} {
		status, body := f.do(c.method, c.path, c.body)
		var got Error
		name := map[int]string{400: "BadRequest", 404: "NotFoundError"}[c.status]
		if json.Unmarshal(body, &got) != nil || status != c.status || got.Name != name || !strings.Contains(got.Data.Message, c.says) {
			t.Errorf("%s %s %.40s: %d %s", c.method, c.path, c.body, status, body)
		}
	}
}

// attach sends a prompt with one file, and returns the session's messages.
func (f *fixture) attach(file chat.File, noReply bool) (messages []opencode.Message) {
	prompt := fmt.Sprintf(`{"noReply": %t, "parts": [{"type": "text", "text": "look"}, {"type": "file", "url": %q}]}`, noReply, file.URL())
	if status, body := f.do("POST", f.session+"/message", prompt); status != http.StatusOK {
		f.Fatalf("%d: %s", status, body)
	}
	_, body := f.do("GET", f.session+"/message", "")
	if err := json.Unmarshal(body, &messages); err != nil {
		f.Fatal(err)
	}
	return messages
}

func TestAnAttachedImageIsShrunk(t *testing.T) {
	var wide bytes.Buffer
	_ = png.Encode(&wide, image.NewGray(image.Rect(0, 0, 4000, 2)))
	file := newFixture(t, "").attach(chat.File{MIME: "image/png", Data: wide.Bytes()}, false)[0].Parts[1].File()
	if got := must(png.DecodeConfig(bytes.NewReader(file.Data))); got.Width != 2000 {
		t.Errorf("it is %d wide", got.Width)
	}
}

func TestAnAttachedTextIsMasked(t *testing.T) {
	const madeUpToken = "made-up-7f3a9c41"
	t.Setenv("SHOP_TOKEN", madeUpToken)
	f := newFixture(t, "")
	for _, noReply := range []bool{true, false} {
		messages := f.attach(chat.File{MIME: "text/plain", Data: fmt.Appendf(nil, "%t is %s", noReply, madeUpToken)}, noReply)
		if stored := string(must(json.Marshal(messages))); strings.Contains(stored, madeUpToken) || !strings.Contains(stored, fmt.Sprint(noReply, " is [REDACTED")) {
			t.Errorf("with noReply %t: %s", noReply, stored)
		}
	}
}

// endless is a body that never stops.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestHugeBodiesAreRefusedInBoundedMemory(t *testing.T) {
	f := newFixture(t, "")
	for _, c := range []struct {
		body   io.Reader
		length int64
		says   string
	}{
		{iotest.ErrReader(io.ErrNoProgress), 2 << 30, "32 MiB"}, // it is not even read
		{endless{}, -1, "32 MiB"},
		{strings.NewReader(`{"parts": [` + strings.Repeat("{},", 2<<20) + "{}]}"), -1, "100000 JSON values"},
	} {
		request, reply := httptest.NewRequest(http.MethodPost, f.session+"/message", c.body), httptest.NewRecorder()
		request.ContentLength = c.length
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f.server.ServeHTTP(reply, request)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; reply.Code != 413 || !strings.Contains(reply.Body.String(), c.says) || used > 6*maxBody {
			t.Errorf("%d %s, after allocating %d MiB", reply.Code, reply.Body, used>>20)
		}
	}
}

func FuzzCountValues(f *testing.F) {
	f.Add(`{"a\\": [1, "[,{\"", {}], "b": null}`)
	f.Fuzz(func(t *testing.T, data string) {
		var decoded any
		if json.Unmarshal([]byte(data), &decoded) != nil {
			return
		}
		values := []any{decoded}
		for i := 0; i < len(values); i++ {
			items, _ := values[i].([]any)
			members, _ := values[i].(object)
			values = slices.AppendSeq(append(values, items...), maps.Values(members))
		}
		if got := countValues([]byte(data)); got < len(values) {
			t.Errorf("counted %d of %d", got, len(values))
		}
	})
}

func TestRepliesFitTheDocument(t *testing.T) {
	f := newFixture(t, `{"call": "write", "args": {"filePath": "a.txt", "content": "a"}} {"text": "Done."}`)
	f.prompt("/message")
	var doc struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema json.RawMessage }
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	_, body := f.do("GET", "/doc", "")
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(body), "#/components/schemas/", "#/$defs/")), &doc); err != nil {
		t.Fatal(err)
	}
	if untagged := regexp.MustCompile(`"[A-Z][A-Za-z]*":\{"(type|properties|\$ref|items|additionalProperties)"`).FindAll(body, -1); untagged != nil {
		t.Errorf("Go's own names are among the keys: %s", untagged)
	}
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		operation, ok := doc.Paths[path][strings.ToLower(method)]
		if path = strings.ReplaceAll(path, "{id}", f.id); !ok {
			t.Errorf("%s is not in the document", r.pattern)
		}
		if method != "GET" || r.stream || strings.Contains(path, "{") || path == "/reeve/diff" {
			continue
		}
		var schema jsonschema.Schema
		var reply any
		status, body := f.do(method, path, "")
		_, _ = json.Unmarshal(operation.Responses["200"].Content["application/json"].Schema, &schema), json.Unmarshal(body, &reply)
		schema.Defs = doc.Components.Schemas
		if err := must(schema.Resolve(nil)).Validate(reply); err != nil || status != 200 || reply == nil {
			t.Errorf("%s: %d %.200s: %v", r.pattern, status, body, err)
		}
	}
}
