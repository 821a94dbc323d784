package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// BenchmarkTurn200 times a request with a history of 200 turns and 400 KB. The
// figure includes the server's share, since it runs in this process.
func BenchmarkTurn200(b *testing.B) {
	for _, p := range protocols() {
		b.Run(p.name, func(b *testing.B) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				stream(p.sample)(w, r)
			}))
			defer server.Close()
			m, req, result := p.at(b, server.URL), request(user("Hi")), user(strings.Repeat("a line of a file\n", 40))
			for range 200 {
				step(b, m, req, result)
			}
			b.ReportAllocs()
			for b.Loop() {
				must(m.Stream(b.Context(), req, nil))
			}
		})
	}
}

func BenchmarkResolveFromCatalogue(b *testing.B) {
	cfg := configure(b, `{"provider":{"github-copilot":{"api":"http://example.test"}}}`) // near the end of the catalogue
	b.ReportAllocs()
	for b.Loop() {
		resolve(b, cfg, "github-copilot/gpt-5.5")
	}
}
