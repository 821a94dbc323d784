package suite

import (
	"path"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// ExamplesChanged reports whether a doctest of before is edited or gone in after: a
// code block in a Rust doc comment, or a >>> example in a Python file. New examples,
// and old ones that have only moved or been indented anew, are no change.
func ExamplesChanged(name string, before, after []byte) bool {
	var examplesIn func(source string) []string
	switch path.Ext(name) {
	case ".rs":
		examplesIn = rustExamples
	case ".py":
		examplesIn = pythonExamples
	default:
		return false
	}
	remaining := map[string]bool{}
	for _, example := range examplesIn(string(after)) {
		remaining[example] = true
	}
	for _, example := range examplesIn(string(before)) {
		if !remaining[example] {
			return true
		}
	}
	return false
}

// rustExamples returns the fenced blocks that rustdoc tests, each with the words after its fence.
func rustExamples(source string) (examples []string) {
	var fence text.Fence
	var example strings.Builder
	tested := false
	for _, line := range rustDocLines(source) {
		switch wasOpen := fence.Open(); {
		case !fence.Code(line) || line == "":
		case !wasOpen:
			var info string
			info, tested = rustFenceInfo(strings.TrimLeft(line, line[:1]))
			example.Reset()
			example.WriteString(info + "\n")
		case fence.Open():
			example.WriteString(line + "\n")
		case tested:
			examples = append(examples, example.String())
		}
	}
	return examples
}

// rustFenceInfo returns the words after a fence that bear on its test, and whether it is tested at all.
func rustFenceInfo(info string) (words string, tested bool) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(info, ",", " ")) {
		switch {
		case word == "rust" || named(word, "edition*"):
		case named(word, "no_run should_panic compile_fail test_harness standalone_crate ignore-* E[0-9]*"):
			words += word + " "
		default: // ignore, or another language
			return "", false
		}
	}
	return words, true
}

// rustDocLines returns the lines of a source's doc comments, without their markers and outer space.
func rustDocLines(source string) (lines []string) {
	tokens, _ := lexRust(source) // what comes before a fault still counts
	for _, t := range tokens {
		if t.kind != outerDoc && t.kind != innerDoc {
			continue
		}
		if t.text[1] == '/' {
			lines = append(lines, strings.TrimSpace(t.text[3:]))
			continue
		}
		for line := range strings.Lines(strings.TrimSuffix(t.text[3:], "*/")) {
			lines = append(lines, strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line)+" ", "* ")))
		}
	}
	return lines
}

// pythonExamples returns each >>> statement in a string, with the output that it expects.
func pythonExamples(source string) (examples []string) {
	code := viewsOf(".py", source).uncommented
	inExample := false
	for line := range strings.Lines(code) {
		line = strings.TrimSpace(line)
		line, endsString := cutDocstringEnd(line)
		switch {
		case strings.HasPrefix(line, ">>>"):
			examples, inExample = append(examples, line), true
		case line == "":
			inExample = false
		case inExample:
			examples[len(examples)-1] += "\n" + line
		}
		inExample = inExample && !endsString
	}
	return examples
}

// cutDocstringEnd takes the triple quotes off a line, and reports whether it ended with them.
func cutDocstringEnd(line string) (text string, ends bool) {
	for _, quotes := range []string{`"""`, "'''"} {
		rest, found := strings.CutSuffix(line, quotes)
		line, ends = strings.TrimPrefix(rest, quotes), ends || found
	}
	return strings.TrimSpace(line), ends
}
