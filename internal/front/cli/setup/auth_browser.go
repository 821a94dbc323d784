package setup

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
)

// wantsBrowser reads --method, which may also be one of OpenCode's labels. Without it the answer is no.
func wantsBrowser(method string) (bool, error) {
	has := func(word string) bool { return strings.Contains(strings.ToLower(method), word) }
	switch {
	case has("browser"), has("chatgpt"), has("oauth"):
		return true, nil
	case method == "", has("key"), has("api"):
		return false, nil
	}
	return false, api.Usagef("--method must be browser or key, not %q", method)
}

// accounts returns a registry for signing in and out, which work even if the settings are broken.
func (a *app) accounts(paths api.Paths) *provider.Registry {
	return provider.New(&config.Config{Paths: paths, Env: a.Env}, nil)
}

// signIn shows the page to open, and waits for the browser or for a pasted answer.
func (a *app) signIn(ctx context.Context, paths api.Paths, id string) error {
	flow, err := a.accounts(paths).SignIn(id)
	if err != nil {
		return err
	}
	if flow.Remote {
		fmt.Fprintln(a.Stderr, "Open this address to sign in:\n"+text.Clean(flow.URL))
	} else {
		a.showSignIn(flow.URL)
	}
	fmt.Fprintln(a.Stderr, flow.Hint)
	go func() { // it ends with the process, since a read of stdin cannot be called off
		for lines := bufio.NewScanner(a.Stdin); lines.Scan(); {
			if pasted := strings.TrimSpace(lines.Text()); pasted == "" {
				continue
			} else if err := flow.Paste(pasted); err != nil {
				a.Warn(err.Error())
			}
		}
	}()
	done, err := flow.Wait(a.Interruptible(ctx))
	if err != nil {
		return err
	}
	fmt.Fprintln(a.Stdout, text.Clean(done))
	a.warnIfUnused(id)
	return nil
}
