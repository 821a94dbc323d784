package claude

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// Anchors says where the paths in a rule start. With the zero value they all
// start at the project's root.
type Anchors struct {
	setup.Place
	Slash []string // the folders that a leading / stands for
	Plain []string // the folders in which a path with no anchor starts
}

// counterparts pairs Claude Code's tools with the keys of reeve's rules, the closest first on each side.
func counterparts() [][2]string {
	return [][2]string{
		{"Bash", "bash"}, {"Read", "read"}, {"Edit", "edit"}, {"MultiEdit", "edit"}, {"Write", "write"},
		{"Glob", "glob"}, {"Grep", "grep ast_grep_search"}, {"WebFetch", "webfetch"}, {"WebSearch", "websearch codesearch"},
		{"Task", "task"}, {"Agent", "task"}, {"Skill", "skill"}, {"TodoWrite", "todowrite"}, {"AskUserQuestion", "question"},
		{"LSP", "lsp lsp_*"}, {"EnterPlanMode", "plan_enter"}, {"ExitPlanMode", "plan_exit"},
		{"ListMcpResourcesTool", "list_mcp_resources list_mcp_resource_templates"}, {"ReadMcpResourceTool", "read_mcp_resource"},
		{"TaskOutput", "background_output"}, {"TaskStop", "background_cancel"},
	}
}

// keys returns the keys of reeve's rules for one of Claude Code's tools, or nil.
func keys(tool string) []string {
	for _, pair := range counterparts() {
		if strings.EqualFold(pair[0], tool) {
			return strings.Fields(pair[1])
		}
	}
	return nil
}

// ToolName returns the tool of Claude Code's that does the job of one of reeve's, if there is one.
// Same reports whether reeve's is its closest counterpart, and so goes by that name.
func ToolName(id string) (name string, same bool) {
	for _, pair := range counterparts() {
		for i, key := range strings.Fields(pair[1]) {
			if ok, _ := path.Match(key, id); ok { // the keys are valid patterns
				return pair[0], i == 0
			}
		}
	}
	return "", false
}

// absentTools are Claude Code's tools that reeve has nothing like.
const absentTools = "notebookedit notebookread ls powershell cd monitor slashcommand todoread bashoutput killshell killbash " +
	"artifact croncreate crondelete enterworktree remotetrigger sendmessage senduserfile toolsearch workflow"

// ErrNoSuchTool says that a rule is about a tool that reeve lacks. As a
// restriction it therefore holds.
var ErrNoSuchTool = errors.New("reeve has no such tool")

// ErrException says that a rule is an exception to others, which apply without it.
var ErrException = errors.New("an exception with ! is not made, so the rules before it hold in full")

// Rules translates one rule, such as Bash(git push:*). The error is
// [ErrNoSuchTool], [ErrException] or a [*syntax.Error].
func (a Anchors) Rules(at syntax.Pos, written, action string) ([]setup.Rule, error) {
	written = strings.TrimSpace(written)
	base := setup.Rule{Pos: at, Pattern: "*", Action: action, Written: written}
	name, specifier, scoped := strings.Cut(written, "(")
	name = strings.TrimSpace(name)
	specifier, closed := strings.CutSuffix(specifier, ")")
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-*", r)
	}
	isMCP := strings.HasPrefix(name, "mcp__")
	if name == "" || !isMCP && strings.ContainsFunc(name, odd) || scoped && !closed {
		return nil, at.Errorf("write it as Tool or Tool(pattern), such as Bash(rm *) or Read(./.env)", "%q is not a rule", written)
	}
	specifier = strings.TrimSpace(strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(specifier))
	if specifier == "*" || specifier == ":*" {
		specifier = ""
	}
	tool := strings.ToLower(name)
	switch {
	case isMCP && specifier != "":
		return nil, cannot(base, "rules cannot see the arguments of an MCP tool", "name the tool alone")
	case isMCP:
		return withKeys(base, ServerKey(name)), nil
	case strings.Contains(name, "*"):
		return globbedTools(base, tool, specifier)
	case keys(tool) == nil && !text.Among(tool, absentTools):
		return nil, unknownTool(base, name, specifier)
	case specifier != "":
		return a.scoped(base, tool, specifier)
	case keys(tool) == nil:
		return nil, ErrNoSuchTool
	case tool == "write" && action == setup.Allow:
		return withKeys(base, "edit"), nil
	}
	return withKeys(base, keys(tool)...), nil
}

