package shell

import (
	"encoding/json"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// patchCommand is how models that were trained on another harness send a patch: its delimiter, its text, and the last line.
var patchCommand = text.Pattern(`(?s)^\s*apply_?patch\s*<<-?\s*['"]?(\w+)['"]?[ \t]*\n(.*)\n\s*(\w+)\s*$`)

// asPatch returns the arguments for apply_patch, if a call of bash does nothing but hand it a patch.
func asPatch(args string) (patchArgs string, ok bool) {
	var a bashArgs
	if !strings.Contains(args, "patch") || json.Unmarshal([]byte(args), &a) != nil || a.Workdir+a.Cwd != "" {
		return "", false
	}
	match := patchCommand().FindStringSubmatch(a.Command)
	if match == nil || match[1] != match[3] || strings.Contains("\n"+match[2]+"\n", "\n"+match[1]+"\n") {
		return "", false
	}
	encoded, _ := json.Marshal(map[string]string{"patchText": match[2]}) // strings always encode
	return string(encoded), true
}
