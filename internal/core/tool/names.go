package tool

import (
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// MaxName is the longest name of a tool that every provider takes.
const MaxName = 64

// PlainName puts _ for each character that some provider refuses in a tool's
// name. Gemini also wants a letter or an underscore first.
func PlainName(name string) string {
	return strings.Map(func(c rune) rune {
		if !text.Unplain(c) {
			return c
		}
		return '_'
	}, name)
}
