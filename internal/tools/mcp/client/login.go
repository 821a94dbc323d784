package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/httpc"
)

const loginTimeout = 5 * time.Minute

// Login signs in to a remote server with OAuth and stores the grant. It gives
// show the address for the user's browser, and waits for the browser to come back.
func Login(ctx context.Context, cfg *config.Config, name string, show func(address string)) error {
	s := &Server{Options: Options{Name: name, Settings: cfg.MCP[name], Config: cfg}}
	if !UsesOAuth(s.Settings) {
		return fmt.Errorf("%s does not use OAuth: it is local, has an Authorization header, or has oauth set to false", name)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errors.New("nobody signed in within five minutes"))
	defer cancel()
	listener, redirect, err := listen(s.Settings.OAuth)
	if err != nil {
		return err
	}
	defer listener.Close()
	options := s.loginOptions(redirect)
	options.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		return awaitCode(ctx, listener, args.URL, show)
	}
	return s.authorize(ctx, options)
}

var errOnlyLooking = errors.New("nothing is sent during a check")

// readOnly lets through only the requests that look metadata up.
type readOnly struct{}

func (readOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet {
		return nil, errOnlyLooking
	}
	return httpc.Shared().RoundTrip(req)
}

// CheckRegistration returns an error if a sign-in would fail for want of a client
// id. It reads the service's metadata, and registers nothing.
func (s *Server) CheckRegistration(ctx context.Context) error {
	if s.Settings.OAuth.ClientID != "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.startTimeout())
	defer cancel()
	options := s.loginOptions("http://127.0.0.1/")
	options.Client.Transport = readOnly{}
	options.AuthorizationCodeFetcher = func(context.Context, *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		return nil, errOnlyLooking
	}
	if err := s.authorize(ctx, options); errors.Is(err, errNoClient) && !errors.Is(err, errOnlyLooking) {
		return err
	}
	return nil
}

var errNoClient = errors.New("register a client with the service")

func (s *Server) authorize(ctx context.Context, options *auth.AuthorizationCodeHandlerConfig) error {
	handler, err := auth.NewAuthorizationCodeHandler(options)
	if err != nil {
		return err
	}
	req, challenge, err := s.challenge(ctx)
	if err != nil {
		return s.plain(err)
	}
	defer challenge.Body.Close()
	if err = handler.Authorize(ctx, req, challenge); err != nil && s.Settings.OAuth.ClientID == "" && strings.Contains(err.Error(), "regist") {
		return fmt.Errorf("%w; %w, and set mcp.%s.oauth.clientId", err, errNoClient, s.Name)
	}
	return err
}

func (s *Server) loginOptions(redirect string) *auth.AuthorizationCodeHandlerConfig {
	settings := s.Settings.OAuth
	o := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: httpc.Client(oauthTimeout),
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), config.SaveMCPGrant(s.Config.Paths, s.Name, grant{
				URL: s.Settings.URL, ClientID: c.ClientID, ClientSecret: c.ClientSecret,
				TokenURL: c.Endpoint.TokenURL, AuthStyle: c.Endpoint.AuthStyle, Token: token,
			})
		},
	}
	if settings.Scope != "" {
		o.ScopeFilter = func([]string) []string { return strings.Fields(settings.Scope) }
	}
	if settings.ClientID == "" {
		o.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "reeve", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return o
	}
	o.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
	if settings.ClientSecret != "" {
		o.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
	}
	return o
}

// challenge makes a request without a token, whose refusal says where to sign in.
func (s *Server) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Settings.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := httpc.Client(oauthTimeout).Do(req)
	if err == nil {
		resp.StatusCode = http.StatusUnauthorized // the user wants to sign in, even where a ping needs none
	}
	return req, resp, err
}

// listen opens the loopback port to which the browser brings the code.
func listen(o api.OAuth) (listener net.Listener, redirect string, err error) {
	port := strconv.Itoa(o.CallbackPort)
	if u, err := url.Parse(o.RedirectURI); err == nil && u.Port() != "" {
		port = u.Port()
	}
	if port == "0" && o.ClientID != "" {
		port = "19876" // a registered client needs a fixed address, and this is OpenCode's
	}
	if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err != nil {
		return nil, "", fmt.Errorf("cannot wait for the browser: %w; set another oauth.callbackPort", err)
	}
	return listener, cmp.Or(o.RedirectURI, "http://"+listener.Addr().String()+"/mcp/oauth/callback"), nil
}

// awaitCode serves the redirect. Requests without this sign-in's state are turned away.
func awaitCode(ctx context.Context, listener net.Listener, address string, show func(string)) (*auth.AuthorizationResult, error) {
	sent, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	callback := httpc.ServeCallback(listener, func(got *url.URL) error {
		if got.Query().Get("state") != sent.Query().Get("state") {
			return errors.New("this is not the sign-in that reeve is waiting for")
		}
		return nil
	})
	show(address)
	answer, err := callback.Wait(ctx)
	if err != nil {
		return nil, err
	}
	if answer.Get("code") == "" {
		return nil, fmt.Errorf("the service refused the sign-in: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}
