package otlp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/engine/trace"
)

// export returns the body that a collector gets for one failed run with one request.
func export(t *testing.T, protocol string) (body []byte) {
	t.Helper()
	bodies := make(chan []byte, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer collector.Close()
	env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol}
	exporter, err := trace.FromEnv(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	events := []chat.Event{
		chat.SessionEvent.New(chat.Session{State: chat.Executing, Agent: "build"}),
		chat.MessageEvent.New(&chat.Message{
			Role: chat.Assistant, Model: chat.ModelRef{Model: "m"}, Start: 1e12, End: 1e12 + 5, Finish: chat.FinishStop, Usage: chat.Usage{Input: 300}, Cost: 0.25,
		}),
		chat.ErrorEvent.New(chat.Failure{Name: "APIError"}),
		chat.SessionEvent.New(chat.Session{State: chat.BetweenTurn}),
	}
	exporter.Follow(func(context.Context) (next []chat.Event, err error) {
		if next, events = events, nil; next == nil {
			err = io.EOF
		}
		return next, err
	}, func(err error) { t.Fatal(err) })
	return <-bodies
}

func TestBothEncodingsDecodeIntoOTLPsTypes(t *testing.T) {
	for protocol, decode := range map[string]func([]byte, proto.Message) error{"http/protobuf": proto.Unmarshal, "http/json": protojson.Unmarshal} {
		var data tracepb.TracesData
		if err := decode(export(t, protocol), &data); err != nil {
			t.Fatalf("%s: %v", protocol, err)
		}
		spans := data.ResourceSpans[0].ScopeSpans[0].Spans
		request, run := spans[0], spans[1]
		if request.Name != "chat m" || request.Kind != tracepb.Span_SPAN_KIND_CLIENT || request.EndTimeUnixNano-request.StartTimeUnixNano != 5e6 ||
			string(request.ParentSpanId) != string(run.SpanId) || run.Status.Code != tracepb.Status_STATUS_CODE_ERROR || len(request.ProtoReflect().GetUnknown()) > 0 {
			t.Errorf("%s: %v", protocol, spans)
		}
		for _, want := range []string{"int_value:300", "double_value:0.25", `string_value:"stop"`} {
			if !strings.Contains(request.String(), want) {
				t.Errorf("%s: no %s in %v", protocol, want, request)
			}
		}
	}
}
