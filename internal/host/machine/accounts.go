package machine

import (
	"context"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/provider/signin"
)

// Keys returns the stored credentials, by provider.
func (s *Setup) Keys() (map[string]api.Credential, error) { return config.LoadAuth(s.Paths, s.Env) }

// SaveKey stores a provider's API key.
func (s *Setup) SaveKey(id, key string) error {
	return config.SaveAuth(s.Paths, id, api.Credential{Type: "api", Key: key})
}

// WhyUnused says why a key that was stored would not be sent, if there is a reason.
func (s *Setup) WhyUnused(id string) []string {
	return provider.New(s.Config, nil).WhyUnused(id)
}

// SignIn starts a sign-in through the browser.
func (s *Setup) SignIn(id string) (*signin.Flow, error) {
	return provider.New(s.Config, nil).SignIn(id)
}

// SignOut removes a stored key or ends a sign-in, and says which it did.
func (s *Setup) SignOut(ctx context.Context, id string) (said, warning string, err error) {
	keys, err := s.Keys()
	stored, ok := keys[id]
	switch {
	case err != nil:
		return "", "", err
	case !ok:
		return "", "", api.Usagef("no key is stored for %q; `reeve auth list` shows those that are", id)
	case stored.Source != s.Paths.AuthFile():
		return "", "", api.Usagef("the key for %s is in %s, which reeve never changes; remove it there", id, stored.Source)
	}
	warning, err = provider.New(s.Config, nil).SignOut(ctx, id)
	if stored.SignedIn(s.Paths) {
		return "Signed out of ChatGPT", warning, err
	}
	return "Removed the key for " + id, warning, err
}
