package agent

import (
	"strings"
	"testing"
)

func FuzzTemplate(f *testing.F) {
	f.Add("Fix $1 in @a.go, $ARGUMENTS[1] $NAME \\$2 ``!`no` `` !`echo $2`\n```!\ndate\n```", "one 'two' NAME=x", uint8(claudeCode))
	f.Fuzz(func(t *testing.T, template, typed string, kind uint8) {
		c := &Command{dialect: dialect(kind) % (codexPrompt + 1)}
		c.Template = template
		c.Expand(typed, func(command string) (string, error) {
			if !strings.Contains(template, "!`") && !strings.Contains(template, "```!") {
				t.Fatalf("ran %q, which the template does not ask for", command)
			}
			return "", nil
		})
	})
}
