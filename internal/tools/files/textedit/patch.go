package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Action is what a patch does to a file.
type Action int

// The actions.
const (
	Add Action = iota
	Update
	Delete
)

// FilePatch is one file's section of a patch.
type FilePatch struct {
	Action  Action
	Path    string
	MoveTo  string // with Update
	Content string // with Add
	Hunks   []Hunk // with Update
}

// Hunk replaces one run of lines, which are given without endings.
type Hunk struct {
	Anchors  []string // lines to pass, in order, before looking for Old
	Old, New []string
	AtEnd    bool
	Numbered bool // its @@ line gives line numbers, which are not trusted
}

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	endOfFile  = "*** End of File"
)

// ParsePatch reads a patch in the format of apply_patch. Whatever surrounds it,
// such as a heredoc, is ignored. A patch that was cut short is an error.
func ParsePatch(text string) ([]FilePatch, error) {
	p := parser{lines: strings.Split(unix(text), "\n")}
	begin := slices.IndexFunc(p.lines, func(line string) bool { return strings.TrimSpace(line) == beginPatch })
	if begin < 0 {
		return nil, fmt.Errorf("the patch must start with the line %q", beginPatch)
	}
	end := len(p.lines) - 1
	for end > begin && strings.TrimSpace(p.lines[end]) != endPatch {
		end--
	}
	if end == begin {
		return nil, fmt.Errorf("the patch must end with the line %q", endPatch)
	}
	var files []FilePatch
	for p.lines, p.at = p.lines[:end], begin+1; p.at < end; {
		// Two patches, one after the other, are read as one.
		if line := strings.TrimSpace(p.lines[p.at]); line == "" || line == endPatch || line == beginPatch {
			p.at++
			continue
		}
		file, err := p.file()
		if err != nil {
			return nil, fmt.Errorf("line %d of the patch: %w", p.at+1, err)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, errors.New("the patch is empty; give at least one Add File, Update File or Delete File section")
	}
	return files, nil
}

type parser struct {
	lines []string
	at    int
}

// header takes the next line if it is this header with a path.
func (p *parser) header(name string) (path string) {
	if p.at == len(p.lines) {
		return ""
	}
	rest, ok := strings.CutPrefix(p.lines[p.at], "*** "+name+":")
	if path = strings.TrimSpace(rest); !ok || path == "" {
		return ""
	}
	p.at++
	return path
}

func (p *parser) file() (FilePatch, error) {
	if path := p.header("Delete File"); path != "" {
		return FilePatch{Action: Delete, Path: path}, nil
	}
	if path := p.header("Add File"); path != "" {
		content, err := p.content()
		return FilePatch{Action: Add, Path: path, Content: content}, err
	}
	path := p.header("Update File")
	if path == "" {
		return FilePatch{}, errors.New(`expected "*** Add File: PATH", "*** Update File: PATH" or "*** Delete File: PATH"`)
	}
	file := FilePatch{Action: Update, Path: path, MoveTo: p.header("Move to")}
	var err error
	if file.Hunks, err = p.hunks(); err == nil && len(file.Hunks) == 0 && file.MoveTo == "" {
		err = fmt.Errorf("the update of %s has no hunks", path)
	}
	return file, err
}

// sectionEnd returns where the lines before the next header end, not counting
// empty ones just before it.
func (p *parser) sectionEnd() int {
	end := p.at
	for end < len(p.lines) && (!strings.HasPrefix(p.lines[end], "*** ") || strings.TrimSpace(p.lines[end]) == endOfFile) {
		end++
	}
	for end > p.at && p.lines[end-1] == "" {
		end--
	}
	return end
}

func (p *parser) content() (string, error) {
	var content strings.Builder
	for end := p.sectionEnd(); p.at < end; p.at++ {
		switch line := p.lines[p.at]; {
		case line == "" || line[0] == '+':
			content.WriteString(strings.TrimPrefix(line, "+") + "\n")
		case line != endOfFile:
			return "", errors.New(`every line of an added file must start with "+"`)
		}
	}
	return content.String(), nil
}

func (p *parser) hunks() ([]Hunk, error) {
	var hunks []Hunk
	var h Hunk
	trimmed := 0 // how many of its old lines were empty lines of the patch
	finish := func() {
		if trimmed == len(h.Old) { // among added lines alone, those only lack their "+"
			h.Old = nil
		}
		trimmed = 0
		if len(h.Old)+len(h.New) > 0 {
			hunks, h = append(hunks, h), Hunk{}
		}
	}
	for end := p.sectionEnd(); p.at < end; p.at++ {
		switch line := p.lines[p.at]; {
		case line == "":
			// An empty line of context whose space was trimmed, unless it only sets hunks apart.
			if len(h.Old)+len(h.New) > 0 && !strings.HasPrefix(p.lines[p.at+1], "@@") {
				h.Old, h.New = append(h.Old, ""), append(h.New, "")
				trimmed++
			}
		case line[0] == ' ':
			h.Old, h.New = append(h.Old, line[1:]), append(h.New, line[1:])
		case line[0] == '-':
			h.Old = append(h.Old, line[1:])
		case line[0] == '+':
			h.New = append(h.New, line[1:])
		case strings.HasPrefix(line, "@@"):
			finish()
			if anchor := anchorOf(line); anchor != "" {
				h.Anchors = append(h.Anchors, anchor)
			} else if strings.ContainsAny(line, "0123456789") {
				h.Numbered = true
			}
		case strings.TrimSpace(line) == endOfFile:
			h.AtEnd = true
			finish()
		case !strings.HasPrefix(line, `\ No newline`):
			return nil, errors.New(`every line of a hunk must start with a space, "-" or "+"`)
		}
	}
	finish()
	return hunks, nil
}

// anchorOf returns the text after "@@". The header of a unified diff has none:
// its numbers and its label are only hints.
func anchorOf(line string) string {
	anchor := strings.TrimPrefix(line[len("@@"):], " ")
	if numbers, _, _ := strings.Cut(anchor, "@@"); strings.Trim(numbers, "-+,0123456789 \t") == "" {
		return ""
	}
	return strings.TrimSuffix(anchor, " @@")
}
