package output

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/hook"
)

func commentChecker() hook.Hook {
	o := &struct {
		Threshold float64 `json:"threshold" min:"0" max:"100"` // a percentage, or a share up to 1
		MinLines  int     `json:"min_lines" min:"1"`
	}{Threshold: 40, MinLines: 10}
	return hook.Hook{Name: "comment-checker", Chain: hook.PostTool, Priority: 400, Options: o, Run: func(_ context.Context, in *hook.Input) (hook.Outcome, error) {
		for _, code := range newCode(in.Call.Tool, in.Call.Args) {
			comments, lines := code.count()
			if in.Result.Err == nil && lines >= o.MinLines && float64(comments) > hook.Share(o.Threshold)*float64(lines) {
				in.Result.Text += fmt.Sprintf("\n\nNote: %d of the %d new lines in %s are comments. Keep those that say why; remove those that repeat the code.",
					comments, lines, filepath.Base(code.file))
			}
		}
		return hook.Outcome{}, nil
	}}
}

// code is the lines that a call added to one file.
type code struct {
	file  string
	lines []string
}

func newCode(tool, args string) (added []code) {
	var a struct{ FilePath, Content, OldString, NewString, PatchText string }
	if tool != "write" && tool != "edit" && tool != "apply_patch" || json.Unmarshal([]byte(args), &a) != nil {
		return nil
	}
	if tool != "apply_patch" {
		old := map[string]bool{}
		for line := range strings.SplitSeq(a.OldString, "\n") {
			old[line] = true
		}
		return []code{{a.FilePath, slices.DeleteFunc(strings.Split(a.Content+a.NewString, "\n"), func(line string) bool { return old[line] })}}
	}
	for line := range strings.SplitSeq(a.PatchText, "\n") {
		if _, file, ok := strings.Cut(line, " File: "); ok && strings.HasPrefix(line, "***") {
			added = append(added, code{file: strings.TrimSpace(file)})
		} else if text, ok := strings.CutPrefix(line, "+"); ok && added != nil {
			added[len(added)-1].lines = append(added[len(added)-1].lines, text)
		}
	}
	return added
}

// marker returns what starts a line comment in a file, or "" if it is not known to be code.
func marker(file string) string {
	switch strings.TrimPrefix(filepath.Ext(file), ".") {
	case "go", "js", "jsx", "mjs", "cjs", "ts", "tsx", "c", "h", "cc", "cpp", "hpp", "cs", "java", "kt", "scala", "rs", "swift", "php", "dart", "zig":
		return "//"
	case "py", "rb", "sh", "bash", "zsh", "pl", "r", "ex", "exs", "jl":
		return "#"
	case "sql", "lua", "hs":
		return "--"
	}
	return ""
}

// count returns the comment lines and all lines, leaving out blank ones and doc comments.
func (c code) count() (comments, lines int) {
	start := marker(c.file)
	if start == "" {
		return 0, 0
	}
	run, inBlock, inDoc := 0, false, false // run counts the comment lines just above
	for _, raw := range c.lines {
		line := strings.TrimSpace(raw)
		if start == "//" && !inBlock && strings.HasPrefix(line, "/*") {
			inBlock, inDoc = true, strings.HasPrefix(line, "/**")
		}
		switch {
		case line == "":
			run = 0
		case inBlock && inDoc, strings.HasPrefix(line, "///"), strings.HasPrefix(line, "//!"), strings.HasPrefix(line, "#!"):
		case inBlock, strings.HasPrefix(line, start):
			comments, lines, run = comments+1, lines+1, run+1
		case strings.HasSuffix(c.file, ".go") && declares(raw):
			comments, lines, run = comments-run, lines-run+1, 0
		default:
			lines, run = lines+1, 0
		}
		inBlock = inBlock && !strings.Contains(line, "*/")
	}
	return comments, lines
}

// declares reports whether the comments above a line of Go are its documentation.
func declares(line string) bool {
	word, _, _ := strings.Cut(line, " ")
	return slices.Contains([]string{"package", "func", "type", "var", "const"}, word)
}
