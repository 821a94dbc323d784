// Package signin signs a user in to ChatGPT and to OpenRouter through the
// browser, and keeps ChatGPT's tokens fresh.
//
// reeve signs in as itself. It never sends another program's client id, and never
// uses or refreshes a token that another program stored. Processes that share a
// data folder take turns to refresh, since each refresh token works only once.
// No error from this package holds a credential.
package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/text"
)

// The providers that have a sign-in.
const (
	OpenAI     = "openai"
	OpenRouter = "openrouter"
)

const (
	// patience is how long the user has to finish in the browser. OpenRouter's codes last as long.
	patience    = 10 * time.Minute
	requestTime = 30 * time.Second
	// usualAddress is tried first, so that a port forwarded over SSH keeps working.
	usualAddress = "127.0.0.1:1455"
)

// Client talks to the sign-in services for one user.
type Client struct {
	Paths api.Paths
	Env   environ.Env
	Do    func(*http.Request) (*http.Response, error)
	// Conceal is told of each new credential before it is used.
	Conceal func(values ...string)
}

// origin returns a service's address, or that of the stand-in that a test names.
func (c Client) origin(usual string) string {
	return strings.TrimRight(cmp.Or(c.Env("REEVE_SIGN_IN_URL"), usual), "/")
}

// Flow is one sign-in, from the page that the user opens to the stored credential.
// The browser brings the answer to a port on this machine. A browser on another
// machine cannot, so the user may paste the answer instead.
type Flow struct {
	// URL is the page to open.
	URL string
	// Hint tells the user what to paste, and when.
	Hint string
	// Remote says that the user's browser is probably on another machine.
	Remote bool

	state, verifier string
	bareCode        bool // a code may be pasted without its address
	callback        *httpc.Callback
	// finish exchanges the answer for a credential, stores it, and returns what to tell the user.
	finish func(ctx context.Context, answer url.Values) (string, error)
}

const pasteAddress = "If the browser is on another machine, it ends on a page that does not load. Paste that page's address here."

// Begin starts to listen for the browser. The provider must have a [api.SignInLabel].
func (c Client) Begin(provider string) (*Flow, error) {
	listener, err := net.Listen("tcp", usualAddress)
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("there is no port on which to wait for the browser: %w", err)
	}
	f := &Flow{
		Hint: pasteAddress, Remote: c.Env("SSH_CONNECTION") != "" || c.Env("SSH_TTY") != "",
		state: rand.Text(), verifier: oauth2.GenerateVerifier(),
	}
	callback := "http://" + listener.Addr().String() + callbackPath
	if provider == OpenRouter {
		c.beginOpenRouter(f, callback)
	} else if err := c.beginChatGPT(f, callback); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	f.callback = httpc.ServeCallback(listener, f.vet)
	return f, nil
}

const callbackPath = "/auth/callback"

// Paste takes the address that the browser ended on, or the code that the page
// showed. After an error the flow goes on waiting.
func (f *Flow) Paste(pasted string) error {
	pasted = strings.Trim(pasted, "\"' \t\r\n\uFEFF")
	if f.bareCode && pasted != "" && !strings.ContainsAny(pasted, "/? ") {
		f.callback.Deliver(url.Values{"code": {pasted}})
		return nil
	}
	if !strings.Contains(pasted, "://") {
		pasted = "http://" + pasted // as some browsers show it
	}
	address, err := url.Parse(pasted)
	if err != nil {
		return errNoAnswer
	}
	if err = f.vet(address); err == nil {
		f.callback.Deliver(address.Query())
	}
	return err
}

var errNoAnswer = errors.New("that is not the sign-in's answer; give the whole address, which has " + callbackPath + " and code= in it")

// vet refuses all but an answer to this very flow.
func (f *Flow) vet(address *url.URL) error {
	answer := address.Query()
	inPath, isCallback := strings.CutPrefix(address.Path, callbackPath)
	if !isCallback || answer.Get("code") == "" && answer.Get("error") == "" {
		return errNoAnswer
	}
	state := cmp.Or(strings.TrimPrefix(inPath, "/"), answer.Get("state"))
	if subtle.ConstantTimeCompare([]byte(state), []byte(f.state)) != 1 {
		return errors.New("that answer belongs to another sign-in; open the page that reeve shows now")
	}
	return nil
}

// Wait waits for the answer, stores the credential and returns what to tell the
// user. However it ends, the flow is over.
func (f *Flow) Wait(ctx context.Context) (string, error) {
	waiting, cancel := context.WithTimeoutCause(ctx, patience, errors.New("the sign-in was not finished within ten minutes, so nothing was saved; start it again"))
	defer cancel()
	answer, err := f.callback.Wait(waiting)
	if err != nil {
		return "", err
	}
	if refusal := answer.Get("error"); refusal != "" {
		return "", fmt.Errorf("the sign-in was refused, so nothing was saved: %s", text.Line(refusal+" "+answer.Get("error_description"), 300))
	}
	return f.finish(ctx, answer)
}

// serviceError is a sign-in service's answer to a request that it did not grant.
type serviceError struct {
	status     int
	code, said string
}

func (e *serviceError) Error() string {
	return text.Line(fmt.Sprintf("it answered %d %s %s", e.status, e.code, e.said), 300)
}

// call makes a request and reads the JSON answer. A nil body makes it a GET.
// The secrets are kept out of the error, in case the service echoes them.
func (c Client) call(ctx context.Context, address string, body, answer any, secrets ...string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	method, kind, payload := http.MethodPost, "application/json", ""
	switch body := body.(type) {
	case nil:
		method = http.MethodGet
	case url.Values:
		kind, payload = "application/x-www-form-urlencoded", body.Encode()
	default:
		encoded, _ := json.Marshal(body) // only strings are sent
		payload = string(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Content-Type": {kind}, "Accept": {"application/json"}, "User-Agent": {"reeve"}}
	resp, err := c.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	switch {
	case resp.StatusCode/100 != 2:
		return refusalIn(resp.StatusCode, data, secrets)
	case err != nil || answer == nil:
		return err
	case json.Unmarshal(data, answer) != nil:
		return errors.New("its answer is not in the expected form")
	}
	return nil
}

// refusalIn reads an error in OAuth's form, or in that of OpenAI's API.
func refusalIn(status int, body []byte, secrets []string) *serviceError {
	var flat struct {
		Code string `json:"error"`
		Said string `json:"error_description"`
	}
	var nested struct {
		Error struct{ Code, Message string }
	}
	_, _ = json.Unmarshal(body, &flat), json.Unmarshal(body, &nested) // one of them at most fits
	e := &serviceError{status, cmp.Or(flat.Code, nested.Error.Code), cmp.Or(flat.Said, nested.Error.Message)}
	for _, secret := range secrets {
		if secret != "" {
			e.code, e.said = strings.ReplaceAll(e.code, secret, "[redacted]"), strings.ReplaceAll(e.said, secret, "[redacted]")
		}
	}
	return e
}
