// Package conformance holds reeve's model clients to the providers' own SDKs:
// our requests must decode into the SDKs' types with nothing lost, and both
// sides must read a stream alike.
//
// It is a module of its own, so that the SDKs stay out of reeve. Run it with
// `go test -C conformance ./...`; it needs no key and no network.
package conformance
