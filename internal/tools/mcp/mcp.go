// Package mcp gives agents the tools, resources and prompts of MCP servers.
//
// Servers start together when a prompt first needs its tools, and the prompt
// waits for each up to its timeout, so the tools on offer never depend on a
// race. A server that fails costs only its own tools. Every call passes the gate
// under the tool's id, and so do the files that it names to a local server.
package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/mcp/client"
	"github.com/reeve/reeve/internal/workspace"
)

const maxInstructions = 2000 // bytes of one server's advice to the model

// Options say how to run a project's servers.
type Options struct {
	// Workspace starts local servers, and has the settings.
	Workspace *workspace.Workspace
	// Policy returns the security file's policy for a server.
	Policy func(server string) string
	// Reserved reports whether a name is that of one of reeve's own tools.
	Reserved func(name string) bool
	// Warn tells the user of a server that cannot be used.
	Warn func(string)
}

// Servers are a project's MCP servers. They are safe for concurrent use.
type Servers struct {
	Options
	names []string  // of all, in order
	on    []*server // those that may start, in order
}

type server struct {
	*client.Server

	mu    sync.Mutex
	from  *client.Catalog // what tools was made from
	tools []*tool.Tool
}

// offer is what a server that is up has for a run.
type offer struct {
	*server
	catalog *client.Catalog
}

// New returns the servers in the settings, and starts none.
func New(o Options) *Servers {
	cfg := o.Workspace.Config()
	s := &Servers{Options: o, names: slices.Sorted(maps.Keys(cfg.MCP))}
	for _, name := range s.names {
		if settings, policy := cfg.MCP[name], o.Policy(name); settings.On() && policy != protect.Blocked {
			s.on = append(s.on, &server{Server: client.New(client.Options{
				Name: name, Settings: settings, Config: cfg, Workspace: o.Workspace, Confined: policy == protect.Enforced, Warn: o.Warn,
			})})
		}
	}
	return s
}

// Close ends every server.
func (s *Servers) Close() error {
	var closing sync.WaitGroup
	for _, server := range s.on {
		closing.Go(server.Close)
	}
	closing.Wait()
	return nil
}

// start brings up every server that will come up.
func (s *Servers) start(ctx context.Context) []offer {
	offers := make([]offer, len(s.on))
	var starting sync.WaitGroup
	for i, server := range s.on {
		starting.Go(func() {
			catalog, _ := server.Catalog(ctx) // the user has been warned
			offers[i] = offer{server, catalog}
		})
	}
	starting.Wait()
	return slices.DeleteFunc(offers, func(o offer) bool { return o.catalog == nil || s.Policy(o.Name) == protect.Blocked })
}

func (s *Servers) find(name string) *server {
	if i := slices.IndexFunc(s.on, func(server *server) bool { return server.Name == name }); i >= 0 {
		return s.on[i]
	}
	return nil
}

// Tools is a [tool.Source].
func (s *Servers) Tools(ctx context.Context, scope *tool.Scope) []*tool.Tool {
	offers := s.start(ctx)
	groups := lists.Map(offers, func(o offer) group { return group{o.Name, s.allowedTools(o, scope)} })
	tools := append(fit(groups, scope), resourceTools(offers, scope)...)
	// A denied tool is still known, so that a call of it hears which rule refused it.
	for _, o := range offers {
		tools = append(tools, slices.DeleteFunc(slices.Clone(s.toolsOf(o)), func(t *tool.Tool) bool { return allows(scope, t) })...)
	}
	return tools
}

func allows(scope *tool.Scope, t *tool.Tool) bool {
	return scope.Workspace.Rights().Offers(t.Name, t.Key)
}

func (s *Servers) allowedTools(o offer, scope *tool.Scope) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(s.toolsOf(o)), func(t *tool.Tool) bool { return !allows(scope, t) })
}

// Instructions returns the advice of the servers whose tools the agent has, for its system prompt.
func (s *Servers) Instructions(ctx context.Context, scope *tool.Scope) (sections []chat.Section, _ error) {
	for _, o := range s.start(ctx) {
		if advice := strings.TrimSpace(o.catalog.Instructions); advice != "" && len(s.allowedTools(o, scope)) > 0 {
			sections = append(sections, chat.Section{
				Name: "MCP server " + o.Name,
				Text: fmt.Sprintf("The MCP server %s says this of its tools:\n%s", o.Name, text.Head(advice, maxInstructions)),
			})
		}
	}
	return sections, nil
}

// Status describes every server in the settings. With start, it first starts those that are idle.
func (s *Servers) Status(ctx context.Context, start bool) []api.MCPStatus {
	if start {
		s.start(ctx)
	}
	all := make([]api.MCPStatus, len(s.names))
	for i, name := range s.names {
		status := api.MCPStatus{Name: name, Type: s.Workspace.Config().MCP[name].Type, Status: api.MCPDisabled}
		if s.Policy(name) == protect.Blocked {
			status.Error = "blocked by " + protect.FileName
		} else if server := s.find(name); server != nil {
			state, catalog, err := server.Status()
			if start && state == api.MCPNeedsAuth {
				if refused := server.CheckRegistration(ctx); refused != nil {
					state, err = api.MCPNeedsRegistration, refused
				}
			}
			status.Status, status.Tools, status.Prompts = state, len(catalog.Tools), len(catalog.Prompts)
			if err != nil {
				status.Error = s.Workspace.Rights().Mask(err.Error())
			}
		}
		all[i] = status
	}
	return all
}

// Reconnect starts a server afresh and waits for it.
func (s *Servers) Reconnect(ctx context.Context, name string) error {
	server := s.find(name)
	if server == nil {
		return switchedOff(name)
	}
	server.Reset()
	if _, err := server.Catalog(ctx); err != nil {
		return err
	}
	_, _, err := server.Status()
	return err
}

// ToolsOf starts one server, and returns all its tools.
func (s *Servers) ToolsOf(ctx context.Context, name string) ([]*tool.Tool, error) {
	server := s.find(name)
	if server == nil {
		return nil, switchedOff(name)
	}
	catalog, err := server.Catalog(ctx)
	if err != nil {
		return nil, fmt.Errorf("MCP server %s is unavailable: %s", name, s.Workspace.Rights().Mask(err.Error()))
	}
	return s.toolsOf(offer{server, catalog}), nil
}

func switchedOff(name string) error {
	return fmt.Errorf("no MCP server named %q is switched on; `reeve mcp list` says why", name)
}
