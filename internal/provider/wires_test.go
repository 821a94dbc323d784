package provider_test

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

func png(n int) *chat.File {
	return &chat.File{Name: fmt.Sprint(n, ".png"), MIME: "image/png", Data: []byte("PICTURE!!")}
}

const picture = "UElDVFVSRSEh"

func TestEveryWireReadsAReplyAndSendsItBack(t *testing.T) {
	for _, p := range protocols() {
		t.Run(p.name, func(t *testing.T) {
			server := serve(t, stream(p.sample))
			m, req := p.at(t, server.URL), request(user("Hi"))
			seen := map[provider.ProgressKind]string{}
			must(m.Stream(t.Context(), request(user("Hi")), func(p provider.Progress) { seen[p.Kind] += p.Text }))
			if seen[provider.Text] != "Reading both ✓" || seen[provider.Reasoning] != "Two files." || seen[provider.Call] != "readread" {
				t.Errorf("progress: %v", seen)
			}

			result := user("It says <b>.", png(1), &chat.File{MIME: "application/pdf", Data: []byte("PDFPDF")})
			reply := step(t, m, req, result)
			calls, u := reply.Calls(), reply.Usage
			if reply.Finish != chat.FinishCalls || len(calls) != 2 || *calls[0] != (chat.Call{ID: "call_a", Tool: "read", Args: `{"path":"a"}`}) || calls[1].Args != `{"path":"b"}` {
				t.Errorf("reply: %s", must(json.Marshal(reply)))
			}
			if u.Input != 10 || u.Cache.Read != 90 || u.Output+u.Reasoning != 25 || math.Abs(reply.Cost-432e-6) > 1e-12 {
				t.Errorf("usage %+v, cost %v", u, reply.Cost)
			}

			if again := step(t, m, req, result); again.Calls()[0].ID == "call_a" {
				t.Error("a call's id was used twice")
			}
			state := map[string]string{"chat": `"reasoning_content":"Two files."`, "openrouter": "cache_control"}[p.name]
			if state == "" {
				state = "c2lnbmVk"
			}
			expect(t, server.body(), state, "Be brief.", "It says <b>.", picture, "UERGUERG", "call_b")
			if r, _ := server.last(); r.Header.Get("X-Session-Id") != "ses_1" || !strings.Contains(fmt.Sprint(r.Header), secret) {
				t.Errorf("headers: %v", r.Header)
			}
			if n := server.connections.Load(); n != 1 {
				t.Errorf("%d connections for three requests", n)
			}
		})
	}
}

func TestRequestsOnlyGrow(t *testing.T) {
	marks := regexp.MustCompile(`,"cache_control":\{"type":"ephemeral"\}|,\{"cachePoint":\{"type":"default"\}\}`)
	for _, p := range protocols() {
		server := serve(t, stream(p.sample))
		m, req, previous := p.at(t, server.URL), request(user("Hi")), ""
		for turn := range 5 {
			step(t, m, req, user("Result"))
			req.Messages = append(req.Messages, user("A reminder"))
			body := server.body()
			bare := marks.ReplaceAllString(body, "")
			if !json.Valid([]byte(body)) || !strings.HasPrefix(bare, previous) {
				t.Fatalf("%s:\n%s\ndoes not extend\n%s", p.name, body, previous)
			}
			if n := len(marks.FindAllString(body, -1)); strings.Contains(p.model, "claude") && n != min(turn+2, 3) {
				t.Errorf("%s: %d cache marks in turn %d", p.name, n, turn)
			}
			previous = strings.TrimSuffix(bare, "]}")
		}
	}
}

// Whatever happens to a history, a cache must give what a fresh encoding does.
func TestCacheIsInvisible(t *testing.T) {
	for _, p := range protocols() {
		server := serve(t, stream(p.sample))
		m := p.at(t, server.URL)
		bodies := rapid.SliceOfN(rapid.IntRange(0, 4), 12, 12)
		for seed := range 5 {
			req := request(user("Hi"))
			for i, change := range bodies.Example(seed) {
				switch change {
				case 0:
					req.Messages = append(req.Messages, user("More", png(i), png(i), png(i), png(i), png(i), png(i)))
				case 1:
					req.Messages = slices.Clone(req.Messages)
					req.Messages[0] = user(fmt.Sprint("Summary ", i))
				case 2:
					req.Messages = req.Messages[:1:1]
				case 3:
					req.System += "!"
				}
				fresh := *req
				fresh.Cache = nil
				must(m.Stream(t.Context(), &fresh, nil))
				want := server.body()
				if step(t, m, req, user("Result", png(i))); server.body() != want {
					t.Fatalf("%s: cached\n%s\nfresh\n%s", p.name, server.body(), want)
				}
			}
		}
	}
}

