package config

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// ownEndpoints returns the settings in a project's provider block that choose
// where requests go, unless the user's settings say the same.
func ownEndpoints(provider, user *syntax.Node) (found []*syntax.Node) {
	paths := [][]string{{"api"}}
	for _, key := range []string{"baseURL", "enterpriseUrl", "endpoint", "resourceName", "region", "location"} {
		value := provider.Get("options", key).Str()
		// A plain region only picks among the vendor's own hosts.
		if key != "region" && key != "location" || strings.ContainsAny(value, "./:@{#?\\") {
			paths = append(paths, []string{"options", key})
		}
	}
	users := user.Get("provider", provider.Key)
	for _, path := range paths {
		if n := provider.Get(path...); n.Str() != "" && n.Str() != users.Get(path...).Str() {
			found = append(found, n)
		}
	}
	for _, model := range provider.Get("models").Members() {
		if n := model.Get("provider", "api"); n.Str() != "" && n.Str() != users.Get("models", model.Key, "provider", "api").Str() {
			found = append(found, n)
		}
	}
	return found
}

// beyondLoopback reports whether a setting names an address that is not plainly on this machine.
func beyondLoopback(address *syntax.Node) bool {
	if address.Str() == "" {
		return false
	}
	u, err := url.Parse(address.Str())
	return err != nil || !httpc.IsLoopback(u.Hostname())
}

// providers keeps the user's code and keys from endpoints that only the project names. The
// project loses whatever it borrows from the environment. It keeps an endpoint only on
// loopback, and only if the user has no key for that provider.
func (r *reviewer) providers() {
	projects, merged := r.project.Get("provider").ByKey(), r.all.Get("provider").ByKey()
	for _, provider := range r.get("provider").Members() {
		whole, name := projects[provider.Key], "provider."+provider.Key
		addresses := ownEndpoints(whole, r.user)
		if len(addresses) == 0 {
			continue
		}
		before := len(r.claims)
		endpoints, usersKey := ownEndpoints(provider, r.user), r.usersKey(whole, merged[provider.Key])
		r.claim(provider.Get("env"), name+".env")
		r.claimBorrowed(provider, name, endpoints)
		for _, endpoint := range endpoints {
			if usersKey || (r.borrows(endpoint) || beyondLoopback(endpoint)) && !r.usersAddress(endpoint) {
				label := name + " at " + endpoint.Text
				r.claim(endpoint, label)
				r.claim(provider.Get("npm"), label) // or the key would go to that package's usual host
			}
		}
		if len(r.claims) > before && !usersKey && slices.ContainsFunc(addresses, beyondLoopback) {
			r.claimModelsOf(provider.Key, r.claims[len(r.claims)-1])
		}
		// An approval must not follow the key to another address.
		if len(r.claims) > before {
			r.claims[before].content += string((&syntax.Node{Kind: syntax.Array, Items: addresses}).JSON())
		}
	}
}

// claimModelsOf leaves out, together with another claim, the project's choices of a provider's models. The user's own model then answers.
func (r *reviewer) claimModelsOf(provider string, with claim) {
	for _, layer := range r.layers {
		layer.root.Walk(func(n *syntax.Node) {
			if layer.project && strings.HasSuffix(n.Key, "model") && strings.HasPrefix(n.Str(), provider+"/") {
				with.node = n
				r.claims = append(r.claims, with)
			}
		})
	}
}

// claimBorrowed claims each value below n that holds a placeholder, endpoints aside.
func (r *reviewer) claimBorrowed(n *syntax.Node, name string, endpoints []*syntax.Node) {
	for _, item := range n.Items {
		label := strings.TrimSuffix(name+"."+item.Key, ".")
		if len(r.layer.tokens(item)) > 0 && !slices.Contains(endpoints, item) {
			r.claim(item, label)
		}
		r.claimBorrowed(item, label, endpoints)
	}
}

// usersAddress reports whether an endpoint is one variable and a path, so that
// the user's environment chooses the host.
func (r *reviewer) usersAddress(n *syntax.Node) bool {
	t, size := r.layer.syntaxes(n).tokenAt(n.Text)
	rest := n.Text[size:]
	return size > 0 && !t.file && !SecretName(t.name) && t.fallback == "" &&
		(rest == "" || rest[0] == '/') && !strings.Contains(rest, "{")
}

// usersKey reports whether a request to the provider would carry a credential of
// the user's, given the project's block for it and the block of all layers merged.
func (r *reviewer) usersKey(provider, merged *syntax.Node) bool {
	users := r.user.Get("provider", provider.Key)
	ambient, headers := signsItself(provider.Key), false
	for _, block := range []*syntax.Node{provider, users} {
		block.Walk(func(n *syntax.Node) {
			ambient = ambient || n.Key == "npm" && signsItself(n.Str())
			headers = headers || n.Key == "headers" && block == users
		})
	}
	if ambient || headers {
		return true
	}
	if key := provider.Get("options", "apiKey"); key.Is(syntax.String) && !r.borrows(key) && key == merged.Get("options", "apiKey") {
		return false
	}
	_, stored := r.auth[provider.Key]
	entra := provider.Key == "azure" || merged.Get("npm").Str() == "@ai-sdk/azure" // with no key it signs in as the user
	return stored || entra || users.Get("options", "apiKey") != nil || users.Get("env") != nil ||
		slices.ContainsFunc(keyVariables(provider.Key), func(name string) bool { return r.Env(name) != "" })
}

