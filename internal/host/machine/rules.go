package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/web"
)

// Rules is a project's gate, with nothing running behind it.
type Rules struct{ *gate.Gate }

// Rules opens the project's gate.
func (s *Setup) Rules() (Rules, error) {
	g, err := gate.Open(gate.Options{Config: s.Config})
	return Rules{g}, err
}

// plainTools are the built-in tools with no underscore in their names. Those of MCP servers all have one.
const plainTools = "bash read write edit glob grep task skill todowrite question webfetch websearch codesearch lsp recall " +
	"criteria verify dispatch strategy learn verdict"

// Explain judges a call by the agent with a name or, given "", by the default one.
func (g Rules) Explain(name, tool, target string) (d policy.Decision, warnings []string, err error) {
	roster := agent.Load(g.Config)
	who, err := roster.Default()
	if name != "" {
		who, err = roster.Agent(name)
	}
	if err != nil {
		return d, nil, &config.Error{Problem: err.Error(), Remedy: "see reeve agent list"}
	}
	warnings = slices.Concat(g.Warnings(), policy.Shadowed(who.Rules.Own))
	req := policy.Request{Key: tool, Tool: tool, Target: target}
	if !strings.Contains(req.Key, "_") && !text.Among(req.Key, plainTools) {
		warnings = append(warnings, fmt.Sprintf("no built-in tool is called %q", req.Key))
	}
	if req.Key == "write" || req.Key == "apply_patch" {
		req.Key = policy.Edit
	}
	if req.Key != policy.Bash && strings.HasPrefix(req.Target, "~/") {
		req.Target = g.Config.Paths.Home + req.Target[1:]
	}
	rights := g.For("", who.Rules)
	d = rights.Judge(req)
	if req.Key == "webfetch" {
		d = web.Judge(rights, req.Target)
	}
	return d, warnings, g.Security.Err()
}
