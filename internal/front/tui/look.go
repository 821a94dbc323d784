package tui

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// look is what decides the theme.
type look struct {
	name       string
	fixedBy    string // what, if anything, will overrule /theme at the next start
	background string // "dark" or "light", once the terminal has said
	trueColour bool
	file       string
}

// newLook heeds NO_COLOR, then the settings, then the last /theme. A theme that only OpenCode has is passed over.
func newLook(cfg Config, setting string) look {
	l := look{file: filepath.Join(cfg.Paths.State, "theme")}
	l.trueColour = cfg.Env("COLORTERM") == "truecolor" || cfg.Env("COLORTERM") == "24bit"
	switch {
	case cfg.Env("NO_COLOR") != "":
		l.name, l.fixedBy = style.None, "NO_COLOR"
	case isTheme(setting):
		l.name, l.fixedBy = setting, "the setting `theme`"
	default:
		saved, _ := os.ReadFile(l.file) // there is none until /theme is used
		if l.name = strings.TrimSpace(string(saved)); !isTheme(l.name) {
			l.name = style.Auto
		}
	}
	return l
}

func themes() []pane.Item {
	return []pane.Item{
		{Label: style.Auto, Detail: "dark or light, as the terminal reports"},
		{Label: style.Dark, Detail: "for a dark background"},
		{Label: style.Light, Detail: "for a light background"},
		{Label: style.System, Detail: "only the terminal's own sixteen colours"},
		{Label: style.None, Detail: "no colour"},
	}
}

func isTheme(name string) bool {
	for _, item := range themes() {
		if item.Label == name {
			return true
		}
	}
	return false
}

func (l look) theme() *style.Theme {
	if l.name == style.Auto {
		return style.NewTheme(cmp.Or(l.background, style.System), l.trueColour)
	}
	return style.NewTheme(l.name, l.trueColour)
}

func (a *app) pickTheme(name string) {
	items := themes()
	for i := range items {
		items[i].Mark, items[i].Pick = current(items[i].Label == a.look.name), func() { a.setTheme(items[i].Label) }
	}
	a.pickOrTake("Theme", items, name)
}

func (a *app) setTheme(name string) {
	a.look.name = name
	a.screen.Theme = a.look.theme()
	if a.look.fixedBy != "" {
		a.view.transcript.Say("The theme is " + name + " until you leave, because " + a.look.fixedBy + " is set.")
	} else if err := filesys.Replace(a.look.file, []byte(name+"\n"), 0o600); err != nil {
		a.view.transcript.Warn("The theme was not saved: " + err.Error())
	} else {
		a.view.transcript.Say("The theme is " + name + " from here on.")
	}
}
