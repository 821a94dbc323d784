package config

import (
	"path/filepath"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Interface holds the terminal's look and keys.
type Interface struct {
	Theme    string          `json:"theme" desc:"Colour theme."`
	Keybinds map[string]Keys `json:"keybinds" cosmetic:"true" desc:"Keys by action; none removes one."`
}

// LoadInterface reads the terminal's settings: from OpenCode's settings, then
// tui.json in the same places, then reeve.json.
func (c *Config) LoadInterface() (ui Interface, warnings []string, err error) {
	var theirs, ours []*syntax.Node
	for _, layer := range c.layers {
		if name := filepath.Base(layer.root.File); name == "reeve.json" || name == "reeve.jsonc" {
			ours = append(ours, layer.look)
		} else {
			theirs = append(theirs, layer.look)
		}
	}
	for _, path := range c.interfaceFiles() {
		root, err := readJSON(path)
		if err != nil {
			return ui, nil, err
		}
		theirs = append(theirs, root)
	}
	d := bind.Decoder{IgnoreUnknown: true}
	for _, root := range append(theirs, ours...) {
		if err := d.Decode(root, &ui); err != nil {
			return ui, nil, err
		}
	}
	return ui, d.Warnings(), nil
}

func (c *Config) interfaceFiles() []string {
	in := func(dir string) []string {
		return []string{filepath.Join(dir, "tui.json"), filepath.Join(dir, "tui.jsonc")}
	}
	files := in(c.Paths.OpenCodeConfig)
	if path := c.Env("OPENCODE_TUI_CONFIG"); path != "" {
		files = append(files, c.Paths.Abs(c.Paths.Dir, path))
	}
	for _, dir := range c.projectChain() {
		files = append(files, in(dir)...)
	}
	for _, folder := range c.Folders {
		if folder.Path != c.Paths.OpenCodeConfig {
			files = append(files, in(folder.Path)...)
		}
	}
	return files
}
