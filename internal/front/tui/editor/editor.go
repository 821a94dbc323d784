// Package editor is the text box in which prompts are written: several lines,
// readline's keys, large pastes folded to a label, and a history.
//
// A key costs the same whatever the draft holds, since only the text around the
// cursor is laid out.
package editor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	foldLines = 10
	foldBytes = 1500
	maxUndo   = 100
)

// Editor edits one draft. The zero value is ready to use.
type Editor struct {
	// Secret shows every character as a dot.
	Secret bool

	draft  Draft
	cursor int
	width  int // of the last view
	top    int // the position at which the last view began
	killed []rune
	undo   []snapshot
	typing bool // the last change was a letter, so the next joins its undo step
}

type snapshot struct {
	runes  []rune
	cursor int
}

// Draft returns what the editor holds now.
func (e *Editor) Draft() Draft { return Draft{slices.Clone(e.draft.runes), slices.Clip(e.draft.folds)} }

// Empty reports whether there is no draft.
func (e *Editor) Empty() bool { return len(e.draft.runes) == 0 }

// Starts reports whether the draft begins with r.
func (e *Editor) Starts(r rune) bool { return !e.Empty() && e.draft.runes[0] == r }

// Take returns the draft and starts afresh.
func (e *Editor) Take() Draft {
	d := e.draft
	*e = Editor{Secret: e.Secret, width: e.width}
	return d
}

// Set replaces the draft, in a way that can be undone.
func (e *Editor) Set(d Draft) { e.replace(0, len(e.draft.runes), e.adopt(d)) }

// Prepend puts d before the draft, on lines of its own.
func (e *Editor) Prepend(d Draft) {
	runes := e.adopt(d)
	if len(runes) > 0 && !e.Empty() {
		runes = append(runes, '\n')
	}
	e.replace(0, 0, runes)
	e.cursor = len(e.draft.runes)
}

// adopt returns d's characters, with its folds made this editor's.
func (e *Editor) adopt(d Draft) []rune {
	runes := slices.Clone(d.runes)
	for i, r := range runes {
		if r < 0 {
			runes[i] = e.fold(d.folds[-1-r])
		}
	}
	return runes
}

func (e *Editor) fold(f fold) rune {
	e.draft.folds = append(e.draft.folds, f)
	return rune(-len(e.draft.folds))
}

// Insert types t at the cursor.
func (e *Editor) Insert(t string) { e.replace(e.cursor, e.cursor, []rune(t)) }

// Paste is like Insert, but folds a large text.
func (e *Editor) Paste(t string) {
	lines := strings.Count(strings.TrimSuffix(t, "\n"), "\n") + 1
	if lines <= foldLines && len(t) <= foldBytes {
		e.Insert(t)
		return
	}
	label := fmt.Sprintf("[pasted %s, %d KB]", text.Count(lines, "line"), (len(t)+999)/1000)
	e.replace(e.cursor, e.cursor, []rune{e.fold(fold{label: label, text: t})})
}

// Attach puts an image at the cursor.
func (e *Editor) Attach(file chat.File) {
	label := imageLabel(file)
	e.replace(e.cursor, e.cursor, []rune{e.fold(fold{label: label, text: label, file: &file}), ' '})
}

// AtFold reports whether the cursor is just after a folded paste.
func (e *Editor) AtFold() bool {
	return e.cursor > 0 && e.draft.runes[e.cursor-1] < 0 && e.draft.folds[-1-e.draft.runes[e.cursor-1]].file == nil
}

// Unfold opens the paste before the cursor for editing. [Editor.AtFold] must hold.
func (e *Editor) Unfold() {
	e.replace(e.cursor-1, e.cursor, []rune(e.draft.folds[-1-e.draft.runes[e.cursor-1]].text))
}

// Word returns the text from the last space to the cursor, and whether the draft begins with it.
func (e *Editor) Word() (word string, first bool) {
	const longest = 200
	from := e.cursor
	for from > 0 && e.cursor-from < longest && e.draft.runes[from-1] > ' ' {
		from--
	}
	return string(e.draft.runes[from:e.cursor]), from == 0
}

