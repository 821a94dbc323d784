package provider_test

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider"
)

func TestErrorsAreToldApart(t *testing.T) {
	said := func(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }
	for _, c := range []struct {
		status           int
		body             string
		kind             provider.ErrorKind
		window, attempts int
	}{
		{400, said("prompt is too long: 210000 tokens > 200000 maximum"), provider.Overflow, 200000, 1},
		{400, said("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"), provider.Overflow, 200000, 1},
		{400, said("This model's maximum context length is 128000 tokens. However, your messages resulted in 130000 tokens."), provider.Overflow, 128000, 1},
		{400, `{"error":{"code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}}`, provider.Overflow, 0, 1},
		{400, `[{"error":{"code":400,"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`, provider.Overflow, 1048576, 1},
		{400, `{"message":"Input is too long for requested model."}`, provider.Overflow, 0, 1},
		{400, `{"error":"This model's maximum prompt length is 131072 but the request contains 140000 tokens."}`, provider.Overflow, 131072, 1},
		{400, `{"object":"error","message":"Prompt contains 40000 tokens, too large for model with 32768 maximum context length"}`, provider.Overflow, 32768, 1},
		{400, `{"error":{"code":400,"message":"the request exceeds the available context size","type":"exceed_context_size_error","n_ctx":512}}`, provider.Overflow, 512, 1},
		{400, said("Invalid request: Your request exceeded model token limit: 262144"), provider.Overflow, 262144, 1},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long: 9 tokens > 8 maximum\"}"}}}`, provider.Overflow, 8, 1},
		{413, "<html>Request Entity Too Large</html>", provider.Overflow, 0, 1},
		{401, said("Incorrect API key provided: " + secret), provider.Auth, 0, 1},
		{400, said("API key not valid. Please pass a valid API key."), provider.Auth, 0, 1},
		{429, `{"error":{"code":"insufficient_quota","message":"You exceeded your current quota."}}`, provider.Quota, 0, 1},
		{400, said("Your credit balance is too low"), provider.Quota, 0, 1},
		{429, said("Too many tokens, please wait before trying again."), provider.Quota, 0, 3},
		{429, said("Rate limit reached. Please try again in 7h12m3s."), provider.Quota, 0, 1},
		{429, `{"error":{"message":"Quota","details":[{"retryDelay":"86400s"}]}}`, provider.Quota, 0, 1},
		{529, said("Overloaded\x1b[2J"), provider.Down, 0, 3},
		{502, "", provider.Down, 0, 3},
		{400, `{"error":{"code":"content_filter","message":"Filtered"}}`, provider.Filter, 0, 1},
		{404, "404 page not found", provider.Invalid, 0, 1},
		{200, "<html>Sign in</html>", provider.Invalid, 0, 1},
		{200, "data: " + `{"error":{"code":429,"message":"Slow down"}}` + "\n\n", provider.Quota, 0, 3},
		{200, "data: " + said("maximum context length is 4096 tokens") + "\n\n", provider.Overflow, 4096, 1},
		{200, "data: {broken\n\n" + deltas(), provider.Down, 0, 3},
		{200, "data: [DONE]\n\n", provider.Down, 0, 3},
	} {
		server := serve(t, answer(c.status, c.body))
		e := failure(t, wireNamed("chat").at(t, server.URL, `"maxRetries":2`))
		if e.Kind != c.kind || e.Window != c.window || e.Attempts != c.attempts || server.count() != c.attempts {
			t.Errorf("%d %s: got %#v", c.status, c.body, e)
		}
		expect(t, e.Message+e.Said+strings.ReplaceAll(e.Body, "\x1b", ""), "p/deepseek-chat", "!"+secret, "!\x1b")
	}
}

func TestErrorsInsideStreams(t *testing.T) {
	for name, c := range map[string]struct {
		body string
		kind provider.ErrorKind
	}{
		"messages":  {`data: {"type":"error","error":{"type":"overloaded_error","message":"Why"}}`, provider.Down},
		"responses": {`data: {"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Why"}}}`, provider.Overflow},
		"gemini":    {`data: {"error":{"code":400,"message":"Why"}}`, provider.Invalid},
		"converse":  {frames(`throttlingException {"message":"Why"}`), provider.Quota},
	} {
		if e := failure(t, wireNamed(name).at(t, serve(t, stream(c.body)).URL, `"maxRetries":0`)); e.Kind != c.kind || e.Said != "Why" {
			t.Errorf("%s: %#v", name, e)
		}
	}
}

func TestARateLimitSlowsEveryAgent(t *testing.T) {
	server := serve(t, answer(429, "", "Retry-After", "120"))
	m := wireNamed("chat").at(t, server.URL)
	for range 2 { // the second agent waits without having asked
		ctx, cancel := context.WithCancel(t.Context())
		var wait time.Duration
		_, err := m.Stream(ctx, request(user("Hi")), func(p provider.Progress) { wait = p.Wait; cancel() })
		if cancel(); !errors.Is(err, context.Canceled) || wait < time.Minute || server.count() != 1 {
			t.Fatalf("%v after %d requests, waiting %v", err, server.count(), wait)
		}
	}
}

func TestALongWaitIsReported(t *testing.T) {
	server := serve(t, answer(429, "Daily allowance", "Retry-After", time.Now().Add(24*time.Hour).UTC().Format(http.TimeFormat)))
	expect(t, failure(t, wireNamed("chat").at(t, server.URL)).Message, "Daily allowance", "a wait of 2", "fallback_models", "!attempts")
}

// endless sends first, and then again until the client leaves.
func endless(first, again string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		stream(first)(w, r)
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, again)
			w.(http.Flusher).Flush()
		}
	}
}

func TestKeepAlivesDoNotHideAStall(t *testing.T) {
	const word = "data: {\"choices\":[{\"delta\":{\"content\":\"x\"}}]}\n\n"
	for option, handler := range map[string]http.HandlerFunc{
		"chunkTimeout":  endless(word, ": ping\n\ndata: {\"choices\":[{\"delta\":{\"content\":\"\"}}]}\n\n"),
		"headerTimeout": endless("", ": ping\n\n"),
		"timeout":       endless("", word),
	} {
		e := failure(t, wireNamed("chat").at(t, serve(t, handler).URL, `"maxRetries":1`, `"`+option+`":30`))
		if expect(t, e.Message, "raise "+option); e.Kind != provider.Down || e.Attempts != 2 {
			t.Errorf("%s: %#v", option, e)
		}
	}
}

func TestAFinishedReplyDoesNotWaitForTheConnection(t *testing.T) {
	server := serve(t, endless(deltas(`{"content":"Hello"}`), ": ping\n\n"))
	if reply := step(t, wireNamed("chat").at(t, server.URL), request(user("Hi")), nil); reply.Text() != "Hello" {
		t.Errorf("got %q", reply.Text())
	}
}

func TestAnEndlessReplyEnds(t *testing.T) {
	lot := strings.Repeat("x", 1<<20)
	for _, handler := range []http.HandlerFunc{endless("", `data: {"choices":[{"delta":{"content":"`+lot+"\"}}]}\n\n"), endless("data: ", lot)} {
		expect(t, failure(t, wireNamed("chat").at(t, serve(t, handler).URL)).Message, "32 MiB", "!attempts")
	}
}

func TestRefusalsAreRepairedOnce(t *testing.T) {
	for complaint, want := range map[string][]string{
		"messages.1.content.0: Invalid `signature` in `thinking` block": {"!c2lnbmVk", picture},
		"Could not process image":                                {"c2lnbmVk", "2.png is not shown", "!1.png", picture},
		"messages.1.content.0.type: Expected `thinking`":         {"!budget_tokens"},
		"max_tokens: 32000 > 8192, which is the maximum allowed": {`"max_tokens":8192`},
		"tools.0.custom.input_schema: JSON schema is invalid":    {"!input_schema"},
	} {
		p := wireNamed("messages")
		server := serve(t, stream(p.sample), refuse(complaint), stream(p.sample))
		m, req := p.at(t, server.URL), request(user("Hi", png(1)))
		req.Params.Variant = "high"
		step(t, m, req, user("Result", png(2)))
		for requests := 3; requests <= 4; requests++ {
			must(m.Stream(t.Context(), req, nil))
			if expect(t, server.body(), want...); server.count() != requests {
				t.Errorf("%s: %d requests", complaint, server.count())
			}
		}

		server = serve(t, refuse(complaint))
		if _, err := p.at(t, server.URL).Stream(t.Context(), req, nil); err == nil || server.count() > 3 {
			t.Errorf("%s, for ever: %v after %d requests", complaint, err, server.count())
		}
	}
}

func TestAnUnrelatedRefusalCostsNoAttachment(t *testing.T) {
	server := serve(t, refuse("A result must come immediately after its call; see the documentation."))
	if _, err := wireNamed("chat").at(t, server.URL).Stream(t.Context(), request(user("Hi", png(1))), nil); err == nil || server.count() != 1 {
		t.Errorf("%v after %d requests", err, server.count())
	}
}

func TestAnOutputCapBeyondTheWindowIsLowered(t *testing.T) {
	for _, complaint := range []string{
		"This model's maximum context length is 8192 tokens. However, you requested 32100 tokens (100 in the messages, 32000 in the completion).",
		"max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192. Please request fewer output tokens.",
		"`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 100 `inputs` tokens and 32000 `max_new_tokens`",
		"input length and `max_tokens` exceed context limit: 100 + 32000 > 8192",
	} {
		server := serve(t, refuse(complaint), stream(deltas()))
		step(t, wireNamed("chat").at(t, server.URL), request(user("Hi")), nil)
		expect(t, server.body(), `"max_tokens":2048`)
	}
}

func TestTheOutputCapTakesTheNameThatAServerAsksFor(t *testing.T) {
	server := serve(t, refuse("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."), stream(deltas()))
	step(t, wireNamed("chat").at(t, server.URL), request(user("Hi")), nil)
	expect(t, server.body(), `"max_completion_tokens":32000`, `!"max_tokens"`)
}

func TestAGarbledToolNameIsNotSentBack(t *testing.T) {
	for _, p := range protocols() {
		server, name := serve(t, stream(p.sample)), "functions.read<|channel|>"
		call := &chat.Message{Role: chat.Assistant, Parts: []chat.Part{{Type: chat.CallPart, Call: &chat.Call{ID: "c", Tool: name, Args: "{}"}}}}
		result := &chat.Message{Role: chat.Tool, Parts: []chat.Part{chat.Text("No such tool.")}, Result: &chat.Result{CallID: "c", Tool: name}}
		must(p.at(t, server.URL).Stream(t.Context(), request(user("Hi"), call, result), nil))
		expect(t, server.body(), `"functions_read_channel"`, "!functions.read")
	}
}

func TestFieldsThatAServerRefusesAreLeftOut(t *testing.T) {
	p := wireNamed("responses")
	server := serve(t, refuse("Your organization must be verified to generate reasoning summaries."), refuse("Unsupported parameter: prompt_cache_key"), stream(p.sample))
	step(t, p.at(t, server.URL), request(user("Hi")), user("Result"))
	expect(t, server.body(), "!summary", "!prompt_cache_key", "max_output_tokens")
}

func TestTheKeyStaysWithItsServer(t *testing.T) {
	other := serve(t, stream(deltas()))
	e := failure(t, wireNamed("messages").at(t, serve(t, answer(307, "", "Location", other.URL)).URL))
	if expect(t, e.Message, "redirect"); other.count() != 0 {
		t.Error("the redirect was followed")
	}
}

func TestAServerThatIsNotRunning(t *testing.T) {
	server := serve(t, stream(""))
	server.Close()
	expect(t, failure(t, wireNamed("chat").at(t, server.URL+"?key=hidden")).Message, "was refused", "Start the server", "!hidden")
}

func TestOwnCertificateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(stream(deltas(`{"content":"Hello"}`)))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	settings := `{"provider":{"p":{"api":"` + server.URL + `","models":{"m":{"limit":{"context":9000}}}}}}`
	expect(t, failure(t, resolve(t, configure(t, settings), "p/m")).Message, "SSL_CERT_FILE", "!attempts")

	path := filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	if reply := step(t, resolve(t, configure(t, settings, "SSL_CERT_FILE="+path), "p/m"), request(user("Hi")), nil); reply.Finish != chat.FinishStop {
		t.Errorf("got %+v", reply)
	}
}
