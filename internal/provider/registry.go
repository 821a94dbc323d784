package provider

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
)

// Registry finds the models that one project's settings and credentials give access to.
type Registry struct {
	cfg  *config.Config
	auth map[string]api.Credential
	net  *network

	catalogue *catalog.Live
	onSecret  func(values ...string)

	mu       sync.Mutex
	services map[string]*service
	models   map[chat.ModelRef]*Model
}

// New returns a registry. It does no I/O.
func New(cfg *config.Config, auth map[string]api.Credential) *Registry {
	r := &Registry{
		cfg: cfg, auth: auth, net: newNetwork(cfg.Env("SSL_CERT_FILE")),
		services: map[string]*service{}, models: map[chat.ModelRef]*Model{},
	}
	r.catalogue = &catalog.Live{
		URL: cfg.Env("OPENCODE_MODELS_URL"), Path: cfg.Env("OPENCODE_MODELS_PATH"), NoFetch: cfg.Env.Flag("OPENCODE_DISABLE_MODELS_FETCH"),
		Dir: cfg.Paths.Cache, Do: r.net.Do,
	}
	return r
}

// Refresh downloads the catalogue, and returns how many models it has. Models
// that have already been resolved stay as they are.
func (r *Registry) Refresh(ctx context.Context) (int, error) {
	table, err := r.catalogue.Refresh(ctx)
	return table.Len(), err
}