// Complete replaces what [Editor.Word] returns.
func (e *Editor) Complete(t string) {
	word, _ := e.Word()
	e.replace(e.cursor-len([]rune(word)), e.cursor, []rune(t))
}

func (e *Editor) replace(from, to int, with []rune) {
	if from == to && len(with) == 0 {
		return
	}
	typing := from == to && len(with) == 1 && with[0] > ' '
	if !typing || !e.typing {
		// A large draft keeps fewer steps.
		keep := min(maxUndo, 1+(1<<18)/(len(e.draft.runes)+1))
		e.undo = append(slices.Delete(e.undo, 0, max(len(e.undo)-keep+1, 0)), snapshot{slices.Clone(e.draft.runes), e.cursor})
	}
	e.draft.runes, e.cursor, e.typing = slices.Replace(e.draft.runes, from, to, with...), from+len(with), typing
}

// Press handles a key that moves or edits, and reports whether it did
// something. Up on the first row and Down on the last do not.
func (e *Editor) Press(key, typed string) bool {
	if typed != "" {
		e.Insert(typed)
		return true
	}
	e.typing = false
	if to, ok := e.motion(key); ok {
		e.cursor = to
		return true
	}
	switch key {
	case "backspace", "shift+backspace":
		e.replace(e.before(), e.cursor, nil)
	case "delete", "ctrl+d":
		e.replace(e.cursor, e.after(), nil)
	case "ctrl+w":
		e.kill(e.back(func(r rune) bool { return !unicode.IsSpace(r) }), e.cursor)
	case "alt+backspace", "ctrl+backspace":
		e.kill(e.back(inWord), e.cursor)
	case "alt+d", "ctrl+delete":
		e.kill(e.cursor, e.forward())
	case "ctrl+u":
		e.kill(min(e.lineStart(), e.before()), e.cursor)
	case "ctrl+k":
		e.kill(e.cursor, max(e.lineEnd(), e.after()))
	case "ctrl+y":
		e.replace(e.cursor, e.cursor, e.killed)
	case "ctrl+_", "ctrl+-", "ctrl+/", "ctrl+shift+-":
		if last := len(e.undo) - 1; last >= 0 {
			e.draft.runes, e.cursor, e.undo = e.undo[last].runes, e.undo[last].cursor, e.undo[:last]
		}
	default:
		return false
	}
	return true
}

func (e *Editor) motion(key string) (to int, ok bool) {
	switch key {
	case "left", "ctrl+b":
		return e.before(), true
	case "right", "ctrl+f":
		return e.after(), true
	case "alt+left", "ctrl+left", "alt+b":
		return e.back(inWord), true
	case "alt+right", "ctrl+right", "alt+f":
		return e.forward(), true
	case "home", "ctrl+a":
		return e.lineStart(), true
	case "end", "ctrl+e":
		return e.lineEnd(), true
	case "ctrl+home":
		return 0, true
	case "ctrl+end":
		return len(e.draft.runes), true
	case "up":
		return e.vertical(-1)
	case "down":
		return e.vertical(1)
	}
	return 0, false
}

func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = slices.Clone(e.draft.runes[from:to])
		e.replace(from, to, nil)
	}
}

func inWord(r rune) bool { return r < 0 || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) }

// back returns the start of the word before the cursor.
func (e *Editor) back(inWord func(rune) bool) int {
	at := e.cursor
	for _, want := range [...]bool{false, true} {
		for at > 0 && inWord(e.draft.runes[at-1]) == want {
			at--
		}
	}
	return at
}

// forward returns the end of the word after the cursor.
func (e *Editor) forward() int {
	at := e.cursor
	for _, want := range [...]bool{false, true} {
		for at < len(e.draft.runes) && inWord(e.draft.runes[at]) == want {
			at++
		}
	}
	return at
}

func (e *Editor) lineStart() int {
	at := e.cursor
	for at > 0 && e.draft.runes[at-1] != '\n' {
		at--
	}
	return at
}

func (e *Editor) lineEnd() int {
	if n := slices.Index(e.draft.runes[e.cursor:], '\n'); n >= 0 {
		return e.cursor + n
	}
	return len(e.draft.runes)
}
