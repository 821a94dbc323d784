package setup

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host/machine"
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

// signIn shows the page to open, and waits for the browser or for a pasted answer.
func (a *app) signIn(ctx context.Context, here *machine.Setup, id string) error {
	flow, err := here.SignIn(id)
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
