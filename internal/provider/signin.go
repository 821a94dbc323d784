package provider

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/signin"
)

// planWindow is the smaller of the windows that a ChatGPT plan gives its models.
const planWindow = 272_000

func (r *Registry) signInClient() signin.Client {
	return signin.Client{Paths: r.cfg.Paths, Env: r.cfg.Env, Do: r.net.Do, Conceal: r.conceal}
}

// SignIn begins a sign-in through the browser, to a provider for which
// [api.SignInLabel] is not empty. The caller must wait for the flow, which ends it.
// What it stores counts for the registries that are made afterwards.
func (r *Registry) SignIn(provider string) (*signin.Flow, error) {
	if api.SignInLabel(provider) == "" {
		return nil, setupf("There is no browser sign-in for %s; only openai and openrouter have one. Store an API key instead.", provider)
	}
	return r.signInClient().Begin(provider)
}

// SignOut removes a provider's credential from reeve's auth.json, and revokes a
// sign-in. The warning, if any, is for the user.
func (r *Registry) SignOut(ctx context.Context, provider string) (warning string, err error) {
	return r.signInClient().SignOut(ctx, provider)
}

// OnSecret has conceal called with each credential that is obtained from now on,
// before it is used. It must be called before any request is made.
func (r *Registry) OnSecret(conceal func(values ...string)) { r.onSecret = conceal }

func (r *Registry) conceal(values ...string) {
	if r.onSecret != nil {
		r.onSecret(values...)
	}
}

// usePlan sends the ChatGPT plan's token with each request.
func (s *service) usePlan(r *route) {
	r.authorize = s.authorizePlan
	r.refused = func(req *http.Request) {
		s.plan.Refused(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	}
}

func (s *service) authorizePlan(req *http.Request) error {
	token, err := s.plan.Token(req.Context(), req.URL)
	req.Header.Set("Authorization", "Bearer "+token)
	return err
}

// planModels asks which models the plan includes. It returns their ids in OpenAI's order too.
func (s *service) planModels(ctx context.Context) (map[string]servedModel, []string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*discoveryTime) // the token may need a refresh first
	defer cancel()
	var list struct {
		Models []struct {
			ID         string `json:"slug"`
			Name       string `json:"display_name"`
			Visibility string `json:"visibility"`
			Window     int    `json:"context_window"`
		}
	}
	base := strings.TrimRight(s.baseURL(config.Model{}), "/")
	if err := s.ask(ctx, base+"/models", nil, &list); err != nil {
		e := failureOf(err, base)
		return nil, nil, setupf("The models of the ChatGPT plan could not be listed: %s. %s", s.mask(e.Said), cmp.Or(e.remedy, signin.Again))
	}
	models, order := map[string]servedModel{}, []string{}
	for _, m := range list.Models {
		if m.Visibility == "list" && m.ID != "" {
			models[m.ID], order = servedModel{name: m.Name, context: m.Window, images: true, reasons: true}, append(order, m.ID)
		}
	}
	s.planList.Store(&models)
	return models, order, nil
}

// WhyUnused says why a key that was stored for a provider would not be sent, if there is a reason.
func (r *Registry) WhyUnused(id string) []string {
	switch {
	case !r.Knows(id):
		return []string{"there is no provider " + id + " yet; check the spelling, or set provider." + id + ".options.baseURL in the settings"}
	case r.cfg.Provider[id].Options.APIKey != nil:
		return []string{"provider." + id + ".options.apiKey in the settings outranks what was stored"}
	}
	return nil
}
