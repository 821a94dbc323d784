package instructions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/hook"
	"github.com/reeve/reeve/internal/text"
	"github.com/reeve/reeve/internal/tool"
)

// folderEvent records the working folder whose README the session was offered.
const folderEvent chat.Kind[string] = "folder"

func readme(cfg *config.Config) hook.Hook {
	const name = "directory-readme-injector"
	o := &struct {
		MaxBytes int `json:"max_bytes" min:"1"`
	}{MaxBytes: 4096}
	return hook.Hook{Name: name, Chain: hook.PreLLM, Priority: 110, Options: o, Run: func(_ context.Context, in *hook.Input) (hook.Outcome, error) {
		w := in.Workspace
		if last, _ := folderEvent.Last(in.Log); in.Level > 1 || last == w.Dir() {
			return hook.Outcome{}, nil
		}
		out := hook.Emit(folderEvent.New(w.Dir()))
		var candidates []string
		for _, dir := range slices.Backward(cfg.Paths.Chain()) {
			for _, file := range []string{"README.md", "readme.md", "Readme.md", "README.rst", "README.txt", "README"} {
				candidates = append(candidates, dir+"/"+file)
			}
		}
		if i := slices.IndexFunc(candidates, exists); i >= 0 {
			data, _ := w.Peek(candidates[i], 2*o.MaxBytes+4) // twice, for UTF-16; what may not be read is left out
			if start := strings.TrimSpace(text.Head(config.DecodeText(data), o.MaxBytes)); start != "" {
				out.Events = append(out.Events, chat.Reminder(name, fmt.Sprintf("For background only, %s starts:\n%s", w.Rel(candidates[i]), start)))
			}
		}
		return out, nil
	}}
}

func preferences(user config.User) hook.Hook {
	return hook.Hook{Name: "user-preferences", Chain: hook.PreLLM, Priority: 130, System: func(context.Context, *tool.Scope) ([]chat.Section, error) {
		var lines []string
		for _, line := range [][2]string{
			{"The user's name is %s.", user.Name},
			{"Reply in %s.", user.Language.Communication},
			{"Write documents in %s.", user.Language.Documents},
		} {
			if line[1] != "" {
				lines = append(lines, fmt.Sprintf(line[0], line[1]))
			}
		}
		return []chat.Section{{Name: "user", Text: strings.Join(lines, " ")}}, nil
	}}
}
