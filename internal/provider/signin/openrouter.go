package signin

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
)

// beginOpenRouter prepares a sign-in whose result is an ordinary API key.
func (c Client) beginOpenRouter(f *Flow, callback string) {
	origin := c.origin("https://openrouter.ai")
	query := url.Values{"code_challenge": {oauth2.S256ChallengeFromVerifier(f.verifier)}, "code_challenge_method": {"S256"}, "key_label": {"reeve"}}
	if f.Remote {
		f.Hint = "The page ends by showing a code. Paste it here."
	} else {
		query.Set("callback_url", callback+"/"+f.state) // OpenRouter does not promise to hand back a state
	}
	f.URL, f.bareCode = origin+"/auth?"+query.Encode(), true
	f.finish = func(ctx context.Context, answer url.Values) (string, error) {
		var granted struct{ Key string }
		request := map[string]string{"code": answer.Get("code"), "code_verifier": f.verifier, "code_challenge_method": "S256"}
		err := c.call(ctx, origin+"/api/v1/auth/keys", request, &granted, f.verifier)
		if err == nil && granted.Key == "" {
			err = errors.New("its answer has no key")
		}
		if err != nil {
			return "", fmt.Errorf("no key came from OpenRouter, so nothing was saved: %w. A code works once, for ten minutes; sign in again", err)
		}
		c.Conceal(granted.Key)
		if err := config.SaveAuth(c.Paths, OpenRouter, api.Credential{Type: "api", Key: granted.Key}); err != nil {
			return "", err
		}
		return "Signed in to OpenRouter. Its key is in " + c.Paths.AuthFile() + ".", nil
	}
}
