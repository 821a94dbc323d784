package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/bind"
)

// Command is a slash command: a template for a prompt.
type Command struct {
	api.CommandInfo

	// Hooks run while the command does.
	Hooks config.ClaudeHooks `json:"-"`
	// Reviews says that this is the built-in review, which reeve carries out itself. A user's own template replaces it.
	Reviews bool `json:"-"`

	dialect dialect
	named   []string // the names of its words
}

// InChild reports whether the command runs in a child session. The agent is the
// one that the command names, or nil.
func (c *Command) InChild(a *Agent) bool {
	return isSet(c.Subtask) || c.Subtask == nil && a != nil && a.Mode == Subagent
}

// Command returns a command by name, with or without its slash, or an
// [*UnavailableError]. Claude Code's dir:name finds dir/name.
func (r *Roster) Command(name string) (*Command, error) {
	commands := r.commands()
	name = commandName(commands, name)
	c, err := commands.get(name)
	if err != nil && commands.missing[name] == nil { // Claude Code calls a skill by its folder
		for _, skill := range r.Skills() {
			if named := commands.items[skill.Name]; named != nil && named.Source == "skill" && filepath.Base(skill.Dir()) == name {
				return named, nil
			}
		}
	}
	return c, err
}

// commandName drops a name's slash, and turns Claude Code's dir:name into dir/name if only that exists.
func commandName(s *shelf[*Command], name string) string {
	name = strings.TrimPrefix(name, "/")
	if nested := strings.ReplaceAll(name, ":", "/"); s.items[name] == nil && (s.items[nested] != nil || s.missing[nested] != nil) {
		return nested
	}
	return name
}

// Commands returns every command, sorted by name. Skills whose names are free are among them.
func (r *Roster) Commands() []*Command { return r.commands().all() }

func (r *Roster) loadCommands() *shelf[*Command] {
	s := newShelf[*Command]("command")
	defs := map[string]config.Command{}
	for name, text := range builtins("commands") {
		defs[name] = config.Command{Description: field(text, "description"), Template: body(text)}
	}
	review := defs["review"].Template
	for name, def := range r.readCommands(s) {
		if def.Template == "" {
			def = bind.Overlay(defs[name], def)
		}
		defs[name] = def
	}
	for name, def := range defs {
		switch {
		case s.missing[name] != nil:
		case def.Template == "":
			s.missing[name] = errors.New("it has no template")
			r.warn(fmt.Sprintf("command %s in %s is disabled: it has no template", name, def.Pos.File))
		default:
			s.items[name] = r.newCommand(name, "command", def)
			s.items[name].Reviews = def.Template == review
		}
	}
	for _, skill := range r.Skills() {
		invocable := skill.front.UserInvocable == nil || *skill.front.UserInvocable
		if invocable && s.items[skill.Name] == nil && s.missing[skill.Name] == nil {
			s.items[skill.Name] = r.skillCommand(skill)
		}
	}
	for _, name := range r.cfg.DisabledCommands {
		s.disable(commandName(s, name))
	}
	return s
}

// readCommands merges what the user wrote, weakest first.
func (r *Roster) readCommands(s *shelf[*Command]) map[string]config.Command {
	defs := map[string]config.Command{}
	read := func(f file) (name string, def config.Command) {
		template, _, err := r.parse(f, "command", &def, &def.Hooks)
		if err != nil {
			s.missing[f.called("")] = err
			return f.name, config.Command{}
		}
		def.Template, def.Pos.File = cmp.Or(template, def.Template), f.path
		if name = cmp.Or(def.Name, f.name); def.Template != "" {
			delete(s.missing, name) // it replaces a broken one
		}
		return name, def
	}
	for _, folder := range r.codex() {
		for _, f := range markdown(folder, "prompts") {
			f.name = "prompts:" + f.name
			_, defs[f.name] = read(f)
		}
	}
	for _, f := range r.claudeFiles(r.cfg.ClaudeCode.Commands, "commands", func(p *setup.Plugin) []string { return p.Commands }) {
		_, defs[f.called("")] = read(f)
	}
	lay := func(name string, def config.Command) {
		if def.Template != "" && r.dialectOf(defs[name]) != openCode { // its model and agent go with it
			delete(defs, name)
		}
		defs[name] = bind.Overlay(defs[name], def)
	}
	for name, def := range r.cfg.Command {
		lay(name, def)
	}
	for _, folder := range r.cfg.Folders {
		for _, f := range markdown(folder, "command", "commands") {
			name, def := read(f)
			lay(name, def)
			lay(name, r.cfg.CommandAbove(folder, name))
		}
	}
	return defs
}

func (r *Roster) newCommand(name, source string, def config.Command) *Command {
	if fork := def.Context == "fork"; fork && def.Subtask == nil {
		def.Subtask = &fork
	}
	return &Command{
		CommandInfo: api.CommandInfo{
			Name: name, Description: def.Description, Hint: string(def.ArgumentHint), Source: source,
			Template: def.Template, Agent: def.Agent, Model: modelRef(def.Model, def.Variant), Subtask: def.Subtask,
		},
		Hooks: def.Hooks, dialect: r.dialectOf(def), named: def.Arguments,
	}
}

// dialectOf tells by its folder which program a command was written for.
func (r *Roster) dialectOf(def config.Command) dialect {
	path, others := def.Pos.File, &r.cfg.Others
	inPlugin := func(p setup.Plugin) bool { return strings.HasPrefix(path, p.Root+"/") }
	switch {
	case strings.Contains(path, "/.codex/prompts/") || strings.HasPrefix(path, others.Codex.Home+"/prompts/"):
		return codexPrompt
	case strings.Contains(path, "/.claude/") || strings.HasPrefix(path, others.Claude.Home+"/") || slices.ContainsFunc(others.Claude.Plugins, inPlugin):
		return claudeCode
	}
	return openCode
}

func (r *Roster) skillCommand(s *Skill) *Command {
	template := s.Content
	if !s.Builtin() {
		template += "\n\nPaths in this skill are relative to " + s.Dir()
	}
	return r.newCommand(s.Name, "skill", config.Command{
		Description: s.Description, ArgumentHint: s.front.ArgumentHint,
		Template: template, Arguments: s.front.Arguments, Hooks: s.front.Hooks,
		Agent: s.front.Agent, Model: s.front.Model, Context: s.front.Context, Pos: config.Pos{File: s.Location},
	})
}
