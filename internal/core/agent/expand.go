package agent

import (
	"strings"

	"github.com/reeve/reeve/api"
)

// Expand fills in the command's template and returns the prompt, with the names
// that it mentions as @name. If any of what was typed has no place in the
// template, all of it is appended.
//
// Each !`command` of the template is replaced by what shell returns for it, or
// by a note if shell fails. Arguments reach such a command only as quoted words,
// and neither they nor its output are searched for more commands.
func (c *Command) Expand(text string, shell func(command string) (string, error)) (prompt string, mentions []string) {
	pieces := c.pieces()
	args := parseArguments(text, c, pieces)
	var out, prose strings.Builder
	write := func(s string) {
		out.WriteString(s)
		prose.WriteString(s + "\n")
	}
	for _, p := range pieces {
		if !p.shell {
			write(args.fill(p.text))
			continue
		}
		output, err := args.quoteInto(p.text)
		if err == nil {
			output, err = shell(output)
		}
		if err != nil {
			output = "[`" + p.text + "` was not run: " + err.Error() + "]"
		}
		out.WriteString(strings.TrimRight(output, "\r\n"))
	}
	if args.unused {
		write("\n\n" + text)
	}
	return strings.TrimSpace(out.String()), api.Mentions(prose.String())
}
