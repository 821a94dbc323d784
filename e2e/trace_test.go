package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestSpansFollowTheTreeOfAgents(t *testing.T) {
	t.Parallel()
	type span struct{ TraceID, SpanID, ParentSpanID, Name string }
	var mu sync.Mutex
	var spans []span
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "a b" {
			t.Errorf("%s with key %q: %v", r.URL, r.Header.Get("X-Key"), err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		spans = append(spans, body.ResourceSpans[0].ScopeSpans[0].Spans...)
	}))
	defer collector.Close()

	p := newProject(t)
	if _, err := p.Model(`{"call": "task", "args": {"description": "Help", "prompt": "CHILD", "subagent_type": "general"}}
		{"when": "CHILD", "text": "Here is the report."}`, modelOptions{}); err != nil {
		t.Fatal(err)
	}
	trace, caller := strings.Repeat("a", 32), strings.Repeat("b", 16)
	p.Env = append(p.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json",
		"OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b", "TRACEPARENT=00-"+trace+"-"+caller+"-01")
	if out, err := p.Command("reeve", "run", "go").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	mu.Lock()
	defer mu.Unlock()
	names, edges := map[string]string{caller: "caller"}, map[string]int{}
	for _, s := range spans {
		names[s.SpanID] = s.Name
	}
	for _, s := range spans {
		if s.TraceID == trace {
			edges[names[s.ParentSpanID]+" > "+s.Name]++
		}
	}
	want := map[string]int{
		"caller > invoke_agent sisyphus": 1, "invoke_agent sisyphus > chat model": 2, "invoke_agent sisyphus > execute_tool task": 1,
		"invoke_agent sisyphus > invoke_agent general": 1, "invoke_agent general > chat model": 1,
	}
	if !maps.Equal(edges, want) {
		t.Errorf("got %v", edges)
	}
}
