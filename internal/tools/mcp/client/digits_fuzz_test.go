package client

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func FuzzEventStream(f *testing.F) {
	f.Add("id: 1\ndata: {\"result\":\ndata: {\"structuredContent\": {\"id\": 9007199254740993}}}\n\n: ping\n")
	f.Fuzz(func(t *testing.T, stream string) {
		response := &http.Response{Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(strings.NewReader(stream))}
		got, err := io.ReadAll(quoteBody(response))
		if err != nil || !strings.Contains(stream, "structuredContent") && strings.Count(string(got), "data:") != strings.Count(stream, "data:") {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
