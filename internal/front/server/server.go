// Package server translates HTTP to package api: OpenCode's routes and events,
// reeve's own under /reeve/, one OpenAPI document for both, and the web page.
//
// It decides nothing, and a slow reader is dropped rather than waited for. A
// [Server] trusts every request, so on a network it goes behind a [Guard].
package server

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// Options say what a server serves.
type Options struct {
	// Connect leads to the place that a request names. Its Dir is empty if it names none, and may be relative.
	Connect func(api.Place) api.Conn
	// Confined says that Connect leads to one project only, so the sessions of others are hidden.
	Confined bool
}

// Server is an [http.Handler] for the projects of one host. It needs no closing: its streams end with the host.
type Server struct {
	Options
	mux *http.ServeMux
	hub hub
}

// New returns a server.
func New(o Options) *Server {
	s := &Server{Options: o, mux: http.NewServeMux()}
	s.hub.connect = func() api.Conn { return o.Connect(api.Place{}) }
	for _, r := range routes() {
		s.mux.HandleFunc(r.pattern, s.handler(r))
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, notFound("reeve has no route %s %s; GET /doc lists those it has", r.Method, r.URL.Path))
	})
	return s
}

// ForPlugins returns the API of one project, for its plugins. It asks for no password.
func ForPlugins(conn api.Conn) http.Handler {
	return New(Options{Connect: func(api.Place) api.Conn { return conn }, Confined: true})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// placeOf returns the place that a request names, as reeve's clients or OpenCode's do.
func placeOf(r *http.Request) (place api.Place, err error) {
	if encoded := r.Header.Get(api.PlaceHeader); encoded != "" {
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || json.Unmarshal(data, &place) != nil {
			return place, api.Usagef("the header %s is not JSON in base 64", api.PlaceHeader)
		}
		return place, nil
	}
	if place.Dir = r.URL.Query().Get("directory"); place.Dir != "" {
		return place, nil
	}
	place.Dir = r.Header.Get("X-Opencode-Directory")
	if decoded, err := url.PathUnescape(place.Dir); err == nil {
		place.Dir = decoded
	}
	return place, nil
}

// records answers what a translator to OpenCode's events needs to look up.
type records struct{ conn api.Conn }

func (r records) Session(id string) (chat.Session, error) {
	return api.Session.Do(context.Background(), r.conn, id)
}
func (r records) Events(id string) ([]chat.Event, error) {
	return api.Events.Do(context.Background(), r.conn, id)
}
