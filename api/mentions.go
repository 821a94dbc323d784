package api

import (
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

var mention = text.Pattern("(?:^|[^\\w`])@(" + `"(?:[^"\\\n]|\\.)+"` + "|[^\\s,`]*[^\\s,`.])")

// Mentions returns each name that text gives as @name or @"a name", once.
func Mentions(text string) []string {
	if !strings.Contains(text, "@") {
		return nil
	}
	var names []string
	seen := map[string]bool{}
	for _, match := range mention().FindAllStringSubmatch(text, -1) {
		name := match[1]
		if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		} else if name = withoutPunctuation(name); name == "" {
			continue
		}
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// withoutPunctuation drops what ends the sentence or the brackets around a name.
func withoutPunctuation(name string) string {
	const stops = ".:;?!"
	if name = strings.TrimRight(name, stops); !strings.Contains(name, "(") {
		name = strings.TrimRight(name, stops+")")
	}
	return name
}
