package config

import (
	"slices"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// LSPs says whether language servers run, and adds to or overrides the built-in ones.
type LSPs struct {
	Enabled bool
	Servers map[string]LSP
}

// LSP is a language server.
type LSP struct {
	Disabled       bool              `json:"disabled" desc:"Switches it off."`
	Command        []string          `json:"command" desc:"The program and its arguments."`
	Extensions     []string          `json:"extensions" desc:"File endings that it serves, such as .go."`
	Env            map[string]string `json:"env" desc:"Variables for the program."`
	Initialization map[string]any    `json:"initialization" desc:"Its initialization options."`
}

// Formatters says whether formatters run, and adds to or overrides the built-in ones.
type Formatters struct {
	Enabled  bool
	Programs map[string]Formatter
}

// Formatter is a program that runs on a file after an edit.
type Formatter struct {
	Disabled    bool              `json:"disabled" desc:"Switches it off."`
	Command     []string          `json:"command" desc:"The program and its arguments; $FILE is the file."`
	Extensions  []string          `json:"extensions" desc:"File endings that it formats."`
	Environment map[string]string `json:"environment" desc:"Variables for the program."`
}

// Plugins lists the plugins that the settings name, without oh-my-opencode.
type Plugins []Plugin

// Plugin is a JavaScript plugin.
type Plugin struct {
	Spec    string // an npm name with an optional @version, or an absolute path
	Options map[string]any
}

// Hook holds a built-in hook's switch and options.
// See [Settings.HookEnabled] and [Settings.HookOptions].
type Hook struct{ node *syntax.Node }

// HookEnabled reports whether no setting switches the named hook off.
func (s *Settings) HookEnabled(name string) bool {
	return !slices.Contains(s.DisabledHooks, name) && !s.Hooks[name].node.Get("enabled").False()
}

// HookOptions lays the named hook's options over the struct that into points to.
func (s *Settings) HookOptions(name string, into any) (warnings []string, err error) {
	options := s.Hooks[name].node.Clone()
	if options == nil {
		return nil, nil
	}
	options.Take("enabled")
	return Raw{options}.Decode(into)
}

// Raw is a value whose shape belongs to another package.
type Raw struct{ node *syntax.Node }

// Decode fills what into points to, with errors that name the file and line.
func (r Raw) Decode(into any) (warnings []string, err error) {
	var d bind.Decoder
	err = d.Decode(r.node, into)
	return d.Warnings(), err
}
