package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// The server is at vLLM's usual port, so the test needs a network of its own.
func TestWebPageFindsALocalModel(t *testing.T) {
	chromium := testenv.Need(t, "chromium")
	if !isolated(t) {
		return
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data": [{"id": "small", "max_model_len": 100000}]}`)
	})
	mux.HandleFunc("/v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices": [{"delta": {"content": "A local answer."}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n")
	})
	listener, err := net.Listen("tcp", "127.0.0.1:8000")
	if err != nil {
		t.Fatal(err)
	}
	local := httptest.NewUnstartedServer(mux)
	local.Listener = listener
	local.Start()
	t.Cleanup(local.Close)

	p := withScripts(t, newProject(t))
	p.Env = append(p.Env, "CHROMIUM="+chromium, "SCREENSHOTS="+os.Getenv("REEVE_SCREENSHOTS"))
	p.serve("serve")
	p.node("local.mjs")
}