func cannot(r setup.Rule, why, remedy string) error {
	return r.Errorf(remedy, "%s cannot be applied: %s", r.Written, why)
}

func withKeys(base setup.Rule, keys ...string) (rules []setup.Rule) {
	for _, base.Key = range keys {
		rules = append(rules, base)
	}
	return rules
}

func withPatterns(base setup.Rule, key string, patterns ...string) (rules []setup.Rule) {
	base.Key = key
	for _, base.Pattern = range slices.Compact(patterns) {
		rules = append(rules, base)
	}
	return rules
}

// ServerKey returns reeve's key for mcp__server or mcp__server__tool.
func ServerKey(name string) string {
	server, tool, named := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__")
	if !named || tool == "" || tool == ".*" {
		tool = "*"
	}
	if server == "*" && tool == "*" {
		return setup.AnyServer
	}
	return setup.ToolKey(server, tool)
}

// globbedTools translates a rule whose tool has a wildcard, which may only restrict.
func globbedTools(base setup.Rule, glob, specifier string) (rules []setup.Rule, _ error) {
	switch {
	case base.Action == setup.Allow || specifier != "":
		return nil, cannot(base, "a wildcard in a tool's name can only deny or ask, and takes no pattern", "name each tool")
	case glob == "*":
		return withKeys(base, "*"), nil
	}
	var found []string
	for _, pair := range counterparts() {
		if ok, _ := path.Match(glob, strings.ToLower(pair[0])); ok { // the glob holds only letters, digits and stars
			found = append(found, strings.Fields(pair[1])...)
		}
	}
	if ok, _ := path.Match(glob, "mcp__server__tool"); ok {
		found = append(found, setup.AnyServer)
	}
	if slices.Sort(found); found == nil {
		return nil, ErrNoSuchTool
	}
	return withKeys(base, slices.Compact(found)...), nil
}

// unknownTool takes a plain name in capitals for one of Claude Code's many tools
// that reeve lacks. Anything else was meant for a tool that reeve has.
func unknownTool(base setup.Rule, name, specifier string) error {
	for _, known := range []string{"Bash", "Read", "Edit", "Write", "WebFetch", "WebSearch"} {
		if bind.Resembles(name, known) {
			return cannot(base, "no tool is called "+name, "write "+known)
		}
	}
	if base.Action != setup.Allow && (specifier != "" || !unicode.IsUpper(rune(name[0]))) {
		return cannot(base, "no tool is called "+name, "name a tool, as in Bash(rm *), Read(./.env) or Edit(docs/**)")
	}
	return ErrNoSuchTool
}

func (a Anchors) scoped(base setup.Rule, tool, specifier string) ([]setup.Rule, error) {
	parameter, value, _ := strings.Cut(specifier, ":")
	parameter, value = strings.TrimSpace(parameter), strings.TrimSpace(value)
	switch {
	case value == "" || value == "*" && parameter == "command":
	case slices.Contains([]string{"command", "file_path", "path", "url", "subagent_type", "skill"}, parameter) && value != "*":
		specifier = value
	case parameter == "timeout" && value == "*": // the program of that name
	case slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "timeout", "model", "isolation"}, parameter):
		return nil, cannot(base, "rules cannot see the argument "+parameter, "restrict the whole tool, or remove the rule")
	}
	switch tool {
	case "bash":
		return withPatterns(base, "bash", prefixes(specifier, base.Action)...), nil
	case "read", "glob", "grep", "ls", "notebookread":
		return a.paths(base, "read", specifier)
	case "edit", "write", "multiedit", "notebookedit":
		return a.paths(base, "edit", specifier)
	case "webfetch":
		return address(base, specifier), nil
	case "task", "agent":
		var names []string
		for name := range strings.SplitSeq(specifier, ",") {
			name = strings.TrimSpace(name)
			names = append(names, name, strings.TrimSuffix(strings.ToLower(name), "-purpose"))
		}
		return withPatterns(base, "task", names...), nil
	case "skill":
		name, _, _ := strings.Cut(strings.TrimPrefix(specifier, "/"), " ")
		return withPatterns(base, "skill", name, strings.TrimSuffix(name, ":*")), nil
	case "websearch":
		return withPatterns(base, "websearch", specifier), nil
	}
	if keys(tool) == nil {
		return nil, ErrNoSuchTool
	}
	return nil, cannot(base, "that tool takes no pattern", "name the tool alone")
}

