package lsp

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/lsp/client"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

const maxPreview = 160

// view is the project as one agent may see it, during one call.
type view struct {
	w      *workspace.Workspace
	stamps map[string]client.Stamp
	files  map[string]*file // nil for one that the agent may not read
	hidden *string          // all the text that is kept from the agent, once it is needed
}

// file is a file that the agent may read, apart from its protected lines.
type file struct {
	*client.Text // unredacted
	path         string
	lines        []string // as the read tool counts them, with their endings
	starts       []int
	protected    map[int]bool // by index in lines
}

// source returns a file's text, unredacted.
func source(w *workspace.Workspace, path string) (string, error) {
	raw, err := w.Unredacted(path)
	if err != nil {
		return "", err
	}
	content, _, err := charset.Decode(raw)
	return content, err
}

// open returns a file, or nil if the agent may not read it.
func (v *view) open(path string) *file {
	f, known := v.files[path]
	if !known {
		f = v.load(path)
		v.files[path] = f
	}
	return f
}

func (v *view) load(path string) *file {
	rights, target := v.w.Rights(), v.w.RealPath(path)
	if path == "" || !rights.CanRead(path) || !rights.CanRead(target) || v.closed(target) {
		return nil
	}
	content, err := source(v.w, target)
	if err != nil {
		return nil
	}
	f := &file{Text: client.NewText(content), path: path, lines: strings.SplitAfter(content, "\n")}
	at := 0
	for _, line := range f.lines {
		f.starts, at = append(f.starts, at), at+len(line)
	}
	if rights.Redacts(target) {
		if f.protected, err = rights.ProtectedLines(target, []byte(content)); err != nil {
			return nil
		}
	}
	return f
}

func (v *view) judge(key, path string) config.Action {
	return v.w.Rights().Judge(policy.Request{Key: key, Target: path}).Action
}

// closed reports whether a file lies in an outside folder that is denied. One
// that would only be asked about, such as a library's, is located but not quoted.
func (v *view) closed(path string) bool {
	return !filesys.Within(v.w.Root(), path) && v.judge(policy.External, path) == config.Deny
}

// place is a position as the model is told it.
type place struct {
	path         string
	line, column int
	preview      string
}

func (p place) String() string { return fmt.Sprintf("%s:%d:%d", p.path, p.line, p.column) }

// locate converts a server's position, unless the agent may not read what is there.
func (v *view) locate(uri string, at client.Position) (place, bool) {
	f := v.open(client.Path(uri))
	if f == nil {
		return place{}, false
	}
	offset := f.Offset(at)
	i := text.LineAt(f.starts, offset)
	p := place{path: v.w.Rel(f.path), line: i + 1, column: utf8.RuneCountInString(f.Content[f.starts[i]:offset]) + 1}
	if v.judge(policy.Read, f.path) == config.Allow {
		p.preview = text.Line(strings.TrimSpace(v.w.Rights().Mask(text.Head(f.lines[i], 8*maxPreview))), maxPreview)
	}
	return p, !f.protected[i]
}

// literals finds what a server may quote of a constant: a string, which it may have cut short, or a long number.
var literals = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{regexp.MustCompile(`"([^"\n]{4,}?)(?:\.\.\.|"|$)`), regexp.MustCompile(`'([^'\n]{4,}?)(?:\.\.\.|'|$)`), regexp.MustCompile(`(\d{5,})`)}
})

// scrub hides the values that a server has carried out of protected text, as in
// `cannot use Key (constant "...")`. Those that the file at hand shows anyway stay.
func (v *view) scrub(f *file, said string) string {
	for _, pattern := range literals() {
		for _, match := range pattern.FindAllStringSubmatch(said, -1) {
			if value := match[1]; !f.shows(value) && v.withholds(value) {
				said = strings.ReplaceAll(said, value, protect.Marker)
			}
		}
	}
	return said
}

func (f *file) shows(value string) bool {
	for i, line := range f.lines {
		if !f.protected[i] && strings.Contains(line, value) {
			return true
		}
	}
	return false
}

// withholds reports whether a value is in text that the agent may not read.
func (v *view) withholds(value string) bool {
	if v.hidden == nil {
		v.hidden = new(v.hiddenText())
	}
	return strings.Contains(*v.hidden, value)
}

func (v *view) hiddenText() string {
	var b strings.Builder
	for path := range v.stamps {
		if rights := v.w.Rights(); rights.CanRead(path) && !rights.Redacts(path) {
			continue
		}
		f := v.load(path)
		if f == nil {
			content, _ := source(v.w, path)
			b.WriteString(content)
			continue
		}
		for i, line := range f.lines {
			if f.protected[i] {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}

// scrubLines hides the protected lines that a declaration's text repeats, such as a struct's field.
func (v *view) scrubLines(said string) string {
	const telling = 12 // bytes; a shorter line could be anybody's
	lines := strings.Split(said, "\n")
	for _, f := range v.files {
		for i := 0; f != nil && i < len(f.lines); i++ {
			if !f.protected[i] {
				continue
			}
			secret := strings.Join(strings.Fields(strings.Trim(f.lines[i], "/#* \t\r\n")), " ")
			for j, line := range lines {
				if len(secret) >= telling && strings.Contains(strings.Join(strings.Fields(line), " "), secret) {
					lines[j] = protect.Marker
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}
