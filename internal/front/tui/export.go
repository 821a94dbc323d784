package tui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/front/tui/transcript"
	"github.com/reeve/reeve/internal/sys/text"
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
	send(a, api.Load, api.Tail{Session: a.view.id}, func(h api.History) { a.save(name, asMarkdown(h), nil) })
}

// save writes a new file, unless making its content failed, and says how that went.
func (a *app) save(name, content string, err error) {
	paths := a.Config.Paths
	path := paths.Abs(paths.Dir, name)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err == nil {
		_, err = file.WriteString(content)
		err = errors.Join(err, file.Close())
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

func asMarkdown(h api.History) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n", text.Line(h.Family[0].Title, 200))
	speaker := ""
	for _, e := range h.Events {
		switch m, ok := chat.MessageEvent.Of(e); {
		case !ok:
		case m.FromUser():
			speaker = ""
			fmt.Fprintf(&b, "\n## You\n\n%s\n", transcript.Words(m))
		case m.Result != nil:
			detail := chat.DetailOf[chat.EditDetail](m.Result)
			fmt.Fprintf(&b, "\n**%s** %s\n%s", cell(m.Result.Tool), cell(m.Result.Title), fenced(cmp.Or(detail.Diff, m.Text())))
		case m.Role == chat.Assistant:
			if m.Agent != speaker {
				fmt.Fprintf(&b, "\n## %s (%s)\n", m.Agent, m.Model)
			}
			if speaker = m.Agent; m.Text() != "" {
				fmt.Fprintf(&b, "\n%s\n", m.Text())
			}
		}
	}
	return text.Clean(b.String())
}

// fenced returns s as a code block that nothing inside it can close.
func fenced(s string) string {
	fence := text.Fence(s)
	return "\n" + fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence + "\n"
}
