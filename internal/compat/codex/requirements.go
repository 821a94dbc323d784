package codex

import (
	"slices"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// requirements reads what an administrator requires. Every key there restricts
// something, so one that is neither applied nor known to be beside the point stops the run.
func (r *reader) requirements() {
	s := r.Add(r.required.File, false)
	for _, n := range r.required.Members() {
		if why := inertRequirements().For(n.Key, ""); why != "" {
			r.Ignore(n.Pos, n.Key, why)
			continue
		}
		r.require(s, n)
		r.Use(n.Pos, n.Key, "required by the administrator")
	}
}

func inertRequirements() setup.Reasons {
	return setup.Reasons{
		{"reeve never uses Codex's sign-in", "allowed_login_methods allowed_chatgpt_workspaces cli_auth_credentials_store chatgpt_base_url"},
		{"only you answer reeve's asks", "allowed_approvals_reviewers auto_review guardian_*"},
		{"Codex's apps and plugins are not loaded", "apps plugins marketplaces"},
		{"it binds a part of Codex that reeve does not have", "allow_browser_and_computer_use allow_appshots allow_remote_control allow_login_shell " +
			"computer_use browser_use in_app_browser windows check_for_update_on_startup"},
		{"it is for Codex's own records", "feedback otel log_dir sqlite_home unsafe_enforce_sqlite_journal_mode"},
		{"reeve's own `model` setting chooses the model", "models model_catalog_json"},
	}
}

// unmet stops the run at a requirement that reeve cannot apply.
func (r *reader) unmet(n *syntax.Node) {
	r.Check(n.Errorf("ask the administrator to correct or remove it", "reeve cannot apply the requirement %q", n.Key))
}

// only stops the run at any member of a table but the named ones.
func (r *reader) only(table *syntax.Node, keys ...string) {
	if table != nil && !table.Is(syntax.Object) {
		r.unmet(table)
	}
	for _, n := range table.Members() {
		if !slices.Contains(keys, n.Key) {
			r.unmet(n)
		}
	}
}

// lacks reports whether a list has none of the values.
func (r *reader) lacks(list *syntax.Node, values ...string) bool {
	return !slices.ContainsFunc(setup.Texts(r.Strings(list)), func(allowed string) bool { return slices.Contains(values, allowed) })
}

func (r *reader) require(s *setup.Source, n *syntax.Node) {
	strict := &setup.Mode{Pos: n.Pos, Written: n.Key, Edit: setup.Ask, Run: setup.Ask}
	switch n.Key {
	case "rules":
		r.only(n, "prefix_rules")
		r.requiredRules(s, n.Get("prefix_rules"))
	case "mcp_servers":
		r.requiredServers(n)
	case "allowed_sandbox_modes":
		if r.lacks(n, "danger-full-access") {
			r.Confined = &n.Pos
		}
		if r.lacks(n, "danger-full-access", "workspace-write") {
			s.Mode = strict
		}
	case "allowed_approval_policies":
		if r.lacks(n, "never") {
			r.NoYes = &n.Pos
		}
		if r.lacks(n, "never", "on-request", "on-failure") {
			s.Mode = strict
		}
	case "allowed_web_search_modes":
		if r.lacks(n, "live") {
			s.Rules = append(s.Rules, setup.Rule{Pos: n.Pos, Key: "websearch", Pattern: "*", Action: setup.Deny, Written: n.Key})
		}
	case "permissions":
		r.only(n, "filesystem", "network")
		r.only(n.Get("filesystem"), "deny_read")
		r.requiredNetwork(s, n.Get("network"))
		for _, glob := range r.Strings(n.Get("filesystem", "deny_read")) {
			s.Rules = append(s.Rules, setup.Rule{
				Pos: glob.Pos, Key: "read", Pattern: r.at.Path(r.at.Root, glob.Text), Action: setup.Deny, Syntax: setup.Glob, Written: "deny_read " + glob.Text,
			})
		}
	case "network_proxy", "experimental_network":
		r.requiredNetwork(s, n)
	case "hooks":
		r.hooks(s, n)
	case "allow_managed_hooks_only": // hooks heeds it
	case "features", "feature_requirements":
		r.switches(s, n)
	case "additional_developer_instructions":
		s.Text = append(s.Text, setup.Value{Pos: n.Pos, Text: n.Str()})
	default:
		r.unmet(n)
	}
}

func (r *reader) requiredServers(table *syntax.Node) {
	only := setup.ServerList{Pos: table.Pos, Only: true}
	for _, server := range table.Members() {
		identity := server.Get("identity")
		only.Servers = append(only.Servers, setup.Server{Name: server.Key, Program: identity.Get("command").Str(), URL: identity.Get("url").Str()})
		if identity.Get("command").Str()+identity.Get("url").Str() == "" {
			r.Check(server.Errorf("give identity a command or a url, as text", "reeve cannot tell which server %q allows", server.Key))
		}
	}
	r.Servers = append(r.Servers, only)
}

// requiredNetwork applies the denied hosts. The allowed ones still ask, as any other does.
func (r *reader) requiredNetwork(s *setup.Source, table *syntax.Node) {
	known := []string{"enabled", "domains", "allowed_domains", "denied_domains", "http_port", "socks_port"}
	if table.Get("managed_allowed_domains_only").False() {
		known = append(known, "managed_allowed_domains_only")
	}
	r.only(table, known...)
	r.network(s, table, false)
}
