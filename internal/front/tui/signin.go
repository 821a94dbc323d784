package tui

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/pane"
)

// signIn shows a provider's sign-in page, and waits for the browser or for a pasted answer.
func (a *app) signIn(provider string) {
	send(a, api.BeginSignIn, provider, func(flow api.SignIn) {
		a.showAddress(flow)
		var prompt pane.Pane
		over := false
		var ask func()
		ask = func() {
			prompt = &pane.Prompt{
				Title: api.SignInLabel(provider) + ": waiting for the browser", Hint: "or paste the answer here", Secret: true,
				Cancel: func() { send(a, api.CancelSignIn, flow.ID, nil) },
				Submit: func(pasted string) {
					try(a, api.PasteSignIn, api.Words{ID: flow.ID, Text: pasted}, func(_ api.None, err error) {
						if err != nil && !over {
							a.view.transcript.Fail(err.Error())
							ask()
						}
					})
				},
			}
			a.show(prompt)
		}
		ask()
		call(a, nil, api.AwaitSignIn, flow.ID, func(said string, err error) {
			over = true
			a.panes = slices.DeleteFunc(a.panes, func(p pane.Pane) bool { return p == prompt })
			if err != nil {
				a.view.transcript.Fail(err.Error())
				return
			}
			a.view.transcript.Say(said)
			a.resolve(func() { a.pickModel("") })
		})
	})
}

// showAddress prints the page's address, and opens or copies it, since the screen breaks it into lines.
func (a *app) showAddress(flow api.SignIn) {
	t := a.view.transcript
	t.Say("Open this address to sign in:\n" + flow.URL)
	if flow.Remote || a.OpenBrowser == nil || !strings.HasPrefix(flow.URL, "https://") || a.OpenBrowser(flow.URL) != nil {
		a.screen.Copy(flow.URL)
		t.Say("The terminal was asked to copy it. If it did not, `reeve auth login` prints it on one line.")
	}
	t.Say(flow.Hint)
}
