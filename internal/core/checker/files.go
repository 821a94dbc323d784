package checker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

const shownMatches = 20

func (r Runner) file(ctx context.Context, c check.Check, contains *regexp.Regexp) (string, error) {
	content, err := r.Workspace.ReadFile(ctx, c.File)
	switch {
	case err != nil:
		return "", err
	case len(bytes.TrimSpace(content)) == 0:
		return "", errors.New("the file is empty")
	case c.Contains == "":
		return fmt.Sprintf("%s has %s", c.File, text.Count(len(content), "byte")), nil
	}
	at := contains.FindIndex(content)
	if at == nil {
		return "", fmt.Errorf("nothing in the file matches /%s/", c.Contains)
	}
	return cite(c.File, content, at[0]), nil
}

func (r Runner) absent(ctx context.Context, c check.Check, re *regexp.Regexp) (string, error) {
	var mu sync.Mutex
	var searched, skipped int
	var found []string
	from, glob := ".", c.In
	for strings.HasPrefix(glob, "../") {
		from, glob = from+"/..", glob[len("../"):]
	}
	include, _ := tree.ParseGlobs(glob) // the check is valid
	options := workspace.WalkOptions{Path: from, Include: include, Skipped: func(string, error) {
		mu.Lock()
		defer mu.Unlock()
		skipped++
	}}
	err := r.Workspace.Walk(ctx, options, func(f workspace.WalkFile) error {
		content, err := f.ReadAll()
		if err != nil {
			return fmt.Errorf("cannot search %s: %w", r.Workspace.Rel(f.Path), err)
		}
		at := re.FindIndex(content)
		mu.Lock()
		defer mu.Unlock()
		if f.Withheld() {
			skipped++
		} else if searched++; at != nil {
			found = append(found, cite(r.Workspace.Rel(f.Path), content, at[0]))
		}
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case searched == 0:
		return "", fmt.Errorf("the glob %s finds no file", c.In)
	case len(found) > 0:
		slices.Sort(found)
		return strings.Join(found[:min(len(found), shownMatches)], "\n"), fmt.Errorf("it is still in %s", text.Count(len(found), "file"))
	case skipped > 0:
		return fmt.Sprintf("no match in %s; %d more may not be read", text.Count(searched, "file"), skipped), nil
	}
	return "no match in " + text.Count(searched, "file"), nil
}

// cite returns the line that holds an offset, as path:number: text.
func cite(path string, content []byte, offset int) string {
	start := bytes.LastIndexByte(content[:offset], '\n') + 1
	line, _, _ := bytes.Cut(content[start:], []byte("\n"))
	number := bytes.Count(content[:start], []byte("\n")) + 1
	return fmt.Sprintf("%s:%d: %s", path, number, text.Line(string(line[:min(len(line), 1<<10)]), 200))
}
