package claude

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/core/tool"
)

// toolNames returns what Claude Code calls a tool, then the other names that a
// matcher may know it by. servers are the MCP servers, sorted.
func toolNames(name string, servers []string) []string {
	switch name {
	case "task", "delegate_task":
		return []string{"Task", "Agent", name}
	case "apply_patch": // a guard on edits must not miss it
		return []string{"ApplyPatch", "Edit", "Write", "MultiEdit", name}
	}
	theirs, same := claude.ToolName(name)
	if same {
		return []string{theirs, name}
	}
	for _, server := range slices.Backward(servers) { // git_hub before git
		if rest, ok := strings.CutPrefix(name, server+"_"); ok {
			return []string{"mcp__" + server + "__" + rest, name}
		}
	}
	if theirs != "" {
		return []string{camel("_" + name), theirs, name}
	}
	return []string{camel("_" + name), name}
}

// toolInput returns a call's arguments as Claude Code spells them.
func toolInput(args string, foreign bool) map[string]any {
	object, _ := tool.Object(args)
	input := map[string]any{}
	for key, value := range object {
		if !foreign {
			key = snake(key)
		}
		input[key] = value
	}
	return input
}

// toolArgs lays a hook's changes over a call's arguments. Ours come in both
// styles, so a new key is given in both; a tool ignores the one it does not know.
func toolArgs(args string, updated map[string]any, foreign bool) string {
	object, _ := tool.Object(args)
	for key, value := range updated {
		if object[key] = value; !foreign {
			object[camel(key)] = value
		}
	}
	encoded, _ := json.Marshal(object) // it came from JSON
	return string(encoded)
}

func snake(name string) string {
	var b strings.Builder
	for _, r := range name {
		if unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func camel(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		if word := words[i]; word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}
