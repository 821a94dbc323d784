package text

import "strings"

// Fence follows the fenced code blocks of a Markdown document, a line at a time.
// It is for callers that keep or drop lines as written, which package commonmark's tree does not hold.
type Fence struct{ marks string }

// Open reports whether a block has begun and not ended.
func (f *Fence) Open() bool { return f.marks != "" }

// Code takes the next line, and reports whether it is part of a block, as its two fences are.
func (f *Fence) Code(line string) bool {
	switch line = strings.TrimSpace(line); {
	case f.Open():
		if strings.HasPrefix(line, f.marks) && strings.Trim(line, f.marks[:1]) == "" {
			f.marks = ""
		}
	case strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
		f.marks = line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
	default:
		return false
	}
	return true
}

// Fenced returns s as a Markdown code block that nothing in it can close. The language may be empty.
func Fenced(s, language string) string {
	longest, run := 2, 0
	for _, c := range []byte(s) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + s + "\n" + fence
}

// Literal returns s as one short line that Markdown shows as it is, in a table too.
func Literal(s string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`).Replace(Line(s, 200))
}
