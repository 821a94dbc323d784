package signin

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/cloud"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wait"
)

// margin is how long before its end an access token is replaced.
const margin = 2 * time.Minute

// Again is the remedy for a sign-in that has ended.
const Again = "Run `reeve auth login openai` to sign in again."

// Plan holds the tokens of a ChatGPT plan. It is safe for concurrent use.
type Plan struct {
	client Client

	mu      sync.Mutex
	held    api.Credential
	refused string   // the access token that the API last turned down
	secrets []string // every token that has been held
}

// Plan returns the plan that a credential stands for, or nil unless reeve itself signed in.
func (c Client) Plan(credential api.Credential) *Plan {
	if !credential.SignedIn(c.Paths) {
		return nil
	}
	return &Plan{client: c, held: credential, secrets: []string{credential.Access, credential.Refresh}}
}

// Secrets returns the tokens to keep out of messages.
func (p *Plan) Secrets() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.secrets)
}

// Refused notes that the API turned a token down, so that the next one is new.
func (p *Plan) Refused(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refused = token
}

// Token returns an access token that is good now, for a request to address. The
// error is a [*cloud.RefusedError] if the user has to sign in again, or if the
// address is not OpenAI's.
func (p *Plan) Token(ctx context.Context, address *url.URL) (string, error) {
	held, _, fresh := p.state()
	if server := address.Scheme + "://" + address.Host; server != apiOrigin && server != held.Issuer {
		return "", &cloud.RefusedError{
			Reason: "the sign-in to ChatGPT is for OpenAI alone, and is not sent to " + server,
			Remedy: "Give that server's key in provider.openai.options.apiKey, or take its address out of the settings.",
		}
	}
	if fresh {
		return held.Access, nil
	}
	unlock, err := p.client.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if err := p.reread(); err != nil { // another process may have refreshed meanwhile
		return "", err
	}
	held, usable, fresh := p.state()
	if fresh {
		return held.Access, nil
	}
	// The answer holds the only refresh token that will work, so not even an interrupt may lose it.
	renewed, err := p.refresh(context.WithoutCancel(ctx), held)
	if _, ended := errors.AsType[*cloud.RefusedError](err); err != nil && !ended && usable {
		return held.Access, nil // the next request tries again
	}
	return renewed.Access, err
}

// state returns the credential, whether its access token still works, and whether it needs no refresh yet.
func (p *Plan) state() (held api.Credential, usable, fresh bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now().UnixMilli()
	usable = p.held.Access != "" && p.held.Access != p.refused && now < p.held.Expires
	return p.held, usable, usable && now < max(p.held.Expires-margin.Milliseconds(), p.held.RefreshFrom)
}

func (p *Plan) hold(credential api.Credential) {
	p.client.Conceal(credential.Access, credential.Refresh)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.held = credential
	if !slices.Contains(p.secrets, credential.Access) {
		p.secrets = append(p.secrets, credential.Access, credential.Refresh)
	}
}

func ended(reason string) error { return &cloud.RefusedError{Reason: reason, Remedy: Again} }

func (p *Plan) reread() error {
	auth, err := config.LoadAuth(p.client.Paths, p.client.Env)
	switch stored := auth[OpenAI]; {
	case err != nil:
		return &cloud.RefusedError{Reason: err.Error(), Remedy: "Mend that file."}
	case !stored.SignedIn(p.client.Paths) || stored.Access == "":
		return ended("the sign-in to ChatGPT has ended")
	default:
		p.hold(stored)
		return nil
	}
}

// refresh must be called in this process's turn.
func (p *Plan) refresh(ctx context.Context, held api.Credential) (api.Credential, error) {
	spent := held.Refresh
	store := func(c api.Credential) error { return config.RenewAuth(p.client.Paths, OpenAI, spent, c) }
	// A token that was spent but could not be stored would end the sign-in, so first see that the file can be written.
	if err := store(held); err != nil {
		return api.Credential{}, fmt.Errorf("the sign-in to ChatGPT was not refreshed: %w", err)
	}
	var granted grant
	err := p.client.call(ctx, held.Issuer+tokenPath, url.Values{
		"grant_type": {"refresh_token"}, "client_id": {held.ClientID}, "refresh_token": {held.Refresh}, "resource": {resource},
	}, &granted, held.Refresh)
	if refusal, ok := errors.AsType[*serviceError](err); ok && refusal.final() {
		// The entry stays, without its tokens. Otherwise requests would quietly be billed to an API key.
		held.Access, held.Refresh = "", ""
		p.hold(held)
		_ = store(held) // if this fails, the next process is told the same by OpenAI
		return held, ended("the sign-in to ChatGPT has ended (" + refusal.code + ")")
	}
	if err == nil && granted.Access == "" {
		err = errors.New("its answer has no token")
	}
	if err != nil {
		return api.Credential{}, fmt.Errorf("OpenAI did not refresh the sign-in: %w", err)
	}
	renewed := granted.over(held)
	p.hold(renewed)
	return renewed, store(renewed)
}

// final reports whether a refresh token will never work again.
func (e *serviceError) final() bool {
	return e.status/100 == 4 && (strings.HasPrefix(e.code, "refresh_token_") ||
		slices.Contains([]string{"invalid_grant", "invalid_refresh_token", "token_expired", "invalid_client"}, e.code))
}

// takeTurn waits until no other process, and no other goroutine, is changing the sign-in.
func (c Client) takeTurn(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(c.Paths.Data, 0o700); err != nil {
		return nil, err
	}
	for {
		lock, err := filesys.Lock(filepath.Join(c.Paths.Data, "auth.lock"), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return func() { _ = lock.Close() }, err
		}
		if !wait.Sleep(ctx, 20*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// SignOut removes a provider's credential. If it is a sign-in to ChatGPT, OpenAI
// is asked to revoke it, and the warning says if that failed.
func (c Client) SignOut(ctx context.Context, provider string) (warning string, err error) {
	unlock, err := c.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	auth, err := config.LoadAuth(c.Paths, c.Env)
	if err != nil {
		return "", err
	}
	if held := auth[provider]; held.SignedIn(c.Paths) && held.Refresh != "" {
		form := url.Values{"token": {held.Refresh}, "token_type_hint": {"refresh_token"}, "client_id": {held.ClientID}}
		if err := c.call(ctx, held.Issuer+revokePath, form, nil, held.Refresh); err != nil {
			warning = fmt.Sprintf("OpenAI did not revoke the sign-in (%v); disconnect reeve in ChatGPT's settings", err)
		}
	}
	return warning, config.RemoveAuth(c.Paths, provider)
}
