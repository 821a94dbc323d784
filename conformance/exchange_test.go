package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
)

// server answers every request with one stream, and keeps the latest request.
type server struct {
	*httptest.Server
	request *http.Request
	body    []byte
}

func serve(t *testing.T, contentType string, stream []byte) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.request, s.body = r, must(io.ReadAll(r.Body))
		w.Header().Set("Content-Type", contentType)
		must(w.Write(stream))
	}))
	t.Cleanup(s.Close)
	return s
}

func fixture(name string) []byte { return must(os.ReadFile("../internal/provider/testdata/" + name)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// converse has reeve take two turns, so that the server is left with a request
// that holds every kind of part. It returns the first reply.
func converse(t *testing.T, s *server, npm, id string, params provider.Params) reading {
	t.Helper()
	yes := true
	env := map[string]string{"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "session"}
	cfg := &config.Config{Env: func(name string) string { return env[name] }, Paths: api.Paths{Home: t.TempDir()}}
	cfg.Provider = map[string]config.Provider{"p": {NPM: npm, Options: config.ProviderOptions{BaseURL: s.URL}, Models: map[string]config.Model{id: {
		Reasoning: &yes, Temperature: &yes, Limit: config.Limit{Context: 200000, Output: 64000},
		Modalities: config.Modalities{Input: []string{"text", "image", "pdf"}},
	}}}}
	model := must(provider.New(cfg, nil).Resolve(t.Context(), chat.ModelRef{Provider: "p", Model: id}))
	parts := []chat.Part{
		chat.Text("Look."),
		{Type: chat.FilePart, File: &chat.File{Name: "a.png", MIME: "image/png", Data: []byte("png")}},
		{Type: chat.FilePart, File: &chat.File{Name: "b.pdf", MIME: "application/pdf", Data: []byte("pdf")}},
	}
	req := &provider.Request{
		Session: "ses_1", System: "Be brief.", Params: params, Messages: []*chat.Message{{Role: chat.User, Parts: parts}},
		Tools: []chat.ToolSpec{{Name: "read", Description: "Reads.", Schema: json.RawMessage(
			`{"type":"object","properties":{"path":{"type":["string","null"]},"lines":{"type":"array","items":{"type":"integer","minimum":1}}},"required":["path"]}`)}},
	}
	reply := must(model.Stream(t.Context(), req, nil))
	req.Messages = append(req.Messages, reply,
		&chat.Message{Role: chat.Tool, Parts: parts, Result: &chat.Result{CallID: "call_a", Tool: "read"}},
		&chat.Message{Role: chat.Tool, Parts: parts[:1], Result: &chat.Result{CallID: "call_b", Tool: "read", Failed: true}},
		&chat.Message{Role: chat.User, Parts: parts[:1]})
	must(model.Stream(t.Context(), req, nil))

	u := reply.Usage
	r := reading{Text: reply.Text(), Input: u.Input + u.Cache.Read + u.Cache.Write, Cached: u.Cache.Read, Output: u.Output + u.Reasoning}
	for _, p := range reply.Parts {
		if p.Call != nil {
			r.call(p.Call.ID, p.Call.Tool, p.Call.Args)
		} else if p.Type == chat.ReasoningPart {
			r.Reasoning += p.Text
		}
	}
	return r
}

// reading is what one side made of a stream.
type reading struct {
	Text, Reasoning, Calls string
	Input, Cached, Output  int
}

func (r *reading) call(id, name, args string) { r.Calls += fmt.Sprintf("%s %s %s;", id, name, args) }

func alike(t *testing.T, ours, theirs reading) {
	t.Helper()
	if ours != theirs || ours.Text == "" || ours.Calls == "" || ours.Output == 0 {
		t.Errorf("reeve read\n%+v\nthe SDK read\n%+v", ours, theirs)
	}
}

// lost decodes a request into an SDK's type and encodes it again. It returns
// whatever did not survive, which the type therefore does not know.
func lost[T any](body []byte) []string {
	var typed T
	if err := json.Unmarshal(body, &typed); err != nil {
		return []string{err.Error()}
	}
	var sent, kept map[string]any
	must(0, json.Unmarshal(body, &sent))
	must(0, json.Unmarshal(must(json.Marshal(typed)), &kept))
	delete(sent, "stream") // the SDKs add it as they send
	return missing("", sent, kept)
}

func missing(path string, sent, kept any) (paths []string) {
	switch sent := sent.(type) {
	case map[string]any:
		kept, _ := kept.(map[string]any)
		for name, value := range sent {
			paths = append(paths, missing(path+"."+name, value, kept[name])...)
		}
	case []any:
		kept, _ := kept.([]any)
		if len(kept) != len(sent) {
			return []string{path}
		}
		for i, value := range sent {
			paths = append(paths, missing(fmt.Sprint(path, ".", i), value, kept[i])...)
		}
	default:
		if !reflect.DeepEqual(sent, kept) {
			return []string{path}
		}
	}
	return paths
}

func conforms[T any](t *testing.T, body []byte) {
	t.Helper()
	if paths := lost[T](body); len(paths) > 0 {
		t.Errorf("unknown to the SDK: %q in\n%s", paths, body)
	}
	for _, place := range []string{`{`, `"role":"user",`, `"name":"read",`} {
		if len(lost[T](bytes.Replace(body, []byte(place), []byte(place+`"surplus":1,`), 1))) == 0 {
			t.Errorf("this check does not notice an unknown field after %s", place)
		}
	}
}
