package provider

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/cloud"
	"github.com/reeve/reeve/internal/provider/signin"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	bedrockID      = "amazon-bedrock"
	usualOutput    = 32000
	defaultRetries = 6
	defaultDelay   = 500 * time.Millisecond
	defaultTimeout = 5 * time.Minute
	never          = time.Duration(math.MaxInt64)
	// shortestSecret keeps placeholders such as "ollama" from being masked everywhere.
	shortestSecret = 8
)

// service is one provider: its settings, its credentials, and the state that its models share.
type service struct {
	id         string
	known      catalog.Provider // zero for a custom provider
	settings   config.Provider
	configured bool
	limits     setup.ModelLimits
	extra      wire.Options
	credential api.Credential
	env        environ.Env
	net        *network
	catalogue  *catalog.Live
	region     func() string // of AWS
	aws        cloud.AWS
	azure      func() *cloud.Azure
	google     func() (*cloud.Google, error)

	// plan is set if the user signed in to ChatGPT, and planList once its models have been listed.
	plan     *signin.Plan
	planList atomic.Pointer[map[string]servedModel]

	key, keyFrom string
	timeouts     timeouts
	usualOutput  int
	maxRetries   int
	retryDelay   time.Duration

	mu          sync.Mutex
	pausedUntil time.Time
	probedURL   string // where ProbeLocal found it
}

type timeouts struct{ whole, first, idle time.Duration }

func (r *Registry) newService(id string) *service {
	s := &service{id: id, credential: r.auth[id], env: r.cfg.Env, net: r.net, maxRetries: defaultRetries, retryDelay: defaultDelay}
	s.settings, s.configured = r.cfg.Provider[id]
	s.limits = r.cfg.Others.Models
	s.known = catalog.Find(func(p catalog.Provider) bool { return p.ID == id })
	options := s.settings.Options
	s.extra, s.usualOutput = options.Extra, usualOutput
	if n, _ := strconv.Atoi(s.env("OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX")); n > 0 {
		s.usualOutput = n
	}
	s.timeouts = timeouts{
		whole: cmp.Or(options.Timeout.Or(0), never),
		first: cmp.Or(options.HeaderTimeout.Or(defaultTimeout), never),
		idle:  cmp.Or(options.ChunkTimeout.Or(defaultTimeout), never),
	}
	if options.MaxRetries != nil {
		s.maxRetries = *options.MaxRetries
	}
	if ms := options.RetryDelay; ms > 0 {
		s.retryDelay = time.Duration(min(ms, int(maxBackoff.Milliseconds()))) * time.Millisecond
	}
	machine := cloud.Machine{Env: s.env, Home: r.cfg.Paths.Home, Project: r.cfg.Paths.Root}
	s.aws.Machine, s.aws.Profile = machine, s.extra.String("profile")
	s.aws.Given = cloud.AWSKey{ID: s.extra.String("accessKeyId"), Secret: s.extra.String("secretAccessKey"), Session: s.extra.String("sessionToken")}
	s.google = sync.OnceValues(func() (*cloud.Google, error) { return cloud.FindGoogle(machine) })
	s.azure = sync.OnceValue(func() *cloud.Azure { return cloud.FindAzure(machine) })
	s.catalogue, s.region = r.catalogue, sync.OnceValue(s.awsRegion)
	if id == signin.OpenAI && options.APIKey == nil {
		s.plan = r.signInClient().Plan(s.credential)
	}
	s.key, s.keyFrom = s.findKey()
	s.key = strings.TrimSpace(s.key)
	return s
}

func (s *service) keyNames() []string { return keyNames(s.settings, s.known) }

// keyNames returns the variables that may hold a provider's key. The settings'
// list may also name its region and the like.
func keyNames(settings config.Provider, known catalog.Provider) []string {
	names := slices.Concat(settings.Env, strings.Fields(known.Keys))
	return slices.DeleteFunc(names, func(name string) bool {
		return text.Mentions(name, "RESOURCE_NAME", "_REGION", "_PROJECT", "_LOCATION", "_ACCESS_KEY", "APPLICATION_CREDENTIALS")
	})
}

