package instructions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// folderEvent records the working folder whose README the session was offered.
const folderEvent chat.Kind[string] = "folder"

func readme(cfg *config.Config) hook.Hook {
	const name = "directory-readme-injector"
	o := &struct {
		MaxBytes int `json:"max_bytes" min:"1"`
	}{MaxBytes: 320} // enough to say what the project is; how to install it is of no use to a task
	return hook.Hook{Name: name, Options: o, Request: func(_ context.Context, in *hook.Request) (hook.Outcome, error) {
		w := in.Workspace
		if last, _ := folderEvent.Last(in.Log); in.Level > 1 || last == w.Dir() {
			return hook.Outcome{}, nil
		}
		out := hook.Emit(folderEvent.New(w.Dir()))
		var candidates []string
		for _, dir := range slices.Backward(cfg.Paths.Chain()) {
			for _, file := range []string{"README.md", "readme.md", "Readme.md", "README.rst", "README.txt", "README"} {
				candidates = append(candidates, dir+"/"+file)
			}
		}
		if i := slices.IndexFunc(candidates, filesys.IsFile); i >= 0 {
			data, _ := w.Peek(candidates[i], 4*o.MaxBytes+16<<10) // more, for UTF-16 and badges; what may not be read is left out
			if start := strings.TrimSpace(firstParagraphs(prose(withoutAdverts(text.Shown(data))), o.MaxBytes)); start != "" {
				out.Events = append(out.Events, chat.Reminder(name, fmt.Sprintf("For background only, %s starts:\n%s", w.Rel(candidates[i]), start)))
			}
		}
		return out, nil
	}}
}

// firstParagraphs returns at most n bytes, and ends with a paragraph if the first one fits.
func firstParagraphs(words string, n int) string {
	head := text.Head(words, n)
	if end := strings.LastIndex(head, "\n\n"); end > n/8 && len(head) < len(words) {
		head = head[:end]
	}
	var fence text.Fence
	read, whole := 0, 0 // a code block that was cut short is left out
	for line := range strings.Lines(head) {
		fence.Code(line)
		if read += len(line); !fence.Open() {
			whole = read
		}
	}
	return head[:whole]
}

var thanks = text.Pattern(`(?i)\b(sponsor|backer|donat|supported by|special thanks)`)

// withoutAdverts takes out the sections that thank sponsors, and the blocks of HTML
// that do or that link elsewhere. A block goes on while a div or a table is open.
func withoutAdverts(markdown string) string {
	var kept strings.Builder
	block, inThanks := "", false
	for paragraph := range strings.SplitAfterSeq(markdown, "\n\n") {
		block += paragraph
		start, _, _ := strings.Cut(strings.TrimSpace(block), "\n")
		html := strings.HasPrefix(start, "<")
		open := func(tag string) bool { return strings.Count(block, "<"+tag) > strings.Count(block, "</"+tag) }
		if html && (open("div") || open("table")) {
			continue
		}
		// A section starts at a heading, or at a line such as "Supported by:". A heading that is a link names a sponsor within one.
		isHeading := strings.HasPrefix(start, "#") && !strings.HasPrefix(strings.TrimLeft(start, "# "), "[")
		if isHeading || strings.HasSuffix(start, ":") && len(start) < 40 && !inThanks {
			inThanks = thanks().MatchString(start)
		}
		if advert := html && (strings.Contains(block, "<a ") || thanks().MatchString(block)); !inThanks && !advert {
			kept.WriteString(block)
		}
		block = ""
	}
	return kept.String()
}

// prose takes out the badges, pictures and HTML that many a README starts with,
// which would cost every request and tell a model nothing. Code stays as it is.
func prose(markdown string) string {
	var b strings.Builder
	var fence text.Fence
	for line := range strings.Lines(markdown) {
		switch trimmed := strings.TrimSpace(line); {
		case fence.Code(line):
		case strings.HasPrefix(trimmed, "!["), strings.HasPrefix(trimmed, "[!["):
			continue
		case strings.HasPrefix(trimmed, "#"):
			title, _, _ := strings.Cut(withoutTags(trimmed), "![")
			line = strings.TrimRight(title, "[ ") + "\n"
		case strings.HasPrefix(trimmed, "<"):
			if line = withoutTags(trimmed) + "\n"; line == "\n" {
				continue
			}
		case trimmed == "" && strings.HasSuffix(b.String(), "\n\n"):
			continue
		}
		b.WriteString(line)
	}
	return b.String()
}

func withoutTags(line string) string {
	var words strings.Builder
	for line != "" {
		before, tag, _ := strings.Cut(line, "<")
		words.WriteString(before)
		_, line, _ = strings.Cut(tag, ">")
	}
	return strings.TrimSpace(words.String())
}
