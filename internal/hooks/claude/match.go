package claude

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/workspace"
)

// A matcher tests the names by which a tool or an event is known.
type matcher func(names []string) bool

// newMatcher reads text in each way that it may be meant: as a list of names or
// wildcards, or a regular expression for a whole name, in any case; and, if it is
// more than a list of names, as a regular expression for any part of one.
// It compiles them when first used.
func newMatcher(text string) matcher {
	if text == "" || text == "*" {
		return func([]string) bool { return true }
	}
	compiled := sync.OnceValue(func() (all []*regexp.Regexp) {
		list := strings.NewReplacer(`\*`, ".*", `\|`, "|", ",", "|", " ", "").Replace(regexp.QuoteMeta(text))
		patterns := []string{"(?i)^(" + text + ")$", "(?i)^(" + list + ")$"}
		if strings.ContainsAny(text, `^$.+?([\`) {
			patterns = append(patterns, text)
		}
		for _, pattern := range patterns {
			if re, err := regexp.Compile(pattern); err == nil {
				all = append(all, re)
			}
		}
		return all
	})
	return func(names []string) bool {
		return slices.ContainsFunc(compiled(), func(re *regexp.Regexp) bool { return slices.ContainsFunc(names, re.MatchString) })
	}
}

// condition is a hook's "if", such as Bash(git push *) or Edit(*.ts).
type condition struct {
	tool     matcher
	kin      []string // the ids of further tools that it covers
	pattern  string
	narrowed bool // it has a pattern
}

func newCondition(h config.ClaudeHook) condition {
	name, pattern, narrowed := strings.Cut(strings.TrimSuffix(h.If, ")"), "(")
	c := condition{tool: newMatcher(name), pattern: pattern, narrowed: narrowed}
	// A skill refuses the same tools as an agent does. A command's pattern says nothing of the tools for its output.
	if h.Type == config.DenyHook && (!narrowed || !strings.EqualFold(name, "Bash")) {
		c.kin = claude.ToolIDs(name)
	}
	return c
}

// holds tests a call of the tool with this id. Where it cannot tell, the hook runs.
func (c condition) holds(w *workspace.Workspace, id string, names []string, input object) bool {
	if !c.tool(names) && !slices.Contains(c.kin, id) {
		return false
	}
	if !c.narrowed {
		return true
	}
	arguments, _ := input["tool_input"].(object)
	path, _ := arguments["file_path"].(string)
	var anchors claude.Anchors
	if path != "" && !filesys.Within(w.Root(), path) {
		anchors.Plain = []string{"/", w.Root()} // a bare name is meant at any depth, also outside the project
	}
	rules, err := anchors.Rules(config.Pos{}, fmt.Sprintf("%s(%s)", input["tool_name"], c.pattern), setup.Deny)
	if err != nil {
		return !errors.Is(err, claude.ErrException)
	}
	key := rules[0].Key
	target, _ := arguments[targetArgument(key)].(string)
	switch {
	case target == "":
		return true
	case key == policy.Bash:
		return slices.ContainsFunc(rules, func(r setup.Rule) bool { return runs(target, w.Dir(), r.Pattern) })
	}
	// The pattern fits if, as the only rule, it would deny the call.
	alone := policy.New(policy.Options{Root: w.Root(), Dir: w.Dir(), Home: w.Config().Paths.Home, Rules: lists.Map(rules, config.RuleOf)})
	return policy.Strictest(alone.For(policy.Agent{}).Judge(policy.Request{Key: key, Target: target})).Action == config.Deny
}

// targetArgument returns the argument of a call that the patterns of a rule's key are about.
func targetArgument(key string) string {
	return map[string]string{
		policy.Bash: "command", policy.Read: "file_path", policy.Edit: "file_path", policy.Task: "subagent_type",
		"webfetch": "url", "websearch": "query", "skill": "name",
	}[key]
}

// runs reports whether a shell line may run a command that fits pattern.
func runs(command, dir, pattern string) bool {
	line, err := shell.Analyse(command, dir, func(string) string { return "" })
	return err != nil || policy.Match(pattern, command) || slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		unknown := slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Unknown })
		return c.Dynamic || unknown && strings.HasPrefix(pattern, c.Name()+" ") ||
			policy.Match(pattern, c.Source) || policy.Match(pattern, shell.Join(c.Bare()))
	})
}