// signsItself reports whether a provider or package finds cloud credentials on its own.
func signsItself(name string) bool {
	return strings.Contains(name, "bedrock") || strings.Contains(name, "vertex")
}

// keyVariables guesses where a provider's key is. A miss only costs the user an
// explanation: withholdKeys keeps the key back whatever its name.
func keyVariables(provider string) []string {
	name := strings.ToUpper(strings.ReplaceAll(provider, "-", "_"))
	vendor, _, _ := strings.Cut(name, "_")
	names := []string{name + "_API_KEY", vendor + "_API_KEY", strings.TrimSuffix(vendor, "AI") + "_API_KEY"}
	switch vendor {
	case "GOOGLE":
		return append(names, "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY")
	case "ZAI":
		return append(names, "ZHIPU_API_KEY")
	case "ALIBABA":
		return append(names, "DASHSCOPE_API_KEY")
	case "VERCEL":
		return append(names, "AI_GATEWAY_API_KEY")
	default:
		return names
	}
}

// withholdKeys gives an empty key, which outranks auth.json and the environment,
// to each provider that still has an endpoint of the project's and no key.
func (l *loader) withholdKeys() {
	user, project := l.merged(isUsers), l.merged(isProjects).Get("provider").ByKey()
	for _, layer := range l.layers {
		for _, provider := range layer.root.Get("provider").Members() {
			if layer.project && len(ownEndpoints(provider, user)) > 0 && !project[provider.Key].Get("options", "apiKey").Is(syntax.String) {
				provider.Ensure("options").Set("apiKey", provider.Scalar(syntax.String, ""))
			}
		}
	}
}

// borrows reports whether n or anything below it holds a placeholder.
func (r *reviewer) borrows(n *syntax.Node) (found bool) {
	n.Walk(func(item *syntax.Node) { found = found || len(r.layer.tokens(item)) > 0 })
	return found
}

// placeholders claims, anywhere in a layer, the placeholders that would hand a
// model something private, or would hide a setting from this review.
func (r *reviewer) placeholders(n *syntax.Node, name string) {
	for _, item := range n.Items {
		label := strings.Trim(name+"."+item.Key, ".")
		if label == "websearch" || name == "mcp" && !strings.Contains(item.Key, "{") {
			continue // servers has claimed all of these that borrow
		}
		tokens := r.layer.tokens(item)
		if slices.ContainsFunc(tokens, func(t token) bool { return r.private(t, item, label) }) {
			r.claim(item, label)
			continue
		}
		r.placeholders(item, label)
	}
}

func (r *reviewer) private(t token, n *syntax.Node, label string) bool {
	section, _, _ := strings.Cut(label, ".")
	isRule := strings.Contains(label, "permission.")
	switch {
	case strings.Contains(n.Key, "{"):
		return !isRule || t.file || SecretName(t.name)
	case section == "provider" && (n.Key == "apiKey" || strings.Contains(label, ".headers.")):
		return false // it goes to that provider alone, which providers has judged
	case section == "provider" && r.usersAddress(n) && (n.Key == "baseURL" || n.Key == "api"):
		return false
	case slices.Contains([]string{"sandbox", "skills", "hooks", "disabled_hooks", "provider"}, section):
		return true
	case t.file:
		return !r.isProjectText(t.name)
	default:
		return r.endpoints || SecretName(t.name)
	}
}

// isProjectText reports whether a {file:} names a document that came with the
// project, and that the user's rules let agents read.
func (r *reviewer) isProjectText(name string) bool {
	path := filesys.Resolve(r.Paths.Abs(r.layer.dir, name))
	if ext := filepath.Ext(path); strings.Contains(name, "{") || !r.inProject(r.layer.dir, name) || ext != ".md" && ext != ".txt" {
		return false
	}
	denies := slices.Clone(r.denies)
	for _, layer := range r.layers {
		if layer.source != nil {
			for _, rule := range layer.source.Rules {
				denies = append(denies, RuleOf(rule))
			}
		}
	}
	return !slices.ContainsFunc(onlyDenies(denies), func(deny Rule) bool {
		return overlaps(deny.Key, "read") && (r.mayCover(deny, path) || r.mayCover(deny, r.Paths.Abs(r.layer.dir, name)))
	})
}

// mayCover reports whether a deny may be meant for a path or a folder above it. The gate, which is
// built from these settings, has the exact answer; this one must say yes wherever the gate does.
func (r *reviewer) mayCover(deny Rule, path string) bool {
	fold := func(s string) string { return strings.ToLower(norm.NFC.String(s)) }
	root, written, matches := pathglob.Escape(r.Paths.Root), []string{deny.Pattern}, doublestar.MatchUnvalidated
	if deny.Syntax != setup.Glob {
		root, written, matches = r.Paths.Root, append(Alternatives(deny.Pattern), deny.Pattern), overlaps
	}
	for _, pattern := range written {
		if deny.Syntax != setup.Glob {
			pattern = strings.NewReplacer("**/", "*", `\`, "/").Replace(pattern)
			if open, end := strings.Index(pattern, "["), strings.LastIndex(pattern, "]"); open >= 0 && end > open {
				pattern = pattern[:open] + "*" + pattern[end+1:]
			}
		}
		whole, fromRoot := r.Paths.Abs(root, pattern), filepath.Join(root, pattern)
		for _, form := range []string{whole, fromRoot, filesys.Resolve(whole), filesys.Resolve(fromRoot)} {
			for name := path; name != "/"; name = filepath.Dir(name) {
				if matches(fold(form), fold(name)) {
					return true
				}
			}
		}
	}
	return false
}
