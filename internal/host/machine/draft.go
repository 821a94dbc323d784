package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
)

// Draft is the outline of a new agent.
type Draft struct {
	Name, Description, Mode, Model string
	// Allow, unless it is nil, names the only tools that the agent may use.
	Allow []string
}

// File returns the name and the text of the agent's Markdown file. Without a
// Name, the agent is called after the start of its description.
func (d Draft) File() (name, content string, err error) {
	description := text.Line(d.Description, agent.MaxDescription)
	if description == "" {
		return "", "", errors.New("an agent needs a description; give one with --description")
	}
	separator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	words := strings.FieldsFunc(strings.ToLower(description), separator)
	name = cmp.Or(d.Name, strings.Join(words[:min(len(words), 3)], "-"))
	if name == "" || strings.ContainsFunc(strings.ReplaceAll(name, "-", ""), separator) {
		return "", "", fmt.Errorf("%q cannot name an agent; use letters, digits, - and _", name)
	}
	var b strings.Builder
	fmt.Fprintf(&b, "---\ndescription: %q\nmode: %s\n", description, d.Mode)
	if d.Model != "" {
		fmt.Fprintf(&b, "model: %q\n", d.Model)
	}
	if d.Allow != nil {
		b.WriteString("permission:\n  \"*\": deny\n")
		for _, key := range permissionKeys(d.Allow) {
			fmt.Fprintf(&b, "  %q: allow\n", key)
		}
	}
	fmt.Fprintf(&b, "---\nYour job: %s\n\nRead the relevant code first, keep to this job, and end by saying what you did and how you checked it.\n", description)
	return name + ".md", b.String(), nil
}

func permissionKeys(tools []string) (keys []string) {
	for _, name := range tools {
		key := strings.ToLower(strings.TrimSpace(name))
		if key == "write" || key == "apply_patch" {
			key = policy.Edit
		}
		if key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