func (s *service) findKey() (key, from string) {
	if key := s.settings.Options.APIKey; key != nil {
		return *key, "provider." + s.id + ".options.apiKey"
	}
	if s.credential.Type == "api" || s.plan != nil {
		return s.credential.Key, cmp.Or(s.credential.Source, "auth.json")
	}
	for _, name := range s.keyNames() {
		if key := s.env(name); key != "" {
			return key, name
		}
	}
	return "", ""
}

// sign is how the user showed that a provider is wanted, strongest first.
type sign int

const (
	inSettings sign = iota
	inEnvironment
	inAuthFile
	byCloudLogin
	noSign
)

func (s *service) sign() sign {
	switch {
	case s.configured:
		return inSettings
	case s.credential.Type == "api" || s.plan != nil:
		if slices.ContainsFunc(s.keyNames(), func(name string) bool { return s.env(name) != "" }) {
			return inEnvironment
		}
		return inAuthFile
	case s.key != "" && !s.known.General:
		return inEnvironment
	case s.probed() != "", s.hasCloudLogin():
		return byCloudLogin
	}
	return noSign
}

func (s *service) probed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.probedURL
}

// ready says what is missing before the provider can be tried.
func (s *service) ready() error {
	ownServer := s.settings.Options.BaseURL != "" || s.settings.API != "" || len(s.settings.Options.Headers) > 0
	switch {
	case s.known.ID == "" && !s.configured:
		return setupf("There is no provider %q. `reeve models` lists what is connected; a server of your own goes under `provider` in the settings.", s.id)
	case s.key != "" || s.plan != nil || ownServer || s.known.ID == "" || s.known.Local || s.known.URL == "" && s.id != "azure":
		return nil
	case s.id == "azure" && s.settings.Options.APIKey == nil: // it may sign in without a key
		return nil
	case s.credential.Type == "oauth":
		return setupf("The sign-in to %s in %s is OAuth from another program, which reeve does not use. Set %s, or run `reeve auth login %s`.",
			s.id, cmp.Or(s.credential.Source, "auth.json"), s.keyNames()[0], s.id)
	case s.settings.Options.APIKey != nil:
		return setupf("%s is empty. Set the variable that it names, or remove it.", s.keyFrom)
	}
	return setupf("There is no key for %s. Set %s, or run `reeve auth login %s`.", s.id, s.keyNames()[0], s.id)
}

func (s *service) offers(model string) bool {
	listed := len(s.settings.Whitelist) == 0 || slices.Contains(s.settings.Whitelist, model)
	return listed && !slices.Contains(s.settings.Blacklist, model) && s.settings.Models[model].Status != "deprecated" && s.forbids(model) == nil
}

// forbids returns the setting of Claude Code's that rules a model out, or nil.
func (s *service) forbids(model string) *config.Pos {
	if s.limits.Available == nil && s.limits.Denied == nil {
		return nil
	}
	usual, _ := s.table().Default(s.id)
	return s.limits.Forbids(cmp.Or(s.settings.Models[model].ID, model), model == usual.ID)
}

// mask removes credentials from text that came from a server, which may echo them.
func (s *service) mask(text string) string {
	secrets := append(secretsIn(s.settings), s.key, s.env("AWS_SECRET_ACCESS_KEY"), s.env("AWS_SESSION_TOKEN"))
	if s.plan != nil {
		secrets = append(secrets, s.plan.Secrets()...)
	}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

func secretsIn(p config.Provider) (secrets []string) {
	if p.Options.APIKey != nil {
		secrets = append(secrets, strings.TrimSpace(*p.Options.APIKey))
	}
	for _, name := range []string{"authToken", "secretAccessKey", "sessionToken"} {
		secrets = append(secrets, wire.Options(p.Options.Extra).String(name))
	}
	headers := []map[string]string{p.Options.Headers}
	for _, m := range p.Models {
		headers = append(headers, m.Headers)
	}
	for _, set := range headers {
		for name, value := range set {
			if config.SecretName(name) || strings.Contains(strings.ToLower(name), "auth") {
				secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	return lists.NonZero(secrets)
}
