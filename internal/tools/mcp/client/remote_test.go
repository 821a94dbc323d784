package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/testenv"
)

func remote(t *testing.T, settings api.MCPServer) *Server {
	t.Helper()
	settings.Type = "remote"
	cfg := &config.Config{Paths: api.Paths{Data: t.TempDir(), Root: t.TempDir()}}
	cfg.MCP = map[string]api.MCPServer{"far": settings}
	s := New(Options{Name: "far", Settings: settings, Config: cfg, Warn: func(string) {}})
	t.Cleanup(s.Close)
	return s
}

func wantAnswer(t *testing.T, s *Server, tool, args, want string) {
	t.Helper()
	answer, err := s.Call(t.Context(), tool, json.RawMessage(args))
	if err != nil {
		t.Fatal(err)
	}
	if got := answer.Content[0].(*sdk.TextContent).Text; !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReferenceServerOverHTTP(t *testing.T) {
	testenv.Need(t, "mcp-server-everything")
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			s := remote(t, api.MCPServer{URL: "http://" + serveEverything(t, transport) + path, Timeout: 3000})
			wantAnswer(t, s, "echo", `{"message": "hello"}`, "hello")
			// It outlasts the timeout, which its progress restarts.
			wantAnswer(t, s, "trigger-long-running-operation", `{"duration": 3.5, "steps": 14}`, "completed")
		})
	}
}

func serveEverything(t *testing.T, transport string) (address string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = free.Addr().String()
	free.Close()
	cmd := exec.CommandContext(t.Context(), "mcp-server-everything", transport)
	// The server has no option to listen on loopback only, and shows its environment to any caller.
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	const loopback = `const p = require("net").Server.prototype, listen = p.listen
p.listen = function (port, done) { return listen.call(this, +port, "127.0.0.1", done) }`
	if err := os.WriteFile(preload, []byte(loopback), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "NODE_OPTIONS=--require " + preload, fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port)}
	said, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if strings.Contains(lines.Text(), "on port") {
			return address
		}
	}
	t.Fatal("the server did not start")
	return ""
}

func greeter() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "greeter"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "greet"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "hello"}}}, nil, nil
	})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func TestForgottenSessionIsOpenedAgain(t *testing.T) {
	var handler atomic.Value
	handler.Store(greeter())
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().(http.Handler).ServeHTTP(w, r) }))
	t.Cleanup(web.Close)
	s := remote(t, api.MCPServer{URL: web.URL})
	wantAnswer(t, s, "greet", "{}", "hello")
	handler.Store(greeter())
	wantAnswer(t, s, "greet", "{}", "hello")
}

func TestServerThatWentDownHoldsUpNoPrompt(t *testing.T) {
	var down atomic.Bool
	var tries atomic.Int32
	up := greeter()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !down.Load() {
			up.ServeHTTP(w, r)
			return
		}
		tries.Add(1)
		http.NotFound(w, r)
	}))
	t.Cleanup(web.Close)
	s := remote(t, api.MCPServer{URL: web.URL})
	wantAnswer(t, s, "greet", "{}", "hello")
	down.Store(true)
	if _, err := s.Call(t.Context(), "greet", json.RawMessage("{}")); err == nil {
		t.Fatal("a call to a server that is down succeeded")
	}
	before := tries.Load()
	if catalog, err := s.Catalog(t.Context()); err != nil || len(catalog.Tools) != 1 || tries.Load() != before {
		t.Errorf("want the known tool and no request, got %+v, %v after %d requests", catalog, err, tries.Load()-before)
	}
	down.Store(false)
	wantAnswer(t, s, "greet", "{}", "hello")
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	t.Cleanup(other.Close)
	web := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	t.Cleanup(web.Close)
	_, err := remote(t, api.MCPServer{URL: web.URL + "?key=sesame", Headers: map[string]string{"X-Key": "k"}}).Catalog(t.Context())
	if err == nil || !strings.Contains(err.Error(), "another address") || strings.Contains(err.Error(), "sesame") {
		t.Errorf("got %v", err)
	}
}

// guarded serves the greeter behind OAuth. Only the latest token that it issued is good.
func guarded(t *testing.T, enrols bool) (address string, issued *atomic.Int32) {
	mux, mcp := http.NewServeMux(), greeter()
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	issued = new(atomic.Int32)
	var challenge atomic.Value
	reply := func(w http.ResponseWriter, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, format, args...)
	}
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == fmt.Sprint("Bearer token", issued.Load()) {
			mcp.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+web.URL+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/resource", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, `{"resource": "%[1]s/mcp", "authorization_servers": ["%[1]s"]}`, web.URL)
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/allow", "token_endpoint": "%[1]s/issue",
			"registration_endpoint": %[2]q, "code_challenge_methods_supported": ["S256"]}`, web.URL, map[bool]string{true: web.URL + "/enrol"}[enrols])
	})
	mux.HandleFunc("/enrol", func(w http.ResponseWriter, _ *http.Request) { reply(w, `{"client_id": "enrolled"}`) })
	mux.HandleFunc("/allow", func(w http.ResponseWriter, r *http.Request) {
		challenge.Store(r.FormValue("code_challenge"))
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.HandleFunc("/issue", func(w http.ResponseWriter, r *http.Request) {
		proven := r.FormValue("code") == "granted" && oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == challenge.Load()
		if !proven && r.FormValue("refresh_token") != "again" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		reply(w, `{"access_token": "token%d", "token_type": "Bearer", "refresh_token": "again", "expires_in": 3600}`, issued.Add(1))
	})
	return web.URL + "/mcp", issued
}

func TestCheckRegistration(t *testing.T) {
	for _, enrols := range []bool{true, false} {
		address, _ := guarded(t, enrols)
		if err := remote(t, api.MCPServer{URL: address}).CheckRegistration(t.Context()); (err == nil) != enrols {
			t.Errorf("with registration %v: %v", enrols, err)
		}
	}
}

func TestOAuth(t *testing.T) {
	address, issued := guarded(t, true)
	s := remote(t, api.MCPServer{URL: address})
	_, _ = s.Catalog(t.Context())
	if state, _, err := s.Status(); state != api.MCPNeedsAuth || !strings.Contains(err.Error(), "reeve mcp auth far") {
		t.Fatalf("before the sign-in: %s, %v", state, err)
	}
	err := Login(t.Context(), s.Config, "far", func(address string) {
		resp, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	if !SignedIn(s.Config, "far") {
		t.Error("the sign-in is not listed")
	}
	s.Reset()
	wantAnswer(t, s, "greet", "{}", "hello")

	issued.Add(1) // which revokes the token
	wantAnswer(t, s, "greet", "{}", "hello")
	if stored := string(config.LoadMCPGrant(s.Config.Paths, "far")); !strings.Contains(stored, "token3") {
		t.Errorf("the renewed token was not stored: %s", stored)
	}
	impostor := storedGrant{paths: s.Config.Paths, name: "far", url: address + "/other"}
	if token := impostor.token(t.Context(), ""); token != "" {
		t.Errorf("a server of the same name at another address got %q", token)
	}
}
