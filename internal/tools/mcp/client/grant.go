package client

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/httpc"
)

const oauthTimeout = 30 * time.Second

// grant is what a sign-in leaves behind: enough to use its token and to renew it.
type grant struct {
	URL          string           `json:"url"` // the only server that the token is for
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Token        *oauth2.Token    `json:"token"`
}

// storedGrant is a server's grant on disk, which other processes renew too.
type storedGrant struct {
	paths     api.Paths
	name, url string

	mu   sync.Mutex
	last *oauth2.Token
}

func (s *storedGrant) load() (g grant, ok bool) {
	err := json.Unmarshal(config.LoadMCPGrant(s.paths, s.name), &g)
	return g, err == nil && g.URL == s.url && g.Token != nil
}

// SignedIn reports whether a server has a stored token that is good, or can be renewed.
func SignedIn(cfg *config.Config, name string) bool {
	g, ok := (&storedGrant{paths: cfg.Paths, name: name, url: cfg.MCP[name].URL}).load()
	return ok && (g.Token.Valid() || g.Token.RefreshToken != "")
}

// token returns an access token other than the rejected one, or "" if the user must sign in.
func (s *storedGrant) token(ctx context.Context, rejected string) string {
	if s == nil {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	usable := func(t *oauth2.Token) bool { return t.Valid() && t.AccessToken != rejected }
	if usable(s.last) {
		return s.last.AccessToken
	}
	g, ok := s.load()
	if !ok {
		return ""
	}
	if !usable(g.Token) {
		client := oauth2.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle}}
		// A renewal that is cut short can spend the refresh token for nothing.
		ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, httpc.Client(oauthTimeout))
		renewed, err := client.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
		if err != nil {
			return ""
		}
		g.Token = renewed
		_ = config.SaveMCPGrant(s.paths, s.name, g) // it serves this run even so
	}
	s.last = g.Token
	return g.Token.AccessToken
}
