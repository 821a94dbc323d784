package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	listName      = "list_mcp_resources"
	templatesName = "list_mcp_resource_templates"
	readName      = "read_mcp_resource"
)

type listArgs struct {
	Server string `json:"server,omitempty"`
}

type readArgs struct {
	Server string `json:"server"`
	URI    string `json:"uri"`
}

// shelves are the servers whose resources an agent may use.
type shelves []offer

// resourceTools returns the three tools for resources, if any server has some.
// A rule that denies all of a server's tools closes its resources too.
func resourceTools(offers []offer, scope *tool.Scope) []*tool.Tool {
	s := shelves(slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return !o.catalog.Resources || !scope.Workspace.Rights().Offers(readName, key(o.Name, "resources"))
	}))
	if len(s) == 0 {
		return nil
	}
	return []*tool.Tool{
		s.listTool(listName, "List the resources of the MCP servers "+s.names()+".", listResources),
		s.listTool(templatesName, "List the URI templates of MCP servers' resources.", listTemplates),
		tool.New(tool.Spec[readArgs]{
			Name: readName, Key: policy.Read, Doc: "Read an MCP server's resource.", Effect: chat.Reads, Run: s.read,
			Needs: func(a readArgs) []policy.Request {
				return []policy.Request{{Key: policy.Read, Target: "mcp:" + a.Server + ":" + a.URI}}
			},
		}),
	}
}

func (s shelves) names() string {
	return strings.Join(lists.Map(s, func(o offer) string { return o.Name }), ", ")
}

// named returns the server with this name, or all for no name.
func (s shelves) named(name string) (shelves, error) {
	found := slices.DeleteFunc(slices.Clone(s), func(o offer) bool { return name != "" && o.Name != name })
	if len(found) == 0 {
		return nil, fmt.Errorf("no MCP server named %q has resources; use one of: %s", name, s.names())
	}
	return found, nil
}

func (s shelves) listTool(name, doc string, list func(context.Context, offer) ([]string, error)) *tool.Tool {
	return tool.New(tool.Spec[listArgs]{
		Name: name, Key: policy.Read, Doc: doc, Effect: chat.Reads, Needs: tool.ThroughWorkspace[listArgs],
		Run: func(ctx context.Context, call *tool.Call, a listArgs) (tool.Result, error) {
			servers, err := s.named(a.Server)
			var lines []string
			for _, o := range servers {
				rows, err := list(ctx, o)
				if err != nil {
					rows = []string{failure(call.Workspace, err, o.Confined).Error()}
				}
				lines = append(append(lines, "Server "+o.Name+":"), cmp.Or(strings.Join(rows, "\n"), "(none)"))
			}
			return tool.Result{Title: a.Server, Text: strings.Join(lines, "\n")}, err
		},
	})
}

func listResources(ctx context.Context, o offer) (rows []string, err error) {
	resources, err := o.Resources(ctx)
	for _, r := range resources {
		rows = append(rows, r.URI+"  "+text.Line(cmp.Or(r.Description, r.Name), 200))
	}
	return rows, err
}

func listTemplates(ctx context.Context, o offer) (rows []string, err error) {
	templates, err := o.Templates(ctx)
	for _, t := range templates {
		rows = append(rows, t.URITemplate+"  "+text.Line(cmp.Or(t.Description, t.Name), 200))
	}
	return rows, err
}

func (s shelves) read(ctx context.Context, call *tool.Call, a readArgs) (tool.Result, error) {
	servers, err := s.named(a.Server)
	if err != nil {
		return tool.Result{}, err
	}
	o := servers[0]
	if path, ok := localPath("", a.URI); ok && o.Local() {
		if err := checkRead(ctx, call, path); err != nil {
			return tool.Result{}, err
		}
	}
	answer, err := o.Read(ctx, a.URI)
	if err != nil {
		return tool.Result{}, failure(call.Workspace, err, o.Confined)
	}
	page := page{scope: &call.Scope}
	for _, content := range answer.Contents {
		page.addResource(content)
	}
	return page.result(a.URI, o.Confined)
}