func TestAStreamCutAnywhereIsNeverHalfAReply(t *testing.T) {
	for _, p := range protocols() {
		for at := 0; at < len(p.sample); at += len(p.sample) / 12 {
			server := serve(t, stream(p.sample[:at]), stream(p.sample))
			reply := step(t, p.at(t, server.URL), request(user("Hi")), user("Result"))
			if calls := reply.Calls(); reply.Text() != "Reading both ✓" || len(calls) != 2 || calls[1].Args != `{"path":"b"}` {
				t.Fatalf("%s cut at %d: %s", p.name, at, must(json.Marshal(reply)))
			}
			server.Close()
		}
	}
}

func TestCallsFromCarelessServers(t *testing.T) {
	call := func(members, name, args string) string {
		return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, members, name, args)
	}
	for name, c := range map[string]struct{ stream, want string }{
		"blank id and name":      {deltas(call(`"index":0,"id":"a",`, "x", `{"n":`), call(`"index":0,"id":"",`, "", `1}`)), `x{"n":1}`},
		"late name":              {deltas(call(`"index":0,"id":"a",`, "", ""), call(`"index":0,`, "x", `{}`)), `x{}`},
		"late id":                {deltas(call(`"index":0,`, "x", `{"n"`), call(`"index":0,"id":"a",`, "", `:1}`)), `x{"n":1}`},
		"all at index 0":         {deltas(call(`"index":0,`, "x", `{"n":1}`), call(`"index":0,`, "x", `{"n":2}`)), `x{"n":1}x{"n":2}`},
		"no index":               {deltas(call(`"id":"a",`, "x", `{"n":`), call(``, "", `1}`), call(`"id":"b",`, "y", ``)), `x{"n":1}y{}`},
		"repeated name":          {deltas(call(`"index":0,"id":"a",`, "x", `{"n":`), call(`"index":0,"id":"a",`, "x", `{}}`), call(`"index":0,"id":"a",`, "x", ``)), `x{"n":{}}`},
		"braces in text":         {deltas(call(`"index":0,`, "x", `{"n":"\"}`), call(`"index":0,`, "x", `{"}`), call(`"index":0,`, "x", `{}`)), `x{"n":"\"}{"}x{}`},
		"one id for two":         {deltas(call(`"index":0,"id":"a",`, "x", `{}`), call(`"index":1,"id":"a",`, "y", `{}`)), `x{}y{}`},
		"an id for each piece":   {deltas(call(`"index":0,"id":"a",`, "x", `{"n":`), call(`"index":0,"id":"b",`, "", `1}`)), `x{"n":1}`},
		"interleaved":            {deltas(call(`"index":0,"id":"a",`, "x", `{"n":`), call(`"index":1,"id":"b",`, "y", `{"n":`), call(`"index":0,`, "", `1}`), call(`"index":1,`, "", `2}`)), `x{"n":1}y{"n":2}`},
		"arguments as an object": {deltas(`{"tool_calls":[{"id":7,"function":{"name":"x","arguments":{"n":1}}}]}`), `x{"n":1}`},
		"no blank lines":         {strings.ReplaceAll(deltas(call(``, "x", `{}`)), "\n\n", "\r\n"), `x{}`},
		"data over two lines":    {strings.Replace(deltas(call(``, "x", `{}`)), `"delta":`, "\ndata: \"delta\":", 1), `x{}`},
	} {
		reply := step(t, wireNamed("chat").at(t, serve(t, stream(c.stream)).URL), request(user("Hi")), user("Result"))
		got, ids := "", map[string]bool{"": true}
		for _, call := range reply.Calls() {
			got, ids[call.ID] = got+call.Tool+call.Args, true
		}
		if got != c.want || len(ids) != len(reply.Calls())+1 {
			t.Errorf("%s: got %s with ids %v, want %s", name, got, ids, c.want)
		}
	}
}

func TestAServerThatDoesNotStream(t *testing.T) {
	whole := "{\n\"choices\": [{\"message\": {\"content\": \"Hello\"}, \"finish_reason\": \"stop\"}]\n}\n"
	server := serve(t, answer(200, whole, "Content-Type", "application/json"))
	if reply := step(t, wireNamed("chat").at(t, server.URL), request(user("Hi")), nil); reply.Text() != "Hello" {
		t.Errorf("got %q", reply.Text())
	}
}

