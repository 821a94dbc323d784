package claude

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/policy/shell"
	"github.com/reeve/reeve/internal/workspace"
)

// matches tests a matcher in each way that one may be meant: as a list of names
// or wildcards, or a regular expression for a whole name, in any case; and, if
// it is more than a list of names, as a regular expression for any part of one.
func matches(matcher string, names []string) bool {
	if matcher == "" || matcher == "*" {
		return true
	}
	list := strings.NewReplacer(`\*`, ".*", `\|`, "|", ",", "|", " ", "").Replace(regexp.QuoteMeta(matcher))
	patterns := []string{"(?i)^(" + matcher + ")$", "(?i)^(" + list + ")$"}
	if strings.ContainsAny(matcher, `^$.+?([\`) {
		patterns = append(patterns, matcher)
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		re, err := regexp.Compile(pattern)
		return err == nil && slices.ContainsFunc(names, re.MatchString)
	})
}

// meets tests a hook's "if", such as Bash(git push *) or Edit(*.ts), on a call.
// Where it cannot tell, the hook runs.
func meets(condition string, w *workspace.Workspace, names []string, arguments map[string]any) bool {
	name, pattern, narrowed := strings.Cut(strings.TrimSuffix(condition, ")"), "(")
	if !matches(name, names) {
		return false
	}
	command, _ := arguments["command"].(string)
	path, _ := arguments["file_path"].(string)
	switch {
	case narrowed && names[0] == "Bash":
		return runs(command, w.Dir(), pattern)
	case narrowed && path != "" && !strings.ContainsAny(pattern, "[{"):
		switch pattern = strings.ReplaceAll(pattern, "**/", "*"); {
		case strings.HasPrefix(pattern, "~/"), strings.HasPrefix(pattern, "//"):
			pattern = w.Abs(pattern)
		case strings.Contains(strings.TrimSuffix(pattern, "/"), "/"):
			pattern = filepath.Join(w.Root(), pattern)
		default: // a bare name is meant at any depth
			pattern, path = "*"+filepath.Join("/", pattern), strings.TrimPrefix(path, w.Root())
		}
		return policy.Match(pattern, path) || policy.Match(pattern+"/*", path)
	}
	return true
}

// runs reports whether a shell line may run a command that fits pattern.
func runs(command, dir, pattern string) bool {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}
	line, err := shell.Analyse(command, dir, func(string) string { return "" })
	return err != nil || policy.Match(pattern, command) || slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		unknown := slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Unknown })
		return c.Dynamic || unknown && strings.HasPrefix(pattern, c.Name()+" ") ||
			policy.Match(pattern, c.Source) || policy.Match(pattern, shell.Join(c.Bare()))
	})
}
