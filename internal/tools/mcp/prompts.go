package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

// Prompt is a server's prompt, which the user runs as the command server:prompt.
type Prompt struct {
	api.CommandInfo
	server *server
	listed *sdk.Prompt
}

func (s *server) prompts(listed []*sdk.Prompt) (prompts []*Prompt) {
	for _, p := range listed {
		clean := *p
		clean.Arguments = slices.DeleteFunc(slices.Clone(p.Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
		var hints []string
		for _, a := range clean.Arguments {
			if a.Required {
				hints = append(hints, a.Name)
			} else {
				hints = append(hints, "["+a.Name+"]")
			}
		}
		prompts = append(prompts, &Prompt{server: s, listed: &clean, CommandInfo: api.CommandInfo{
			Name: text.Plain(s.Name) + ":" + text.Plain(p.Name), Description: p.Description, Hint: strings.Join(hints, " "), Source: "mcp",
		}})
	}
	return prompts
}

// Prompts starts the servers and returns their prompts.
func (s *Servers) Prompts(ctx context.Context) (prompts []*Prompt) {
	for _, o := range s.start(ctx) {
		prompts = append(prompts, o.prompts(o.catalog.Prompts)...)
	}
	return prompts
}

// Prompt returns the prompt that a command names, or nil. It starts only that server.
func (s *Servers) Prompt(ctx context.Context, command string) (*Prompt, error) {
	for _, server := range s.on {
		if !strings.HasPrefix(command, text.Plain(server.Name)+":") {
			continue
		}
		catalog, err := server.Catalog(ctx)
		if err != nil {
			return nil, fmt.Errorf("MCP server %s is unavailable: %w", server.Name, err)
		}
		for _, p := range server.prompts(catalog.Prompts) {
			if p.Name == command {
				return p, nil
			}
		}
	}
	return nil, nil
}

// Render has the server fill the prompt in. The words are its arguments in
// order, and the last argument takes all that are left. The text is only text:
// unlike a command's template, nothing in it is run or attached.
func (p *Prompt) Render(ctx context.Context, scope *tool.Scope, words []string) (tool.Result, error) {
	args := map[string]string{}
	for i, a := range p.listed.Arguments {
		switch {
		case i >= len(words) && a.Required:
			return tool.Result{}, fmt.Errorf("the argument %s is missing; write /%s %s", a.Name, p.Name, p.Hint)
		case i >= len(words):
		case i == len(p.listed.Arguments)-1:
			args[a.Name] = strings.Join(words[i:], " ")
		default:
			args[a.Name] = words[i]
		}
	}
	answer, err := p.server.Prompt(ctx, p.listed.Name, args)
	if err != nil {
		return tool.Result{}, failure(scope.Workspace, err, p.server.Confined)
	}
	page := page{scope: scope}
	for _, message := range answer.Messages {
		if message != nil {
			page.add(message.Content)
		}
	}
	if len(p.listed.Arguments) == 0 && len(words) > 0 {
		page.texts = append(page.texts, strings.Join(words, " "))
	}
	return page.result(p.Name, p.server.Confined)
}