func TestAnotherModelsCallsAreMadeValid(t *testing.T) {
	mistral := protocol{"mistral", "@ai-sdk/mistral", "devstral", file("chat.sse")}
	for _, p := range append(protocols(), mistral) {
		server := serve(t, stream(p.sample))
		step(t, p.at(t, server.URL), request(user("Hi"),
			&chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Type: chat.CallPart, Call: &chat.Call{ID: "functions.read:0", Tool: "read", Args: `{"broken`}}}},
			&chat.Message{Role: chat.Tool, Parts: user("Failed").Parts, Result: &chat.Result{CallID: "functions.read:0", Tool: "read"}},
			user("Go on")), user("Result"))
		switch expect(t, server.body(), "!broken"); p.name {
		case "chat":
			expect(t, server.body(), `"reasoning_content":""`, "functions.read:0")
		case "gemini":
			expect(t, server.body(), "skip_thought_signature_validator")
		case "mistral":
			if !regexp.MustCompile(`"tool_call_id":"\w{9}".*"role":"assistant".*Go on`).MatchString(server.body()) {
				t.Errorf("Mistral would refuse %s", server.body())
			}
		default:
			expect(t, server.body(), "!functions.read")
		}
	}
}

func TestOpenRouterGetsItsReasoningBack(t *testing.T) {
	piece := func(members string) string {
		return `{"reasoning_details":[{"type":"reasoning.text","index":0,` + members + `}]}`
	}
	server := serve(t, stream(deltas(piece(`"text":"One "`), piece(`"text":"two"`), piece(`"signature":"sig"`), `{"content":"Done"}`)))
	m, req := wireNamed("openrouter").at(t, server.URL), request(user("Hi"))
	req.Params.Variant = "high"
	expect(t, outline(step(t, m, req, nil)), "(One two)|Done")
	req.Messages = append(req.Messages, user("More"))
	step(t, m, req, nil)
	expect(t, server.body(), `"reasoning_details":[{"index":0,"signature":"sig","text":"One two","type":"reasoning.text"}]`, `"reasoning":{"max_tokens":16000}`, `!"thinking"`)
}

func TestThinkingIsMadeValid(t *testing.T) {
	budget := func(n int) map[string]any {
		return map[string]any{"thinking": map[string]any{"type": "enabled", "budgetTokens": n}, "effort": "high"}
	}
	for _, c := range []struct {
		model   string
		limit   int
		variant string
		options map[string]any
		want    []string
	}{
		{"claude-sonnet-4-5", 64000, "", nil, []string{`"max_tokens":32000`, `"temperature":0.5`, "!thinking"}},
		{"claude-sonnet-4-5", 64000, "", budget(16000), []string{`"budget_tokens":16000`, `"max_tokens":32000`, "!temperature", "!effort"}},
		{"claude-sonnet-4-5", 64000, "max", budget(32000), []string{`"budget_tokens":32000`, `"max_tokens":64000`}},
		{"claude-sonnet-4-5", 64000, "max", nil, []string{`"budget_tokens":31999`}},
		{"claude-sonnet-4-5", 64000, "max", map[string]any{"thinking": map[string]any{"type": "disabled"}}, []string{"!thinking"}},
		{"claude-sonnet-4-5", 8192, "", budget(16000), []string{`"budget_tokens":6144`, `"max_tokens":8192`}},
		{"claude-sonnet-4-5", 1024, "", budget(16000), []string{"!thinking"}},
		{"claude-opus-4-5-20251101", 64000, "", budget(16000), []string{`"budget_tokens":16000`, `"output_config":{"effort":"high"}`}},
		{"claude-opus-4-20250514", 32000, "", budget(32000), []string{`"budget_tokens":27904`, "!effort"}},
		{"claude-sonnet-4.6", 64000, "", budget(16000), []string{`"thinking":{"type":"adaptive"}`, `"effort":"high"`}},
		{"claude-opus-5", 64000, "low", nil, []string{`"display":"summarized"`, `"effort":"low"`, "!temperature"}},
	} {
		server := serve(t, stream(file("messages.sse")))
		cfg := configure(t, fmt.Sprintf(`{"provider":{"p":{"npm":"@ai-sdk/anthropic","api":%q,
			"models":{%q:{"reasoning":true,"temperature":true,"limit":{"context":200000,"output":%d}}}}}}`, server.URL, c.model, c.limit))
		req, warm := request(user("Hi")), 0.5
		req.Params = provider.Params{Variant: c.variant, Options: c.options, Temperature: &warm}
		step(t, resolve(t, cfg, "p/"+c.model), req, user("Result"))
		expect(t, server.body(), c.want...)
	}
}

