package tui

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/filesys"
)

func (a *app) export(name string) {
	name = cmp.Or(name, a.view.id+".md")
	if strings.HasSuffix(name, ".json") {
		send(a, api.Export, a.view.id, func(x opencode.Export) {
			data, err := json.MarshalIndent(x, "", "  ")
			a.save(name, string(data)+"\n", err)
		})
		return
	}
	send(a, api.Transcript, a.view.id, func(markdown string) { a.save(name, markdown, nil) })
}

// save writes a new file, unless making its content failed, and says how that went.
func (a *app) save(name, content string, err error) {
	paths := a.Config.Paths
	path := paths.Abs(paths.Dir, name)
	if err == nil {
		err = filesys.Create(path, []byte(content), 0o644)
	}
	switch t := a.view.transcript; {
	case errors.Is(err, fs.ErrExist):
		t.Fail(name + " exists already, and was left alone; give another name.")
	case err != nil:
		t.Fail("Not saved: " + err.Error())
	default:
		t.Say("Saved " + homeless(paths, path))
	}
}