// Resolve returns a model, the same one each time. The variant in ref plays no
// part. A zero ref means the default model, and a bare name a Claude Code alias
// such as "sonnet" or the id of a connected provider's model. The error is a
// [*SetupError].
func (r *Registry) Resolve(ctx context.Context, ref chat.ModelRef) (*Model, error) {
	ref.Variant = ""
	r.mu.Lock()
	m := r.models[ref]
	r.mu.Unlock()
	if m != nil {
		return m, nil
	}
	m, err := r.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(m.endpoint.url, "https:") {
		r.net.warm()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.models[ref] = cmp.Or(r.models[ref], m)
	return r.models[ref], nil
}

func (r *Registry) find(ctx context.Context, ref chat.ModelRef) (*Model, error) {
	switch {
	case ref == chat.ModelRef{}:
		return r.findDefault(ctx)
	case ref.Provider == "":
		return r.findBare(ctx, ref.Model)
	case ref.Model == "":
		return nil, setupf("%q names no model. `reeve models %s` lists them.", ref, ref.Provider)
	}
	s, err := r.connected(ref.Provider)
	if err != nil {
		return nil, err
	}
	if at := s.forbids(ref.Model); at != nil {
		return nil, setupf("%s:%d does not allow %s. `reeve models` lists the models that you may use.", at.File, at.Line, ref)
	}
	if !s.offers(ref.Model) {
		return nil, setupf("%s is turned off by the whitelist, blacklist or status under provider.%s in the settings.", ref, s.id)
	}
	return s.model(ctx, ref.Model)
}

// List returns the models of one provider, or with "" of every connected one,
// sorted. Servers that list their own models are asked.
func (r *Registry) List(ctx context.Context, provider string) ([]*Model, error) {
	services := r.live()
	if provider != "" {
		s, err := r.connected(provider)
		if err != nil {
			return nil, err
		}
		services = []*service{s}
	}
	slices.SortFunc(services, func(a, b *service) int { return strings.Compare(a.id, b.id) })
	lists, errs := listEach(ctx, services)
	if provider != "" && len(lists[0]) == 0 {
		return nil, errs[0]
	}
	return slices.Concat(lists...), nil
}

func listEach(ctx context.Context, services []*service) ([][]*Model, []error) {
	lists, errs := make([][]*Model, len(services)), make([]error, len(services))
	var group sync.WaitGroup
	for i, s := range services {
		group.Go(func() { lists[i], errs[i] = s.list(ctx) })
	}
	group.Wait()
	return lists, errs
}

// connected returns a provider that is ready for use, or says how to make it so.
func (r *Registry) connected(id string) (*service, error) {
	if !r.allows(id) {
		return nil, setupf("The provider %q is turned off by enabled_providers, disabled_providers or experimental.policies in the settings.", id)
	}
	s := r.service(id)
	return s, s.ready()
}

func (r *Registry) service(id string) *service {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.services[id] == nil {
		r.services[id] = r.newService(id)
	}
	return r.services[id]
}

func (r *Registry) allows(id string) bool {
	allowed := true
	for _, policy := range r.cfg.Experimental.Policies {
		if matches, _ := path.Match(policy.Resource, id); matches {
			allowed = policy.Effect != "deny"
		}
	}
	enabled := r.cfg.EnabledProviders == nil || slices.Contains(r.cfg.EnabledProviders, id)
	return allowed && enabled && !slices.Contains(r.cfg.DisabledProviders, id)
}

// named returns every provider that has a name: the configured ones, then the catalogue's.
func (r *Registry) named() (named []catalog.Provider) {
	known := catalog.Providers()
	for _, id := range slices.Sorted(maps.Keys(r.cfg.Provider)) {
		p := catalog.Provider{ID: id}
		if i := slices.IndexFunc(known, func(p catalog.Provider) bool { return p.ID == id }); i >= 0 {
			p = known[i]
			known = slices.Delete(known, i, i+1)
		}
		named = append(named, p)
	}
	return append(named, known...)
}

// Knows reports whether the catalogue or the settings have a provider of this id.
func (r *Registry) Knows(id string) bool {
	return slices.ContainsFunc(r.named(), func(p catalog.Provider) bool { return p.ID == id })
}

// Offers reports whether the settings leave a model turned on.
func (r *Registry) Offers(ref chat.ModelRef) bool {
	return r.allows(ref.Provider) && r.service(ref.Provider).offers(ref.Model)
}

// live returns the providers that the user has connected, best default first.
func (r *Registry) live() []*service {
	var live []*service
	for _, p := range r.named() {
		if s := r.service(p.ID); s.sign() != noSign && r.allows(s.id) && s.ready() == nil {
			live = append(live, s)
		}
	}
	slices.SortStableFunc(live, func(a, b *service) int { return cmp.Compare(a.sign(), b.sign()) })
	return live
}

// Secrets returns the variables that hold providers' credentials, to be kept
// from commands, and every credential's value, to be masked. A variable that
// has other uses, such as GITHUB_TOKEN, is named only if its provider is set up.
func (r *Registry) Secrets() (envNames, values []string) {
	for _, p := range r.named() {
		id := p.ID
		settings, wanted := r.cfg.Provider[id]
		wanted = wanted || r.cfg.Model.Ref().Provider == id
		names := keyNames(settings, p)
		if id == bedrockID {
			names, p.General = append(names, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), true
		}
		for _, name := range names {
			value := r.cfg.Env(name)
			values = append(values, value)
			if value != "" && (wanted || !p.General || name == p.Keys && id == bedrockID) {
				envNames = append(envNames, name)
			}
		}
		configured := secretsIn(settings)
		values, envNames = append(values, configured...), append(envNames, r.variablesHolding(configured)...)
	}
	for _, c := range r.auth {
		if values = append(values, c.Access, c.Refresh, c.Token); c.Type == "api" {
			values = append(values, c.Key)
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < shortestSecret })
	slices.Sort(envNames)
	slices.Sort(values)
	return slices.Compact(envNames), slices.Compact(values)
}

// KeysInUse names the variables that may hold a key of a provider whose model
// has been resolved, however it was chosen.
func (r *Registry) KeysInUse() (envNames []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.models {
		if s := r.services[m.Ref.Provider]; s != nil {
			if envNames = append(envNames, s.keyNames()...); s.id == bedrockID {
				envNames = append(envNames, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
			}
		}
	}
	return envNames
}

// variablesHolding names the variables that secrets came from through {env:NAME}.
func (r *Registry) variablesHolding(secrets []string) (names []string) {
	if len(secrets) == 0 {
		return nil
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if value := r.cfg.Env(name); len(value) >= shortestSecret && slices.Contains(secrets, value) {
			names = append(names, name)
		}
	}
	return names
}
