package config

import (
	"path/filepath"

	"github.com/reeve/reeve/internal/config/bind"
)

// Load reads every layer of settings. The error is an [*Error].
func Load(o Options) (*Config, error) {
	c := &Config{Settings: Defaults(), Paths: o.Paths, Env: o.Env, Trusted: o.Trust}
	var d bind.Decoder
	for _, dir := range []string{o.Paths.OpenCodeConfig, o.Paths.Root} {
		root, err := readJSON(filepath.Join(dir, "opencode.json"))
		if err == nil {
			err = d.Decode(root, &c.Settings)
		}
		if err != nil {
			return nil, err
		}
	}
	c.Warnings = d.Warnings()
	return c, nil
}
