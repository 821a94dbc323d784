// Package otlp checks reeve's traces against OpenTelemetry's own message types.
package otlp
