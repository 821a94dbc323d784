package codex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// variable returns a placeholder for the variable that n names.
func variable(prefix string, n *syntax.Node) *syntax.Node {
	return n.Scalar(syntax.String, prefix+"{env:"+n.Str()+"}")
}

// header reads the keys that servers and providers spell alike, and reports whether n is one.
func (r *reader) header(into, n *syntax.Node) bool {
	for _, h := range n.Members() {
		switch {
		case n.Key == "http_headers":
			into.Ensure("headers").Set(h.Key, h.Clone())
		case n.Key == "env_http_headers" && r.at.Env(h.Str()) != "": // Codex leaves out one that is unset
			into.Ensure("headers").Set(h.Key, variable("", h))
		}
	}
	return n.Key == "http_headers" || n.Key == "env_http_headers"
}

// servers rewrites Codex's MCP servers in reeve's form, and their lists of tools as rules.
func (r *reader) servers(f file, s *setup.Source, section *syntax.Node) {
	for _, server := range section.Members() {
		name, out := "mcp_servers."+server.Key, server.Scalar(syntax.Object, "")
		if !server.Is(syntax.Object) {
			r.Ignore(server.Pos, name, "it is not a server")
			continue
		}
		r.misplaced(server)
		r.Use(server.Pos, name, "an MCP server")
		for _, n := range server.Members() {
			if !r.header(out, n) && !r.serverKey(f, server, out, n) && !r.toolRules(s, server, n) {
				r.Check(setup.Slip(n, "disabled_tools", "enabled_tools", "enabled"))
				r.Ignore(n.Pos, name+"."+n.Key, "reeve's servers have no such setting")
			}
		}
		s.Settings.Ensure("mcp").Set(server.Key, out)
	}
}

func (r *reader) serverKey(f file, server, out, n *syntax.Node) bool {
	switch n.Key {
	case "command":
		argv := setup.List(n, n.Text)
		for _, arg := range server.Get("args").Elements() {
			argv.Items = append(argv.Items, arg.Scalar(syntax.String, arg.Text))
		}
		out.Set("type", n.Scalar(syntax.String, "local"))
		out.Set("command", argv)
	case "url":
		out.Set("type", n.Scalar(syntax.String, "remote"))
		out.Set("url", n.Clone())
	case "env":
		for _, v := range n.Members() {
			out.Ensure("environment").Set(v.Key, v.Scalar(syntax.String, v.Text))
		}
	case "cwd":
		base := r.at.Dir
		if f.project {
			base = strings.TrimSuffix(f.dir, "/.codex")
		}
		out.Set("cwd", n.Scalar(syntax.String, r.at.Abs(base, n.Text)))
	case "enabled":
		out.Set("enabled", n.Clone())
	case "bearer_token_env_var":
		out.Ensure("headers").Set("Authorization", variable("Bearer ", n))
	case "scopes":
		out.Ensure("oauth").Set("scope", n.Scalar(syntax.String, strings.Join(setup.Texts(n.Elements()), " ")))
	case "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec": // reeve has one limit for both, so the longer counts
		ms, _ := strconv.ParseFloat(n.Text, 64) // what is no number sets no limit
		if strings.HasSuffix(n.Key, "_sec") {
			ms *= 1000
		}
		const usual = 30_000
		if before, _ := strconv.ParseFloat(cmp.Or(out.Get("timeout"), &syntax.Node{}).Text, 64); ms > max(before, usual) {
			out.Set("timeout", n.Scalar(syntax.Number, strconv.Itoa(int(min(ms, 1<<30)))))
		}
	case "args", "env_vars": // a server has all of reeve's variables
	default:
		return false
	}
	return true
}

// toolRules reads the keys that restrict a server's tools, and reports whether n is one.
func (r *reader) toolRules(s *setup.Source, server, n *syntax.Node) bool {
	add := func(at *syntax.Node, tool, action string, except []string) {
		for i, name := range except {
			except[i] = setup.ToolKey(server.Key, name)
		}
		s.Rules = append(s.Rules, setup.Rule{
			Pos: at.Pos, Key: setup.ToolKey(server.Key, tool), Pattern: "*", Action: action, Except: strings.Join(except, " "),
			Written: "mcp_servers." + server.Key + "." + n.Key,
		})
	}
	// Of the approval modes, "writes" asks for tools that change something, which rules cannot tell from the rest.
	asks := func(mode *syntax.Node) bool { return mode.Str() == "prompt" || mode.Str() == "writes" }
	switch n.Key {
	case "disabled_tools":
		for _, tool := range r.Strings(n) {
			add(tool, tool.Text, setup.Deny, nil)
		}
	case "enabled_tools":
		add(n, "*", setup.Deny, setup.Texts(r.Strings(n)))
	case "default_tools_approval_mode":
		var approved []string
		for _, tool := range server.Get("tools").Members() {
			if mode := tool.Get("approval_mode"); mode != nil && !asks(mode) {
				approved = append(approved, tool.Key)
			}
		}
		if asks(n) {
			add(n, "*", setup.Ask, approved)
		}
	case "tools":
		for _, tool := range n.Members() {
			if tool.Get("enabled").False() {
				add(tool, tool.Key, setup.Deny, nil)
			} else if asks(tool.Get("approval_mode")) {
				add(tool, tool.Key, setup.Ask, nil)
			}
		}
	default:
		return false
	}
	r.Use(n.Pos, "mcp_servers."+server.Key+"."+n.Key, "rules for the server's tools")
	return true
}

