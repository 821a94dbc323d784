package bench

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkTLS times the first request over HTTPS. The server's root is added to a
// copy of the system's bundle, as a hosted provider's is in it, or lies in a folder.
func BenchmarkTLS(b *testing.B) {
	bundle, err := os.ReadFile("/etc/ssl/certs/ca-certificates.crt")
	if err != nil {
		b.Skip(err)
	}
	for _, place := range []string{"bundle", "folder"} {
		b.Run(place, func(b *testing.B) {
			p, model := newProject(b, 200), &url.URL{}
			front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
				r.Out.URL.Scheme, r.Out.URL.Host = model.Scheme, model.Host
			}})
			front.EnableHTTP2, front.Config.ErrorLog = true, log.New(io.Discard, "", 0)
			front.StartTLS()
			defer front.Close()
			p.front = func(direct string) string { model, _ = url.Parse(direct); return front.URL + model.Path }

			file := filepath.Join(b.TempDir(), "roots.pem")
			roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
			if p.env = []string{"SSL_CERT_DIR=/etc/ssl/certs:" + filepath.Dir(file)}; place == "bundle" {
				p.env, roots = []string{"SSL_CERT_FILE=" + file}, append(roots, bundle...)
			}
			p.check(os.WriteFile(file, roots, 0o644))
			measure(b, func() figures {
				r := p.converse(nil)
				return figures{"first_request_ms": ms(r.arrived[0].Sub(r.started)), "cpu_ms": ms(r.cpu), "MiB": r.peakMiB}
			})
		})
	}
}