// Restricted returns the wildcard patterns that Claude Code's reading of a restriction on commands or addresses
// comes to. It returns none for a host, which is not a wildcard pattern.
func Restricted(key, pattern string) (patterns []string) {
	if key == "bash" {
		return prefixes(pattern, setup.Deny)
	}
	for _, rule := range address(setup.Rule{}, pattern) {
		if rule.Syntax == setup.Wildcard {
			patterns = append(patterns, rule.Pattern)
		}
	}
	return patterns
}

// prefixes spells a command's pattern in reeve's wildcards. A final :* is a word
// boundary, but people also write it after an unfinished word, as in dd if=:* or
// npm run db:*, and a restriction must catch those too.
func prefixes(pattern, action string) []string {
	prefix, ok := strings.CutSuffix(pattern, ":*")
	if !ok {
		return []string{pattern}
	}
	prefix = strings.TrimSpace(prefix)
	switch {
	case action == setup.Allow:
		return []string{prefix + " *"}
	case strings.HasSuffix(prefix, "="):
		return []string{prefix + "*"}
	}
	return []string{prefix + " *", prefix + ":*"}
}

func address(base setup.Rule, specifier string) []setup.Rule {
	host, _ := strings.CutPrefix(specifier, "domain:")
	switch host = strings.TrimSpace(host); {
	case host == "*":
	case strings.Contains(host, "://"):
		return withPatterns(base, "webfetch", host, strings.TrimRight(host, "/*")+"/*")
	case strings.Contains(host, "/"):
		return withPatterns(base, "webfetch", "http://"+host+"*", "https://"+host+"*")
	default:
		base.Syntax = setup.Host
	}
	return withPatterns(base, "webfetch", host)
}

// paths translates a pattern in the manner of .gitignore.
func (a Anchors) paths(base setup.Rule, key, pattern string) ([]setup.Rule, error) {
	if strings.HasPrefix(pattern, "!") {
		return nil, ErrException
	}
	pattern = strings.TrimSuffix(pattern, ":*")
	if !doublestar.ValidatePattern(pattern) {
		return nil, cannot(base, "a bracket is never closed", `close it, or write a literal one as \\[`)
	}
	base.Syntax = setup.Glob
	return withPatterns(base, key, a.globs(pattern, base.Action != setup.Allow)...), nil
}

func (a Anchors) globs(pattern string, restricts bool) (globs []string) {
	from := func(dirs []string, pattern string) {
		if dirs == nil {
			globs = append(globs, path.Clean(strings.TrimPrefix(pattern, "/")))
		}
		for _, dir := range dirs {
			globs = append(globs, a.Anchor(dir, pattern))
		}
	}
	first, rest, _ := strings.Cut(pattern, "/")
	_, inHome := setup.CutHome(pattern)
	switch {
	case strings.HasPrefix(pattern, "//"):
		from([]string{"/"}, pattern)
	case inHome:
		if a.Home == "" {
			return []string{path.Join("~", rest)}
		}
		from([]string{a.Home}, rest)
	case first == "":
		// Claude Code does not take /etc/passwd for an absolute path, but its author did.
		if from(a.Slash, pattern); restricts && a.meantAbsolute(pattern) {
			from([]string{"/"}, pattern)
		}
	default:
		pattern = path.Clean(pattern)
		name := pattern
		if restricts {
			name = strings.TrimSuffix(name, "/**")
		}
		if !strings.Contains(name, "/") && name != ".." && name != "." && name != "**" {
			pattern = "**/" + pattern
		}
		from(a.Plain, pattern)
	}
	return globs
}

// meantAbsolute reports whether a pattern with one leading slash names a folder
// of the user's own by its full path.
func (a Anchors) meantAbsolute(pattern string) bool {
	return a.Home != "" && (strings.HasPrefix(pattern, a.Home+"/") || strings.HasPrefix(pattern, a.Root+"/"))
}

// ToolIDs returns the ids of reeve's tools that do the job of one of Claude
// Code's, in lower case and with * as a wildcard.
func ToolIDs(name string) []string {
	switch name = strings.ToLower(name); name {
	case "edit", "multiedit":
		return []string{"edit", "apply_patch", "ast_grep_replace", "lsp_rename"}
	case "bash":
		return []string{"bash", "background_output", "background_input", "background_cancel"}
	case "task", "agent":
		return []string{"task", "delegate_task"}
	case "websearch":
		return []string{name}
	}
	if strings.HasPrefix(name, "mcp__") {
		return []string{strings.Replace(ServerKey(name), setup.AnyServer, "*_*", 1)}
	}
	if ids := keys(name); ids != nil {
		return ids
	}
	return []string{name}
}
