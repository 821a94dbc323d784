package trace

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/version"
)

// message is a protobuf message of OTLP's. Each field has both its number and its
// JSON name, so that one description serves both encodings, without the
// generated code and the gRPC that the stock exporter links.
type message []field

// field's value is a string, an id, an int, a big, a nanos, a float64, a message or a []message.
type field struct {
	number int
	name   string
	value  any
}

type (
	id    []byte
	big   int64
	nanos int64
)

const statusError = 2

func exportRequest(resource []attribute, spans []span) message {
	encoded := make([]message, len(spans))
	for i, s := range spans {
		var status message
		if s.failure != "" {
			status, s.attributes = message{{3, "code", statusError}}, append(s.attributes, attribute{"error.type", s.failure})
		}
		encoded[i] = message{
			{1, "traceId", id(s.trace)}, {2, "spanId", id(s.id)}, {4, "parentSpanId", id(s.parent)}, {5, "name", s.name}, {6, "kind", s.kind},
			{7, "startTimeUnixNano", nanos(s.start * 1e6)}, {8, "endTimeUnixNano", nanos(s.end * 1e6)},
			{9, "attributes", keyValues(s.attributes)}, {15, "status", status},
		}
	}
	scope := message{{1, "name", "reeve"}, {2, "version", version.String()}}
	return message{{1, "resourceSpans", []message{{
		{1, "resource", message{{1, "attributes", keyValues(resource)}}},
		{2, "scopeSpans", []message{{{1, "scope", scope}, {2, "spans", encoded}}}},
	}}}}
}

func keyValues(attributes []attribute) []message {
	encoded := make([]message, len(attributes))
	for i, a := range attributes {
		encoded[i] = message{{1, "key", a.key}, {2, "value", anyValue(a.value)}}
	}
	return encoded
}

func anyValue(value any) message {
	switch v := value.(type) {
	case int:
		return message{{3, "intValue", big(v)}}
	case float64:
		return message{{4, "doubleValue", v}}
	case []string:
		values := lists.Map(v, func(s string) message { return anyValue(s) })
		return message{{5, "arrayValue", message{{1, "values", values}}}}
	}
	return message{{1, "stringValue", value}}
}

// plain returns the message for encoding/json.
func (m message) plain() map[string]any {
	object := map[string]any{}
	for _, f := range m {
		switch v := f.value.(type) {
		case id:
			f.value = hex.EncodeToString(v)
		case big:
			f.value = strconv.FormatInt(int64(v), 10)
		case nanos:
			f.value = strconv.FormatInt(int64(v), 10)
		case message:
			f.value = v.plain()
		case []message:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = item.plain()
			}
			f.value = items
		}
		object[f.name] = f.value
	}
	return object
}

// The wire types of protobuf.
const (
	varint    = 0
	fixed64   = 1
	delimited = 2
)

func (m message) protobuf() (b []byte) {
	for _, f := range m {
		tag := func(wire int) []byte { return binary.AppendUvarint(b, uint64(f.number<<3|wire)) }
		bytes := func(data []byte) []byte {
			return append(binary.AppendUvarint(tag(delimited), uint64(len(data))), data...)
		}
		switch v := f.value.(type) {
		case string:
			b = bytes([]byte(v))
		case id:
			b = bytes(v)
		case int:
			b = binary.AppendUvarint(tag(varint), uint64(v))
		case big:
			b = binary.AppendUvarint(tag(varint), uint64(v))
		case nanos:
			b = binary.LittleEndian.AppendUint64(tag(fixed64), uint64(v))
		case float64:
			b = binary.LittleEndian.AppendUint64(tag(fixed64), math.Float64bits(v))
		case message:
			b = bytes(v.protobuf())
		case []message:
			for _, item := range v {
				b = bytes(item.protobuf())
			}
		}
	}
	return b
}
