package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/reeve/reeve/internal/sys/httpc"
)

// PlaceHeader carries a request's [Place], as JSON in base 64.
const PlaceHeader = "Reeve-Place"

// Login lets a client into a server.
type Login struct {
	Username string `json:"username"` // empty for "opencode"
	Password string `json:"password"`
}

// Client is a [Conn] over HTTP.
type Client struct {
	base  *url.URL
	place string
	login Login
	http  http.Client
	// unreachable words the failure of a request that got no answer.
	unreachable func(error) error
}

// NewClient returns a client of the `reeve serve` at an address, for the project in a
// folder of that machine, or with "" for the server's own. It connects to nothing yet.
func NewClient(address, dir string, login Login) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, Usagef("the server's address must look like http://127.0.0.1:4096")
	}
	if password, ok := base.User.Password(); ok {
		login = Login{Username: base.User.Username(), Password: password}
	}
	base.User, base.Fragment = nil, ""
	c := &Client{base: base, place: encodePlace(Place{Dir: dir}), login: login}
	c.http.Transport = httpc.Shared()
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.unreachable = func(err error) error {
		return fmt.Errorf("cannot reach %s: %w; is `reeve serve` running there?", base, err)
	}
	return c, nil
}

// NewSocketClient returns a client that gets each of its connections from dial.
func NewSocketClient(dial func(context.Context) (net.Conn, error), place Place) *Client {
	c := &Client{base: &url.URL{Scheme: "http", Host: "localhost", Path: "/"}, place: encodePlace(place)}
	c.http.Transport = &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
	}
	c.unreachable = func(err error) error { return fmt.Errorf("cannot reach the background host: %w", err) }
	return c
}

func encodePlace(place Place) string {
	data, _ := json.Marshal(place) // it holds only plain data
	return base64.StdEncoding.EncodeToString(data)
}

// Address returns the server's address, without credentials.
func (c *Client) Address() string { return c.base.String() }

// Close ends the connections that are not in use. The client can still be used.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Call implements [Conn].
func (c *Client) Call(ctx context.Context, command string, in, out any) error {
	request, err := json.Marshal(in)
	if err != nil {
		return err
	}
	body, err := c.send(ctx, http.MethodPost, c.base.JoinPath("reeve", Version, url.PathEscape(command)), request)
	if err != nil {
		return err
	}
	defer body.Close()
	reply, err := io.ReadAll(body)
	if err != nil {
		return c.unreachable(err)
	}
	if err := json.Unmarshal(reply, out); err != nil {
		return fmt.Errorf("the reply of %s is not reeve's: %w", c.base, err)
	}
	return nil
}

// send returns the body of a request that succeeded.
func (c *Client) send(ctx context.Context, method string, target *url.URL, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(cmp.Or(c.login.Username, "opencode"), c.login.Password)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(PlaceHeader, c.place)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, c.refusal(response)
}

func (c *Client) refusal(response *http.Response) error {
	var refused struct {
		Name string
		Kind ErrorKind
		Data struct{ Message string }
	}
	err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&refused)
	if err != nil || refused.Name == "" {
		refused.Data.Message = fmt.Sprintf("%s answered %s, which is not like a reeve server", c.base, response.Status)
	}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return Usagef("%s; give it with -p or in REEVE_SERVER_PASSWORD", refused.Data.Message)
	case http.StatusRequestEntityTooLarge:
		refused.Kind = Invalid
	}
	return &Error{Kind: cmp.Or(refused.Kind, Failed), Err: errors.New(refused.Data.Message)}
}
