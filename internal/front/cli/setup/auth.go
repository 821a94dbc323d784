package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

func (a *app) authCommand() *cobra.Command {
	c := kit.Group("auth", "Sign in to providers, and store and remove their API keys", a.loginCommand(), a.authListCommand(), &cobra.Command{
		Use: "logout PROVIDER", Short: "Remove a stored key, or sign out", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error { return a.logout(c.Context(), args[0]) },
	})
	c.Aliases = []string{"providers"}
	return c
}

func (a *app) loginCommand() *cobra.Command {
	c := &cobra.Command{Use: "login [PROVIDER]", Short: "Store an API key, typed or piped in, or sign in to ChatGPT or OpenRouter", Args: cobra.MaximumNArgs(1)}
	named := c.Flags().StringP("provider", "p", "", "the provider's id, such as anthropic")
	method := c.Flags().StringP("method", "m", "", "key, or browser to sign in to openai (ChatGPT) or openrouter")
	c.RunE = func(c *cobra.Command, args []string) error {
		browser, err := wantsBrowser(*method)
		if err != nil {
			return err
		}
		here, err := a.Here()
		if err != nil {
			return err
		}
		provider := cmp.Or(kit.Optional(args), *named)
		if provider == "" && kit.IsTerminal(a.Stdin) {
			if provider, err = a.typedLine("Provider (anthropic, openai, google, openrouter...): ", false); err != nil {
				return err
			}
		}
		if provider == "" || strings.ContainsAny(provider, "/ ") {
			return api.Usagef("name a provider by its id, as in `reeve auth login anthropic`")
		}
		if provider == "chatgpt" {
			provider, browser = "openai", true
		}
		var key string
		if !browser {
			if key, err = a.readKey(provider, *method == ""); err != nil {
				return err
			}
		}
		if key == "" {
			return a.signIn(c.Context(), here, provider)
		}
		if err := here.SaveKey(provider, key); err != nil {
			return err
		}
		fmt.Fprintln(a.Stdout, text.Clean("Saved the key for "+provider+" in "+here.Paths.AuthFile()))
		a.warnIfUnused(provider)
		return nil
	}
	return c
}

// readKey returns "" if the user, when offered it, chooses the browser instead.
func (a *app) readKey(provider string, offerBrowser bool) (key string, err error) {
	if kit.IsTerminal(a.Stdin) {
		label := api.SignInLabel(provider)
		offerBrowser = offerBrowser && label != ""
		if offerBrowser {
			fmt.Fprintln(a.Stderr, label+": press Enter. Or paste a key.")
		}
		key, err = a.typedLine("API key for "+text.Clean(provider)+" (not shown): ", true)
		if offerBrowser && key == "" {
			return "", err
		}
	} else {
		var piped []byte
		piped, err = io.ReadAll(io.LimitReader(a.Stdin, api.MaxKeySize+1))
		key = strings.TrimSpace(strings.TrimPrefix(string(piped), "\ufeff"))
	}
	if err == nil && !api.IsKey(key) {
		err = api.Usagef("that is not an API key, so nothing was saved; give the key alone, on one line")
	}
	return key, err
}

// typedLine reads in raw mode, so that Ctrl+C cannot leave the terminal without echo.
func (a *app) typedLine(prompt string, secret bool) (line string, err error) {
	fd := int(a.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.Stdin, a.Stderr}, prompt)
	if secret {
		line, err = terminal.ReadPassword(prompt)
	} else {
		line, err = terminal.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("cancelled; nothing was saved")
	}
	return strings.TrimSpace(line), errors.Join(err, term.Restore(fd, state))
}

func (a *app) authListCommand() *cobra.Command {
	type entry struct {
		Provider string `json:"provider"`
		Type     string `json:"type"`
		Source   string `json:"source"`
	}
	c := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the stored keys, without showing them", Args: cobra.NoArgs}
	show := a.Listing(c)
	c.RunE = func(*cobra.Command, []string) error {
		here, err := a.Here()
		if err != nil {
			return err
		}
		auth, err := here.Keys()
		if err != nil {
			return err
		}
		entries, rows := []entry{}, [][]string{{"PROVIDER", "TYPE", "SOURCE"}}
		for _, provider := range slices.Sorted(maps.Keys(auth)) {
			stored := auth[provider]
			entries = append(entries, entry{provider, stored.Type, stored.Source})
			if stored.SignedIn(here.Paths) {
				stored.Type += " (ChatGPT plan)"
				if stored.Access == "" {
					stored.Type = "oauth (ended: sign in again)"
				}
			} else if stored.Type != "api" {
				stored.Type += " (not supported: store an API key)"
			}
			rows = append(rows, []string{provider, stored.Type, stored.Source})
		}
		return show(entries, rows)
	}
	return c
}

// warnIfUnused leaves a fault in the settings for the next command to report.
func (a *app) warnIfUnused(id string) {
	if cfg, err := a.Config(); err == nil {
		a.Warn(cfg.WhyUnused(id)...)
	}
}

func (a *app) logout(ctx context.Context, provider string) error {
	here, err := a.Here()
	if err != nil {
		return err
	}
	said, warning, err := here.SignOut(ctx, provider)
	if err != nil {
		return err
	}
	if warning != "" {
		a.Warn(warning)
	}
	fmt.Fprintln(a.Stdout, text.Clean(said))
	return nil
}
