package config

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/pathglob"
)

// Others is what Claude Code's and Codex's files come to, beyond the settings and
// rules that they add to. Whatever needs trust and lacks it is left out.
type Others struct {
	Claude, Codex *setup.Setup // as they were read, trusted or not

	Variables []string      // for commands, hooks and servers, as NAME=value
	Text      []setup.Value // standing instructions
	// NoYes is the setting that forbids --yes, and NoCommandShell the one that forbids
	// shell commands in slash commands. Confined requires a sandbox.
	NoYes, NoCommandShell, Confined *Pos
	Models                          setup.ModelLimits

	hidden     []setup.Hidden
	forServers Rules // these hold for each MCP server; their keys are not yet set
	modeServer Rules // the same, for what no rule names
	overruled  map[overruled]string
}

func (o *Others) all() []*setup.Setup {
	return slices.DeleteFunc([]*setup.Setup{o.Codex, o.Claude}, func(s *setup.Setup) bool { return s == nil })
}

// limitModels takes in one file's limits. The lists of allowed models add up, so adding to one is a grant.
func (o *Others) limitModels(more setup.ModelLimits, grants bool) {
	m := &o.Models
	if more.Available != nil && (grants || m.Available == nil) {
		m.Available, m.Allowed = more.Available, append(m.Allowed, more.Allowed...)
	}
	m.Exact, m.Denied = m.Exact || more.Exact, append(m.Denied, more.Denied...)
}

// Hides reports whether commands must not see a variable.
func (o *Others) Hides(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(o.hidden, func(h setup.Hidden) bool {
		return h.Others != slices.ContainsFunc(h.Patterns, func(pattern string) bool {
			matches, _ := path.Match(strings.ToUpper(pattern), name) // a bad pattern names no variable
			return matches
		})
	})
}

// RuleOf returns another program's rule as one of reeve's.
func RuleOf(r setup.Rule) Rule {
	return Rule{
		Key: r.Key, Pattern: r.Pattern, Action: Action(r.Action), Mapped: r.Pattern != "*", File: r.File, Line: r.Line,
		Written: r.Written, Syntax: r.Syntax, Except: r.Except, Unless: r.Unless, Direct: r.Direct,
	}
}

// gatherVariables comes before the layers are decoded, since their placeholders may name these.
func (l *loader) gatherVariables() {
	for _, layer := range l.layers {
		if s := layer.source; s != nil && (!s.Project || l.Trusted) {
			for _, v := range s.Variables.Members() {
				// Neither program expands a value, but a PATH that names the old one is useless as it stands.
				before := l.variable(layer, v.Key)
				value := v.Text
				if strings.HasSuffix(v.Key, "PATH") {
					value = strings.NewReplacer("${"+v.Key+"}", before, "$"+v.Key, before, "${HOME}", l.Paths.Home, "$HOME", l.Paths.Home).Replace(value)
				}
				l.Others.Variables = append(l.Others.Variables, v.Key+"="+value)
			}
		}
	}
}

// variable returns a variable as a layer sees it.
func (l *loader) variable(layer *layer, name string) string {
	if layer.source == nil {
		return l.Env(name)
	}
	for _, entry := range slices.Backward(l.Others.Variables) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	if name == "CLAUDE_PROJECT_DIR" {
		return l.Paths.Root
	}
	return l.Env(name)
}

