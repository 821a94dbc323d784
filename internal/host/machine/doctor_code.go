package machine

import (
	"maps"
	"slices"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/tools/astgrep"
	"github.com/reeve/reeve/internal/tools/lsp"
	"github.com/reeve/reeve/internal/workspace"
)

// checkCodeTools looks for the optional programs, and starts none.
func checkCodeTools(cfg *config.Config) (findings []Finding) {
	w := workspace.NewProject(workspace.Options{Config: cfg}).For(nil, nil)
	report := func(check, name, path, remedy string) {
		if path == "" {
			findings = append(findings, Finding{limited, check, name + " is not installed: " + remedy})
		} else {
			findings = append(findings, Finding{healthy, check, name + ": " + path})
		}
	}
	for _, server := range lsp.Survey(w) {
		report("lsp", server.ID, server.Program, server.Install)
	}
	for _, warning := range lsp.Unusable(cfg.LSP) {
		findings = append(findings, Finding{limited, "lsp", warning})
	}
	report("programs", astgrep.Program, w.Find(astgrep.Program), astgrep.Install)
	for _, name := range slices.Sorted(maps.Keys(cfg.MCP)) {
		if server := cfg.MCP[name]; server.On() && server.Type == "local" && server.Cwd == "" {
			report("mcp", name, w.Find(server.Command[0]), "check mcp."+name+".command")
		}
	}
	return findings
}