// providers rewrites Codex's model providers in reeve's form.
func (r *reader) providers(s *setup.Source, section *syntax.Node) {
	for _, provider := range section.Members() {
		name := "model_providers." + provider.Key
		r.misplaced(provider)
		if why := unusable(provider); why != "" {
			r.Ignore(provider.Pos, name, why)
			continue
		}
		r.Use(provider.Pos, name, "a provider")
		out := provider.Scalar(syntax.Object, "")
		options, npm := out.Ensure("options"), "@ai-sdk/openai"
		options.Set("apiKey", provider.Scalar(syntax.String, "")) // it gets no key but the one that it names
		for _, n := range provider.Members() {
			switch n.Key {
			case "name":
				out.Set("name", n.Clone())
			case "base_url":
				options.Set("baseURL", n.Clone())
			case "env_key":
				options.Take("apiKey")
				out.Set("env", setup.List(n, n.Str()))
			case "experimental_bearer_token":
				options.Set("apiKey", n.Clone())
			case "wire_api":
				if n.Str() == "chat" {
					npm = "@ai-sdk/openai-compatible"
				}
			case "query_params":
				if version := n.Get("api-version"); version != nil {
					options.Set("apiVersion", version.Clone())
					options.Set("useCompletionUrls", n.Scalar(syntax.Bool, strconv.FormatBool(provider.Get("wire_api").Str() == "chat")))
				}
			case "request_max_retries":
				options.Set("maxRetries", n.Clone())
			case "stream_idle_timeout_ms":
				options.Set("chunkTimeout", n.Clone())
			default:
				if !r.header(options, n) {
					r.Ignore(n.Pos, name+"."+n.Key, "reeve's providers have no such setting")
				}
			}
		}
		if options.Get("apiVersion") != nil {
			npm = "@ai-sdk/azure"
		}
		out.Set("npm", provider.Scalar(syntax.String, npm))
		if r.all.Get("model_provider").Str() == provider.Key && r.all.Get("model").Str() != "" {
			model := out.Ensure("models").Ensure(r.all.Get("model").Str())
			if window := r.all.Get("model_context_window"); window.Is(syntax.Number) {
				model.Ensure("limit").Set("context", provider.Scalar(syntax.Number, window.Text))
			}
		}
		s.Settings.Ensure("provider").Set(provider.Key, out)
	}
}

// unusable says why reeve could not call a provider.
func unusable(provider *syntax.Node) string {
	hasKey := provider.Get("env_key") != nil || provider.Get("experimental_bearer_token") != nil
	switch {
	case provider.Get("base_url").Str() == "":
		return "it has no base_url"
	case slices.ContainsFunc(provider.Get("query_params").Members(), func(n *syntax.Node) bool { return n.Key != "api-version" }):
		return "of its query_params, reeve can send only Azure's api-version"
	case !hasKey && provider.Get("requires_openai_auth").True():
		return "it uses Codex's stored sign-in, which is never read; give it an env_key"
	case !hasKey && provider.Get("auth") != nil:
		return "it gets its token from a command; give it an env_key"
	}
	return ""
}

// model makes Codex's model the default, but only the user's choice, and only if its key is at hand.
func (r *reader) model(f file, s *setup.Source, n *syntax.Node) {
	id := cmp.Or(f.root.Get("model_provider").Str(), "openai")
	provider, model := f.root.Get("model_providers", id), f.root.Get("model").Str()
	key := provider.Get("env_key").Str()
	if provider == nil {
		key = "OPENAI_API_KEY"
	}
	switch {
	case f.project:
		r.Ignore(n.Pos, n.Key, "a project's Codex settings do not choose reeve's model")
	case model == "" || provider == nil && (id != "openai" || f.root.Get("openai_base_url") != nil) || provider != nil && unusable(provider) != "":
		r.Ignore(n.Pos, n.Key, "this file names no model and provider that reeve can call")
	case key != "" && r.at.Env(key) == "":
		r.Ignore(n.Pos, n.Key, key+" is not set, and Codex's stored sign-in is never read")
	case slices.Contains([]string{"model", "model_provider"}, n.Key) || provider != nil:
		s.Settings.Set("model", n.Scalar(syntax.String, id+"/"+model))
		r.Use(n.Pos, n.Key, "%s/%s is the model unless reeve's settings name another", id, model)
	default:
		r.Ignore(n.Pos, n.Key, "reeve knows this model's window")
	}
}