// applyOthers lays the other programs' rules around reeve's own: their modes and
// allows below, where any rule of reeve's outranks them, and their restrictions
// above, where none does.
func (l *loader) applyOthers() {
	o := &l.Others
	var modes []*setup.Mode
	var allows, firm Rules
	for _, program := range o.all() {
		modes = append(modes, l.modesOf(program)...)
		o.NoYes, o.Confined = cmp.Or(program.NoYes, o.NoYes), cmp.Or(program.Confined, o.Confined)
		o.NoCommandShell = cmp.Or(program.NoCommandShell, o.NoCommandShell)
		if program.Offline != nil {
			l.Sandbox.Network = new(false)
		}
		for _, s := range program.Sources {
			grants := !s.Project || l.Trusted
			for _, r := range s.Rules {
				switch rule := RuleOf(r); {
				case rule.Action != Allow && rule.Key == setup.AnyServer:
					rule.Firm = true
					o.forServers = append(o.forServers, rule)
				case rule.Action != Allow:
					rule.Firm = true
					firm = append(firm, rule)
				case grants:
					allows = append(allows, rule)
				}
			}
			o.limitModels(s.Models, grants)
			o.hidden, o.Text = append(o.hidden, s.Hidden...), append(o.Text, s.Text...)
			if grants {
				allows = append(allows, l.openFolders(s.Folders)...)
				for _, host := range s.Hosts {
					for _, pattern := range setup.HostPatterns(host.Text) {
						allows = append(allows, RuleOf(setup.Rule{
							Pos: host.Pos, Key: setup.Network, Pattern: pattern, Action: setup.Allow, Syntax: setup.Host, Written: "the host " + host.Text,
						}))
					}
				}
			}
		}
		firm = append(firm, l.shareFolders(program)...)
	}
	if o.Confined != nil {
		l.Sandbox.Mode = "required"
	}
	unnamed := modeRules(modes)
	if i := slices.IndexFunc(unnamed, func(r Rule) bool { return r.Key == "webfetch" }); i >= 0 {
		o.modeServer = Rules{unnamed[i]}
	}
	if slices.ContainsFunc(modes, func(m *setup.Mode) bool { return m.Plan }) && l.merged(isUsers).Get("default_agent") == nil {
		l.DefaultAgent = "plan"
	}
	l.Permission = slices.Concat(unnamed, allows, l.Permission, firm)
	servers := l.MCP
	l.MCP = nil
	l.AddServers(servers)
}

// modesOf returns the modes of a program that hold: the strongest file's, and
// any of an untrusted project's after it, which can therefore only tighten.
func (l *loader) modesOf(program *setup.Setup) (modes []*setup.Mode) {
	for _, s := range program.Sources {
		switch {
		case s.Mode == nil:
		case s.Project && !l.Trusted:
			tightens := *s.Mode
			if len(modes) > 0 {
				tightens.Paths = nil
			}
			modes = append(modes, &tightens)
		default:
			for _, weaker := range modes {
				l.Others.overrule(weaker.Pos, "", "the mode in "+s.Mode.String()+" outranks it")
			}
			modes = []*setup.Mode{s.Mode}
		}
	}
	return modes
}

// readingCommands only read, so no mode asks about them. What they are given is still judged.
const readingCommands = "cat,cd,diff,du,echo,file,find,grep,head,ls,printf,pwd,rg,stat,tail,test,tree,true,wc,which," +
	"git blame,git diff,git log,git ls-files,git rev-parse,git show,git status,git branch --list,git branch --show-current"

// editingCommands count as edits, so a mode that accepts edits accepts them.
const editingCommands = "cp,mkdir,mv,rm,rmdir,sed,touch"

// modeRules returns the verdicts on what no other rule names.
func modeRules(modes []*setup.Mode) (rules Rules) {
	strictest := func(key string, verdict func(*setup.Mode) string) (rule Rule, ok bool) {
		for _, m := range modes {
			if action := verdict(m); setup.Stricter(string(rule.Action), action) != string(rule.Action) {
				rule = Rule{Key: key, Pattern: "*", Action: Action(action), File: m.File, Line: m.Line, Written: m.Written, Direct: key == "edit" && !m.Confines}
			}
		}
		return rule, rule.Action != ""
	}
	free := readingCommands + "," + editingCommands
	if edit, ok := strictest("edit", func(m *setup.Mode) string { return m.Edit }); ok {
		rules, free = append(rules, edit), readingCommands
	}
	if run, ok := strictest("bash", func(m *setup.Mode) string { return m.Run }); ok {
		run.Mapped = true
		rules = append(rules, run)
		reads := run
		reads.Action = Allow
		for command := range strings.SplitSeq(free, ",") {
			reads.Pattern = command + " *"
			rules = append(rules, reads)
		}
		for _, run.Pattern = range []string{"find *-delete*", "find *-fprint*", "git *--output*", "rg *--pre*", "tree *-o *"} {
			rules = append(rules, run)
		}
	}
	if reach, ok := strictest("webfetch", func(m *setup.Mode) string { return m.Reach }); ok {
		for _, reach.Key = range []string{"webfetch", "websearch", "codesearch"} {
			rules = append(rules, reach)
		}
	}
	for _, m := range modes {
		for _, r := range m.Paths {
			rules = append(rules, RuleOf(r))
		}
	}
	return rules
}

