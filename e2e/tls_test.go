package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A root that the system's bundle lacks is found in its folders, and the request
// whose first handshake failed arrives whole, once.
func TestRootOutsideTheBundle(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("needs SSL_CERT_DIR, which only Linux reads")
	}
	p := newProject(t)
	direct, err := p.Model(`{"text": "Over TLS."}`, modelOptions{})
	if err != nil {
		t.Fatal(err)
	}
	model, _ := url.Parse(strings.TrimSuffix(direct, "/v1"))
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(model))
	front.Config.ErrorLog = log.New(io.Discard, "", 0)
	front.StartTLS()
	defer front.Close()
	p.Env = append(p.Env, `OPENCODE_CONFIG_CONTENT={"provider": {"scripted": {"options": {"baseURL": "`+front.URL+`/v1"}}}}`)
	if out, err := p.Command("reeve", "run", "hello").CombinedOutput(); err == nil || !strings.Contains(string(out), "SSL_CERT_FILE") {
		t.Errorf("an unknown root gave %v: %s", err, out)
	}

	roots := t.TempDir()
	if err := writeFile(filepath.Join(roots, "root.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "SSL_CERT_DIR="+roots)
	if out := p.output(t, "run", "hello"); !strings.Contains(out, "Over TLS.") {
		t.Errorf("printed %q", out)
	}
	if _, err := os.Stat(filepath.Join(p.Requests, "2.txt")); err == nil {
		t.Error("the request was sent twice")
	}
}
