package config

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// restrictionInBody returns an error if an agent's restrictions stand outside its
// frontmatter: behind other text, or after a fence that came too early.
func restrictionInBody(start Pos, body string, hasFrontmatter bool) error {
	const looked = 60
	lines := strings.SplitN(body, "\n", looked+1)
	lines = lines[:min(len(lines), looked)]
	if hasFrontmatter { // prose may then give examples, so only a run of keys at the very start counts
		prose := slices.IndexFunc(lines, func(line string) bool {
			return strings.TrimSpace(line) != "" && !isFence(line) && keyOf(line) == "" && line[0] != ' ' && line[0] != '\t'
		})
		if prose >= 0 {
			lines = lines[:prose]
		}
	}
	i, found := restrictionIn(lines, !hasFrontmatter)
	if !found {
		return nil
	}
	start.Line += i
	return start.Errorf("put it between two lines of --- at the very top of the file", "this is not in the frontmatter, so it would restrict nothing")
}

// restrictionIn finds the first of the lines that would restrict an agent if it were a key of its frontmatter.
func restrictionIn(lines []string, indented bool) (int, bool) {
	for i, line := range lines {
		if indented {
			line = strings.TrimSpace(line)
		}
		key := keyOf(line)
		value := strings.TrimSpace(strings.TrimPrefix(line, key+":"))
		switch key {
		case "permission", "permissions", "tools":
			next := strings.TrimSpace(strings.Join(lines[i+1:min(i+2, len(lines))], ""))
			if value == "" && (strings.Contains(next, ":") && !strings.HasPrefix(next, "-") || key == "tools" && isToolList(strings.TrimPrefix(next, "-"))) ||
				strings.HasPrefix(value, "{") || value == string(Deny) || key == "tools" && isToolList(value) {
				return i, true
			}
		case "disallowedTools", "permissionMode":
			return i, true
		}
	}
	return 0, false
}

// isToolList reports whether a value starts as a list of tools does.
func isToolList(value string) bool {
	first, _, _ := strings.Cut(strings.Trim(value, ` []"'`), ",")
	first, _, _ = strings.Cut(first, "(")
	return text.Among(strings.ToLower(strings.Trim(first, `"' `)), ruleKeys)
}
