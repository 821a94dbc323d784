package server

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/lists"
)

// expect sends a request whose reply must have a status and hold some text.
func (f *fixture) expect(method, path, body string, status int, holds string) []byte {
	f.Helper()
	got, reply := f.do(method, path, body)
	if got != status || !strings.Contains(string(reply), holds) {
		f.Fatalf("%s %s: want %d with %q, got %d %s", method, path, status, holds, got, reply)
	}
	return reply
}

func decoded[T any](data []byte) T {
	v := new(T)
	return *must(v, json.Unmarshal(data, v))
}

func TestStatusShowsABusyChildOfAnIdleSession(t *testing.T) {
	f := newFixture(t, `{"call": "question", "args": {"questions": [{"question": "Which?", "header": "Pick", "options": []}]}}`)
	child := decoded[opencode.Session](f.expect("POST", "/session", `{"parentID": "`+f.id+`"}`, 200, ""))
	f.session = "/session/" + child.ID
	f.prompt("/prompt_async")
	f.expect("GET", "/session/status", "", 200, `{"`+child.ID+`":{"type":"busy"}}`)
	f.expect("POST", f.session+"/abort", "", 200, "true")
}

func TestStatusShowsARetry(t *testing.T) {
	f := newFixture(t, `{"status": 429, "text": "slow down", "headers": {"Retry-After": "200"}}`)
	events := f.follow("/event", "")
	f.prompt("/prompt_async")
	if frames, found := events.until(`"type":"retry"`); !found {
		t.Fatalf("no retry among %q", frames)
	}
	f.expect("GET", "/session/status", "", 200, `{"`+f.id+`":{"type":"retry","attempt":1,"message":"`)
	f.expect("POST", f.session+"/abort", "", 200, "true")
	if _, body := f.do("GET", "/session/status", ""); strings.Contains(string(body), "retry") {
		t.Errorf("after the abort: %s", body)
	}
}

func TestRetryCountBoundsTheTries(t *testing.T) {
	f := newFixture(t, `{"text": "Not JSON.", "repeat": 5}`)
	const body = `{"parts": [{"type": "text", "text": "go"}], "format": {"type": "json_schema", "schema": {"type": "array"}, "retryCount": %d}}`
	f.expect("POST", f.session+"/message", fmt.Sprintf(body, 0), 200, "after 1 tries")
	f.expect("POST", f.session+"/message", fmt.Sprintf(body, 3), 200, "after 4 tries")
}

func TestSummarizeUsesTheModelNamed(t *testing.T) {
	f := newFixture(t, `{"text": "Done."}`)
	f.prompt("/message")
	f.expect("POST", f.session+"/summarize", `{"providerID": "absent", "modelID": "m"}`, 400, "absent")
	f.expect("POST", f.session+"/summarize", `{"providerID": "scripted", "modelID": "other"}`, 200, "true")
	f.expect("GET", f.session, "", 200, `"id":"other"`)
}

func TestStoredMessageKeepsItsAgentAndModel(t *testing.T) {
	f := newFixture(t, "")
	const choices = `"agent":"plan","model":{"providerID":"scripted","modelID":"other"}`
	f.expect("POST", f.session+"/message", `{"noReply": true, "parts": [{"type": "text", "text": "x"}], `+choices+`}`, 200, choices)
}

func TestUndoWithNoBodyTakesBackFilesToo(t *testing.T) {
	f := newFixture(t, `{"call": "write", "args": {"filePath": "a.txt", "content": "a"}} {"text": "Done."}`)
	f.prompt("/message")
	f.expect("POST", "/reeve"+f.session+"/undo", "", 200, `{"removed":["a.txt"],"prompt":"go"}`)
}

func TestRevertToAPart(t *testing.T) {
	f := newFixture(t, `{"text": "First.", "calls": [{"call": "glob", "args": {"pattern": "*"}}, {"call": "write", "args": {"filePath": "a", "content": "a"}}]}
		{"text": "Second.", "call": "write", "args": {"filePath": "b", "content": "b"}} {"text": "Done."} {"text": "Again."}`)
	f.prompt("/message")
	messages := decoded[[]opencode.Message](f.expect("GET", f.session+"/message", "", 200, ""))
	revert := func(message, part, status int, holds, files string) {
		t.Helper()
		m := messages[message]
		f.expect("POST", f.session+"/revert", fmt.Sprintf(`{"messageID": %q, "partID": %q}`, m.Info.ID, m.Parts[part].ID), status, holds)
		found := lists.Map(must(filepath.Glob(f.place.Dir+"/*")), filepath.Base)
		if got := strings.Join(found, ""); got != files {
			t.Errorf("at part %d of message %d, the files are %q, not %q", part, message, got, files)
		}
	}
	events := f.follow("/event", "")
	f.expect("POST", f.session+"/revert", `{"messageID": "`+messages[1].Info.ID+`", "partID": "prt_none"}`, 404, "no part")
	revert(2, 2, 400, "both before and after", "ab")
	revert(1, 3, 200, `"partID"`, "")
	events.until("message.part.removed")
	revert(2, 2, 400, "both before and after", "") // a refusal leaves the last revert as it was
	revert(2, 3, 200, `"partID"`, "ab")
	revert(1, 0, 200, `"revert":{"messageID":"`+messages[0].Info.ID+`"}`, "")
	f.expect("POST", f.session+"/unrevert", "", 200, "")
	f.expect("GET", f.session+"/message", "", 200, "Done.")
	revert(1, 3, 200, "", "")
	f.prompt("/message")
	left := string(f.expect("GET", f.session+"/message", "", 200, "Again."))
	if !strings.Contains(left, "First.") || !strings.Contains(left, `"status":"completed"`) || strings.Contains(left, `"tool":"write"`) {
		t.Errorf("what is left: %s", left)
	}
}
