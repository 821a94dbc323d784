package trace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/version"
)

const (
	batchSize  = 512
	batchDelay = 5 * time.Second
)

// Exporter sends spans to one collector.
type Exporter struct {
	endpoint, traceparent string
	json                  bool
	headers               []attribute
	resource              []attribute
	timeout               time.Duration
}

// FromEnv reads OpenTelemetry's standard variables. It returns nil if they name no endpoint.
func FromEnv(env func(string) string) (*Exporter, error) {
	setting := func(name string) string {
		return cmp.Or(env("OTEL_EXPORTER_OTLP_TRACES_"+name), env("OTEL_EXPORTER_OTLP_"+name))
	}
	if setting("ENDPOINT") == "" || strings.EqualFold(env("OTEL_SDK_DISABLED"), "true") || env("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	if setting("PROTOCOL") == "grpc" {
		return nil, errors.New("no traces are sent: reeve speaks OTLP over HTTP, so set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json")
	}
	timeout, _ := strconv.Atoi(setting("TIMEOUT"))
	x := &Exporter{
		endpoint:    cmp.Or(env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), strings.TrimSuffix(setting("ENDPOINT"), "/")+"/v1/traces"),
		traceparent: env("TRACEPARENT"), json: setting("PROTOCOL") == "http/json", headers: pairs(setting("HEADERS")),
		timeout: time.Duration(cmp.Or(timeout, 10_000)) * time.Millisecond,
	}
	service := any("reeve")
	for _, a := range pairs(env("OTEL_RESOURCE_ATTRIBUTES")) {
		if a.key == "service.name" {
			service = a.value
		} else if a.key != "service.version" {
			x.resource = append(x.resource, a)
		}
	}
	if name := env("OTEL_SERVICE_NAME"); name != "" {
		service = name
	}
	x.resource = append(x.resource, attribute{"service.name", service}, attribute{"service.version", version.String()})
	return x, nil
}

// pairs reads "key=value,key=value", with values percent-encoded.
func pairs(list string) (found []attribute) {
	for pair := range strings.SplitSeq(list, ",") {
		key, encoded, ok := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(encoded)); ok && err == nil {
			found = append(found, attribute{strings.TrimSpace(key), value})
		}
	}
	return found
}

// Follow sends the spans of the events that next returns, in batches, until it
// fails for a reason other than its context. Spans that cannot be sent are dropped.
func (x *Exporter) Follow(next func(context.Context) ([]chat.Event, error), failed func(error)) {
	b := newBuilder(x.traceparent)
	for more := true; more; {
		more = b.gather(next)
		if len(b.done) > 0 {
			if err := x.send(b.done); err != nil {
				failed(fmt.Errorf("%d spans were not sent: %w", len(b.done), err))
			}
			b.done = nil
		}
	}
}

// gather waits for a first span, then a while for more.
func (b *builder) gather(next func(context.Context) ([]chat.Event, error)) (more bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for timed := false; len(b.done) < batchSize; {
		events, err := next(ctx)
		if err != nil {
			return ctx.Err() != nil
		}
		for _, e := range events {
			b.add(e)
		}
		if !timed && len(b.done) > 0 {
			timed = true
			time.AfterFunc(batchDelay, cancel)
		}
	}
	return true
}

func (x *Exporter) send(spans []span) error {
	ctx, cancel := context.WithTimeout(context.Background(), x.timeout)
	defer cancel()
	m := exportRequest(x.resource, spans)
	body, contentType := m.protobuf(), "application/x-protobuf"
	if x.json {
		body, _ = json.Marshal(m.plain()) // strings and finite numbers
		contentType = "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, x.endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", contentType)
	for _, header := range x.headers {
		request.Header.Set(header.key, header.value.(string))
	}
	response, err := httpc.Client(0).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New(response.Status)
	}
	return nil
}
