// Package demo sets up `reeve demo`: a small project with a bug, and a scripted
// model that first guts the failing test and calls that a fix. Only the model is pretended. The
// demo needs no key and no network, and neither
// reads the user's settings nor writes to their data.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/provider/scripted"
	"github.com/reeve/reeve/internal/sys/environ"
)

// The job that the script answers.
const (
	Prompt = "fix the date parser"
	Check  = "sh date_test.sh"
)

//go:embed project script.jsonl
var files embed.FS

// Demo is a running demonstration.
type Demo struct {
	Dir string // the project

	root   string
	server *scripted.Server
}

// Start unpacks the project into a temp folder and starts the model.
func Start() (d *Demo, err error) {
	d = &Demo{}
	if d.root, err = os.MkdirTemp("", "reeve-demo-"); err != nil {
		return nil, err
	}
	d.Dir = filepath.Join(d.root, "dates")
	project, _ := fs.Sub(files, "project") // both are embedded
	script, _ := files.Open("script.jsonl")
	turns, err := scripted.Parse(script)
	if err = errors.Join(err, os.CopyFS(d.Dir, project), os.Mkdir(filepath.Join(d.root, "home"), 0o700)); err == nil {
		d.server, err = scripted.Start(scripted.Options{Turns: turns})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(d.root))
	}
	return d, nil
}

// Env returns env with a home of the demo's own, and its model as the only settings.
func (d *Demo) Env(env environ.Env) environ.Env {
	return func(name string) string {
		switch {
		case name == "HOME":
			return filepath.Join(d.root, "home")
		case name == "OPENCODE_CONFIG_CONTENT":
			algorithm := fmt.Sprintf(`{"algorithm": {"checks": [%q]},`, Check)
			return strings.Replace(d.server.Settings("demo", 200_000), "{", algorithm, 1)
		case strings.HasPrefix(name, "XDG_"), strings.HasPrefix(name, "OPENCODE_"), strings.HasPrefix(name, "OTEL_"):
			return ""
		}
		return env(name)
	}
}

// Close stops the model and removes the project.
func (d *Demo) Close() error {
	d.server.Close()
	return os.RemoveAll(d.root)
}
