package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/version"
)

var errUnauthorized = errors.New("it needs you to sign in")

func (s *Server) streamable(context.Context, *link) (sdk.Transport, error) {
	client, err := s.httpClient()
	// Without the standing stream, a server that never answers a GET cannot hold up the start.
	return &sdk.StreamableClientTransport{Endpoint: s.Settings.URL, HTTPClient: client, MaxEventSize: maxMessage, DisableStandaloneSSE: true}, err
}

func (s *Server) sse(context.Context, *link) (sdk.Transport, error) {
	client, err := s.httpClient()
	return &sdk.SSEClientTransport{Endpoint: s.Settings.URL, HTTPClient: client, MaxEventSize: maxMessage}, err
}

func (s *Server) httpClient() (*http.Client, error) {
	home, err := url.Parse(s.Settings.URL)
	if err != nil || home.Host == "" || home.Scheme != "http" && home.Scheme != "https" {
		return nil, errors.New("its url must start with http:// or https://")
	}
	t := &credentials{home: home, headers: s.Settings.Headers}
	if UsesOAuth(s.Settings) {
		t.grant = &storedGrant{paths: s.Config.Paths, name: s.Name, url: s.Settings.URL}
	}
	return &http.Client{Transport: t}, nil
}

// UsesOAuth reports whether a user can sign in to a server.
func UsesOAuth(settings api.MCPServer) bool {
	for name := range settings.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			return false
		}
	}
	return settings.Type == "remote" && !settings.OAuth.Off
}

// credentials adds a server's headers and token to requests, and lets none go elsewhere.
type credentials struct {
	home    *url.URL
	headers map[string]string
	grant   *storedGrant // nil without OAuth
}

func (c *credentials) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host != c.home.Host || req.URL.Scheme != c.home.Scheme {
		return nil, errors.New("it points to another address, " + req.URL.Scheme + "://" + req.URL.Host + "; if that is right, make it the server's url")
	}
	token := c.grant.token(req.Context(), "")
	resp, err := c.send(req, token)
	if !errors.Is(err, errUnauthorized) || token == "" {
		return resp, err
	}
	fresh := c.grant.token(req.Context(), token)
	if fresh == "" || fresh == token {
		return nil, err
	}
	if req = req.Clone(req.Context()); req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return c.send(req, fresh)
}

func (c *credentials) send(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "reeve/"+version.String())
	for name, value := range c.headers {
		req.Header.Set(name, value)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := httpc.Shared().RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusUnauthorized {
		_ = resp.Body.Close()
		return nil, errUnauthorized
	}
	resp.Body = quoteBody(resp)
	return resp, nil
}
