package editor

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Draft is what an editor holds. Its zero value is empty, and it never changes.
type Draft struct {
	runes []rune // a negative one stands for folds[-1-r]
	folds []fold
}

// fold is a paste or an image that is shown, moved over and deleted as one character.
type fold struct {
	label, text string
	file        *chat.File
}

// NewDraft returns a draft of t, folded if it is large.
func NewDraft(t string) Draft {
	var e Editor
	e.Paste(t)
	return e.Draft()
}

// Text returns the draft with its pastes in full.
func (d Draft) Text() string { return d.spell(func(f fold) string { return f.text }) }

// Label returns the draft as it is shown.
func (d Draft) Label() string { return d.spell(func(f fold) string { return f.label }) }

func (d Draft) spell(unfold func(fold) string) string {
	var b strings.Builder
	for _, r := range d.runes {
		if r < 0 {
			b.WriteString(unfold(d.folds[-1-r]))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Files returns the draft's images.
func (d Draft) Files() (files []chat.File) {
	for _, r := range d.runes {
		if r < 0 && d.folds[-1-r].file != nil {
			files = append(files, *d.folds[-1-r].file)
		}
	}
	return files
}

// Rewritten returns a draft of t, which is an edit of d's text. It keeps the images whose labels t still has.
func (d Draft) Rewritten(t string) Draft {
	var e Editor
	files := d.Files()
	for {
		first, at := -1, len(t)
		for i, file := range files {
			if found := strings.Index(t, imageLabel(file)); found >= 0 && found < at {
				first, at = i, found
			}
		}
		if e.Paste(t[:at]); first < 0 {
			return e.Draft()
		}
		e.Attach(files[first])
		t = strings.TrimPrefix(t[at+len(imageLabel(files[first])):], " ")
		files = slices.Delete(files, first, first+1)
	}
}

func imageLabel(file chat.File) string { return "[image " + text.Line(file.Name, 40) + "]" }