// Unnamed returns an agent's [Agent.Unnamed], with the verdict on the web repeated for each MCP server.
func (c *Config) Unnamed(a Agent) Rules {
	rules := slices.Clone(a.Unnamed)
	if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Key == "webfetch" }); i >= 0 {
		for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
			rule := rules[i]
			rule.Key = setup.ToolKey(name, "*")
			rules = append(rules, rule)
		}
	}
	return rules
}

// openFolders lets agents and their commands work in folders outside the project.
func (l *loader) openFolders(folders []setup.Value) (rules Rules) {
	for _, folder := range folders {
		if dir := filesys.Resolve(folder.Text); !filesys.Within(l.Paths.Root, dir) {
			rules = append(rules, Rule{
				Key: "external_directory", Pattern: pathglob.Escape(dir), Action: Allow, Mapped: true, Syntax: setup.Glob,
				File: folder.File, Line: folder.Line, Written: "the folder " + folder.Text,
			})
			if filesys.IsDir(dir) {
				l.Sandbox.Writable = append(l.Sandbox.Writable, dir)
			}
		}
	}
	return rules
}

// shareFolders lets agents read a program's plugins, skills and memory, and returns the rules that keep those unchanged.
func (l *loader) shareFolders(program *setup.Setup) (firm Rules) {
	dirs := []string{program.Memory}
	for _, plugin := range program.Plugins {
		dirs = append(dirs, plugin.Root)
	}
	if program == l.Others.Codex && l.Codex && filesys.IsDir(program.Home) {
		dirs = append(dirs, program.Home+"/skills")
		firm = append(firm, Rule{
			Key: "read", Pattern: pathglob.Escape(filesys.Resolve(program.Home)) + "/auth.json", Action: Deny, Mapped: true, Firm: true, Syntax: setup.Glob,
			Written: "Codex's stored tokens",
		})
	}
	for _, dir := range dirs {
		if dir == "" || !filesys.IsDir(dir) {
			continue
		}
		if dir = filesys.Resolve(dir); filesys.Within(l.Paths.Root, dir) {
			continue // it is what the user is working on
		}
		if l.References == nil {
			l.References = map[string]Reference{}
		}
		l.References[dir] = Reference{Path: dir, Hidden: true}
		firm = append(firm, Rule{
			Key: "edit", Pattern: pathglob.Escape(dir), Action: Deny, Mapped: true, Firm: true, Syntax: setup.Glob, Written: program.Program + "'s own files",
		})
	}
	return firm
}

// AddServers adds MCP servers to settings that are not yet in use, under the other
// programs' lists of servers and their rules for every server.
func (c *Config) AddServers(servers map[string]api.MCPServer) {
	if len(servers) > 0 && c.MCP == nil {
		c.MCP = map[string]api.MCPServer{}
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		if list := c.Others.refusing(name, server); list != nil && server.On() {
			server.Enabled = new(false)
			c.Others.overrule(Pos{}, name, fmt.Sprintf("the list in %s keeps it from starting", list.Pos))
		}
		c.MCP[name] = server
		keyed := func(rules Rules) Rules {
			rules = slices.Clone(rules)
			for i := range rules {
				rules[i].Key = setup.ToolKey(name, "*")
			}
			return rules
		}
		if len(c.Others.modeServer)+len(c.Others.forServers) > 0 {
			c.Permission = slices.Concat(keyed(c.Others.modeServer), c.Permission, keyed(c.Others.forServers))
		}
	}
}

// refusing returns the first list that keeps a server from starting, or nil.
func (o *Others) refusing(name string, server api.MCPServer) *setup.ServerList {
	picks := func(s setup.Server) bool {
		address, _ := regexp.Compile("(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(s.URL), `\*`, ".*") + "(/.*)?$") // it is quoted
		return (s.Name == "" || s.Name == name) && (len(s.Command) == 0 || slices.Equal(s.Command, server.Command)) &&
			(s.Program == "" || len(server.Command) > 0 && s.Program == server.Command[0]) && (s.URL == "" || address != nil && address.MatchString(server.URL))
	}
	for _, program := range o.all() {
		for i, list := range program.Servers {
			if slices.ContainsFunc(list.Servers, picks) != list.Only {
				return &program.Servers[i]
			}
		}
	}
	return nil
}
