package provider_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/reeve/reeve/internal/provider"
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

// BenchmarkOpenStreams reports the memory of a stream in mid-reply, the server's share included.
func BenchmarkOpenStreams(b *testing.B) {
	const agents = 100
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	m := wireNamed("chat").at(b, serve(b, func(w http.ResponseWriter, r *http.Request) {
		stream("data: {\"choices\":[{\"delta\":{\"content\":\"x\"}}]}\n\n")(w, r)
		<-r.Context().Done()
	}).URL)
	most := 0.0
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var begun, ended sync.WaitGroup
		before := inUse()
		begun.Add(agents)
		for range agents {
			ended.Go(func() { _, _ = m.Stream(ctx, request(user("Hi")), func(provider.Progress) { begun.Done() }) })
		}
		begun.Wait()
		most = max(most, inUse()-before)
		cancel()
		ended.Wait()
	}
	b.ReportMetric(most/agents/1024, "KiB/stream")
}

func BenchmarkResolveFromCatalogue(b *testing.B) {
	cfg := configure(b, `{"provider":{"github-copilot":{"api":"http://example.test"}}}`) // near the end of the catalogue
	b.ReportAllocs()
	for b.Loop() {
		resolve(b, cfg, "github-copilot/gpt-5.5")
	}
}