func TestOptionsMergeInOrder(t *testing.T) {
	server := serve(t, stream(deltas()))
	m := resolve(t, configure(t, `{"provider":{"p":{"api":"`+server.URL+`","options":{"includeUsage":false},"models":{"m":{"id":"wire-name",
		"reasoning":true,"limit":{"context":9000},"headers":{"X-Team":"a"},"options":{"a":1,"b":1,"deep":{"x":1}},
		"variants":{"high":{"c":3},"low":{"disabled":true},"mine":{}}}}}}}`), "p/m")
	req, warm := request(user("Hi", png(1), &chat.File{MIME: "text/plain", Data: []byte("x")})), 0.5
	req.Params = provider.Params{Variant: "high", Temperature: &warm, NoTools: true,
		Options: map[string]any{"b": 2, "c": 2, "reasoningEffort": "low", "deep": map[string]any{"y": 2}}}
	step(t, m, req, nil)
	r, body := server.last()
	expect(t, body, `"a":1,"b":2,"c":3,"deep":{"x":1,"y":2}`, `"reasoning_effort":"high"`, `"model":"wire-name"`, `"tool_choice":"none"`,
		`"max_tokens":2250`, "!temperature", "!stream_options", "cannot see images", "no model reads", "!"+picture)
	if got := fmt.Sprint(m.Variants(), r.Header["X-Team"], m.Sets("high", "c"), m.Sets("", "c")); got != "[mine medium high] [a] true false" {
		t.Error(got)
	}
}

func TestOldImagesGoInBatches(t *testing.T) {
	server := serve(t, stream(deltas(`{"content":"Seen"}`)))
	m, req, rewrites, previous := wireNamed("chat").at(t, server.URL), request(), 0, ""
	for i := range 51 {
		req.Messages = append(req.Messages, user("Look", png(i)))
		step(t, m, req, nil)
		body := server.body()
		if n := strings.Count(body, picture); n > 20 || n < min(i+1, 10) {
			t.Fatalf("%d images sent of %d", n, i+1)
		}
		if !strings.HasPrefix(body, previous) {
			rewrites++
		}
		previous = strings.TrimSuffix(body, "]}")
	}
	if expect(t, previous, "[0.png is not shown", "!50.png"); rewrites != 3 {
		t.Errorf("the history was rewritten %d times", rewrites)
	}
}

func TestGeminiSchemas(t *testing.T) {
	server := serve(t, refuse("* GenerateContentRequest.tools[0].function_declarations[2].parameters: no"), stream(file("gemini.sse")))
	req := request(user("Hi"))
	req.Tools = []chat.ToolSpec{
		{Name: "dangling", Schema: json.RawMessage(`{"properties":{"a":{"$ref":"#/$defs/gone"}}}`)},
		{Name: "awkward", Schema: json.RawMessage(`{"$schema":"x","additionalProperties":false,"required":["a","ghost"],
			"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}},"properties":{
			"a":{"type":["string","null"],"format":"uri"},"b":{"type":"integer","enum":[1,2]},"c":{"$ref":"#/$defs/node"},
			"d":{"type":"array"},"e":{"description":"E.","oneOf":[{"const":"x"},{"type":"number"}]},"f":true}}`)},
		{Name: "bare"},
		{Name: "refused"},
	}
	var notices string
	must(wireNamed("gemini").at(t, server.URL).Stream(t.Context(), req, func(p provider.Progress) { notices += p.Text }))
	expect(t, notices, "dangling is not offered", "the tool refused")
	expect(t, server.body(), `"functionDeclarations":[{"name":"awkward","parameters":{"type":"object","properties":{`+
		`"a":{"type":"string","nullable":true},"b":{"type":"integer","description":"One of [1,2]."},`+
		`"c":{"type":"object","properties":{"next":{"type":"object"}}},"d":{"type":"array","items":{"type":"string"}},`+
		`"e":{"anyOf":[{"type":"string","description":"E.","enum":["x"]},{"type":"number"}]},"f":{"type":"string"}},"required":["a"]}},{"name":"bare"}]`)
}
