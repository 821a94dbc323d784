package tui

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/sys/lists"
)

// completion is the menu under the editor, for a word that starts with / or @.
type completion struct {
	list      *pane.List // nil while there is no menu
	word      string     // that it is for
	files     []string   // the project's, once they have come
	dismissed string     // the word for which the menu stays closed
}

// complete opens, narrows or closes the menu to suit the word at the cursor.
func (a *app) complete() {
	c := &a.completion
	word, first := a.editor.Word()
	if word != c.dismissed {
		c.dismissed = ""
	}
	if word == c.dismissed || word[0] != '@' && (word[0] != '/' || !first) {
		c.list = nil
		return
	}
	if word[0] == '/' && (c.list == nil || word != c.word) {
		c.list = pane.NewList(a.commandItems(true))
	} else if c.list == nil || c.word[0] != word[0] {
		c.list, c.files = pane.NewList(a.mentionItems(nil)), nil
		call(a, nil, api.Files, a.view.id, func(files []string, _ error) { // without files it still offers the agents
			c.files = files
			a.refillMenu()
		})
	}
	c.word = word
	c.list.Filter(strings.TrimPrefix(word[1:], `"`))
}

// refillMenu gives an open menu what has been learnt since it opened.
func (a *app) refillMenu() {
	c := &a.completion
	if c.list != nil && c.word[0] == '@' {
		c.list = pane.NewList(a.mentionItems(c.files))
	} else {
		c.list = nil
	}
	a.complete()
}

// mentionItems offers the files, the shallow ones first, then their folders and the subagents.
func (a *app) mentionItems(files []string) []pane.Item {
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	seen := map[string]bool{".": true, "/": true}
	for _, file := range files {
		for dir := path.Dir(file); !seen[dir]; dir = path.Dir(dir) {
			seen[dir], files = true, append(files, dir+"/")
		}
	}
	items := lists.Map(files, func(file string) pane.Item { return pane.Item{Label: file} })
	for _, sub := range a.project.Agents {
		if sub.Subagent {
			items = append(items, pane.Item{Label: sub.Name, Note: "agent"})
		}
	}
	return items
}

// mention spells a name so that the engine reads all of it: in quotes, if it has a space or the like.
func mention(name string) string {
	if slices.Equal(api.Mentions("@"+name), []string{name}) {
		return "@" + name
	}
	return "@" + strconv.Quote(name)
}

// menu returns the list, if it has something to offer.
func (c *completion) menu() *pane.List {
	if c.list == nil || c.list.Selected() == nil {
		return nil
	}
	return c.list
}

// pressCompletion reports whether the menu used a key.
func (a *app) pressCompletion(key string) bool {
	c := &a.completion
	switch {
	case c.menu() == nil:
		return false
	case key == "esc":
		c.dismissed, _ = a.editor.Word()
	case key != "tab" && key != "enter":
		return c.list.Move(key)
	case c.word[0] == '@':
		a.editor.Complete(mention(c.list.Selected().Label) + " ")
	case key == "tab":
		a.editor.Complete(c.list.Selected().Label + " ")
	default:
		c.list.Selected().Pick()
	}
	return true
}
