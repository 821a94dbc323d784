package manual

import (
	"github.com/reeve/reeve/internal/front/cli"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/bind"
)

//go:generate go run ./gen docs ../../../../docs/reference

// Pages returns the files of docs/reference, by name.
func Pages() (map[string]string, error) {
	schema, err := bind.Schema("settings", machine.Formats()["settings"])
	if err != nil {
		return nil, err
	}
	settings, err := Settings(schema)
	return map[string]string{"commands.md": Commands(cli.Commands()), "settings.md": settings}, err
}
