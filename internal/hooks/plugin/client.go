package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/rpc"
	"github.com/reeve/reeve/internal/sys/text"
)

// object is JSON that is only passed on.
type object = map[string]any

// handle answers the child.
func (h *Host) handle(ctx context.Context, r *rpc.Request) {
	var params struct{ Text, Level, Message string }
	_ = r.Decode(&params) // the other methods decode their own
	switch r.Method {
	case "warn":
		h.report("%s", params.Text)
	case "log":
		h.log(ctx, params.Level, params.Message)
	case "watch":
		h.watch()
	case "ask":
		go func() { r.Reply(nil, h.askForTool(r)) }()
	case "request":
		go func() { r.Reply(h.request(ctx, r)) }()
	}
}

func (h *Host) log(ctx context.Context, level, message string) {
	var parsed slog.Level
	_ = parsed.UnmarshalText([]byte(level)) // any other is INFO
	h.Logger.Log(ctx, parsed, "plugin", "message", text.Head(h.Workspace.Rights().Mask(message), maxSaid))
}

// response is an [http.ResponseWriter] that keeps what it is given.
type response struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *response) Header() http.Header         { return r.header }
func (r *response) WriteHeader(status int)      { r.status = status }
func (r *response) Write(p []byte) (int, error) { return r.body.Write(p) }

// request serves a call of the plugins' client. No socket is involved, so nothing else can make one.
func (h *Host) request(ctx context.Context, r *rpc.Request) (object, error) {
	var params struct{ Method, Target, Body string }
	if err := r.Decode(&params); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, params.Method, "http://127.0.0.1"+params.Target, nil)
	if err != nil {
		return nil, err
	}
	route := params.Method + " " + request.URL.Path
	var body object
	if params.Body != "" {
		err = json.Unmarshal([]byte(params.Body), &body)
	}
	if err == nil && h.answerHere(ctx, route, body) {
		return object{"status": http.StatusOK, "body": "true"}, nil
	}
	if err == nil {
		err = h.admit(route, body)
	}
	w := &response{header: http.Header{}}
	if err != nil {
		h.report("a plugin's request %s was refused: %v", route, err)
		w.status = http.StatusBadRequest
		_ = json.NewEncoder(w).Encode(object{"name": "BadRequest", "data": object{"message": err.Error()}}) // strings always encode
	} else {
		encoded, _ := json.Marshal(body) // it came from JSON
		request.Body = io.NopCloser(bytes.NewReader(encoded))
		h.API().ServeHTTP(w, request)
	}
	return object{"status": cmp.Or(w.status, http.StatusOK), "body": w.body.String()}, nil
}

// answerHere serves the routes that only speak to the user, and reports whether route is one.
func (h *Host) answerHere(ctx context.Context, route string, body object) bool {
	field := func(name string) string { s, _ := body[name].(string); return s }
	switch route {
	case "POST /log":
		h.log(ctx, field("level"), field("service")+": "+field("message"))
	case "POST /tui/show-toast":
		h.Notice(text.Line(h.Workspace.Rights().Mask(strings.TrimPrefix(field("title")+": "+field("message"), ": ")), maxReport))
	default:
		return false
	}
	return true
}

// admit lets through only what grants nothing, and marks a prompt's words as not the user's.
func (h *Host) admit(route string, body object) error {
	is := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, route); return ok })
	}
	// The server reads names in any case, so only the spellings that are looked at here go on.
	keep := func(names ...string) {
		maps.DeleteFunc(body, func(name string, _ any) bool { return !slices.Contains(names, name) })
	}
	switch {
	case strings.HasPrefix(route, "GET ") && strings.HasSuffix(route, "/event"):
		return errors.New("use the event hook, or client.event.subscribe")
	case strings.HasPrefix(route, "GET "), is("DELETE /session/*", "POST /question/*/reject", "POST /session/*/abort", "POST /session/*/fork",
		"POST /session/*/revert", "POST /session/*/unrevert", "POST /session/*/summarize"):
		return nil
	case is("POST /permission/*/reply", "POST /session/*/permissions/*"):
		if keep("reply", "response", "message"); cmp.Or(body["reply"], "reject") != "reject" || cmp.Or(body["response"], "reject") != "reject" {
			return errors.New("a plugin can reject an approval, but not give one")
		}
		return nil
	case is("POST /session", "PATCH /session/*"):
		keep("parentID", "title", "agent", "model", "metadata", "time", "permission")
		rules, _ := body["permission"].([]any)
		if slices.ContainsFunc(rules, func(rule any) bool { r, _ := rule.(object); return len(r) > 3 || r["action"] != "deny" }) {
			return errors.New("a plugin's permission rules can only deny")
		}
		return nil
	case is("POST /session/*/message", "POST /session/*/prompt_async"):
		keep("parts", "model", "agent", "variant", "system", "tools", "messageID", "noReply", "format")
		markSynthetic(body)
		return h.mayRun(strings.Split(route, "/")[2], body)
	case is("POST /session/*/command", "POST /session/*/init"):
		markSynthetic(body)
		return h.mayRun(strings.Split(route, "/")[2], nil)
	}
	return errors.New("plugins cannot do this in reeve")
}

func markSynthetic(body object) {
	parts, _ := body["parts"].([]any)
	for _, part := range parts {
		if fields, ok := part.(object); ok {
			fields["synthetic"] = true
		}
	}
}

// mayRun keeps a plugin from starting a session again that the user or a limit stopped.
func (h *Host) mayRun(id string, body object) error {
	if info, err := h.Project.Session(id); err == nil && info.State == chat.Interrupted && body["noReply"] != true {
		return fmt.Errorf("session %s was stopped, and only the user can start it again", id)
	}
	return nil
}
