package claude

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// maxState bounds ~/.claude.json, which also holds Claude Code's history.
const maxState = 64 << 20

// state is what reeve needs of ~/.claude.json.
type state struct {
	servers  *syntax.Node   // the user's, for every project
	projects []*syntax.Node // the entries for this project
}

func (r *reader) readState() (s state) {
	path := filepath.Join(r.at.Home, ".claude.json")
	if r.at.Env("CLAUDE_CONFIG_DIR") != "" {
		path = filepath.Join(r.Home, ".claude.json")
	}
	text, err := r.at.Read(path, maxState)
	if errors.Is(err, fs.ErrNotExist) {
		return s
	}
	if err == nil {
		s, err = parseState(path, text, slices.Compact([]string{r.at.Checkout, r.at.Root, r.at.Dir}))
	}
	if err != nil {
		if r.Warn(syntax.Pos{File: path}, "", problem(err)+" (its MCP servers are left out)"); strings.Contains(text, `"disabledMcp`) && !r.off.NoServers {
			r.Check(err) // servers that the user refused would start
		}
		return state{}
	}
	r.Ignore(syntax.Pos{File: path}, "the other keys", "Claude Code's own state, and other projects")
	return s
}

// parseState parses only the parts that matter if the file is laid out as Claude
// Code writes it, since it is often megabytes long.
func parseState(path, text string, dirs []string) (s state, err error) {
	escapable := func(r rune) bool { return r > unicode.MaxASCII || r < ' ' || r == '"' || r == '\\' }
	laidOut := strings.HasPrefix(text, "{\n  \"") && strings.HasSuffix(strings.TrimSpace(text), "\n}") &&
		(!strings.Contains(text, `"projects"`) || strings.Contains(text, "\n  \"projects\": {\n    \"")) &&
		!strings.Contains(text, `\/`) && !strings.ContainsFunc(strings.Join(dirs, ""), escapable)
	member := func(start string) *syntax.Node {
		before, after, found := strings.Cut(text, start)
		var value json.RawMessage
		if !found || !laidOut {
			return nil
		}
		laidOut = json.NewDecoder(strings.NewReader(after)).Decode(&value) == nil
		n, _ := syntax.ParseJSON(path, string(value)) // on a fault, the whole file is parsed below
		laidOut = laidOut && n != nil
		lines := strings.Count(before, "\n") + 1
		n.Walk(func(below *syntax.Node) { below.Line += lines })
		return n
	}
	s.servers = member("\n  \"mcpServers\":")
	for _, dir := range dirs {
		s.projects = append(s.projects, member("\n    \""+dir+"\":"))
	}
	if !laidOut {
		var root *syntax.Node
		root, err = syntax.ParseJSON(path, text)
		s = state{servers: root.Get("mcpServers")}
		for _, dir := range dirs {
			s.projects = append(s.projects, root.Get("projects", dir))
		}
	}
	s.projects = slices.DeleteFunc(s.projects, func(n *syntax.Node) bool { return n == nil })
	return s, err
}

// readServers adds the lists of servers, weakest first: the user's, the project's,
// and the user's for this project.
func (r *reader) readServers(s state, installed bool) {
	r.addServers(s.servers, false, nil)
	if installed {
		r.addServerFile(filepath.Join(r.Home, ".mcp.json"), false, nil)
	}
	var refused []*syntax.Node
	for _, f := range r.files {
		refused = append(refused, r.Strings(f.root.Get("disabledMcpjsonServers"))...)
	}
	for _, entry := range s.projects {
		refused = append(refused, r.Strings(entry.Get("disabledMcpjsonServers"))...)
	}
	for _, dir := range r.at.Chain {
		r.addServerFile(filepath.Join(dir, ".mcp.json"), true, refused)
		if dir == r.at.Root {
			r.addServerFile(filepath.Join(dir, ".claude", ".mcp.json"), true, refused)
		}
	}
	for _, entry := range s.projects {
		r.projectState(entry)
	}
	managed, _, err := r.object(filepath.Join(ManagedFolder(r.at), "managed-mcp.json"))
	r.Check(err)
	r.managedServers(managed)
}

// projectState reads what ~/.claude.json says about this project.
func (r *reader) projectState(entry *syntax.Node) {
	r.addServers(entry.Get("mcpServers"), false, nil)
	f := file{root: entry, scope: user, base: r.at.Root}
	for _, n := range entry.Members() {
		if len(n.Items) == 0 {
			continue
		}
		switch n.Key {
		case "disabledMcpServers":
			list := setup.ServerList{Pos: n.Pos}
			for _, name := range r.Strings(n) {
				list.Servers = append(list.Servers, setup.Server{Name: name.Text}, setup.Server{Name: strings.ReplaceAll(name.Text, ":", "_")})
			}
			r.Servers = append(r.Servers, list)
			fallthrough
		case "disabledMcpjsonServers":
			r.Use(n.Pos, n.Key, "these servers do not start")
		case "allowedTools", "ignorePatterns":
			r.restriction(f, r.Add(entry.File, false), n)
		case "enabledMcpjsonServers":
			r.Ignore(n.Pos, n.Key, ignoredKeys().For(n.Key, ""))
		}
	}
}

// managedServers makes an administrator's servers the only ones.
func (r *reader) managedServers(root *syntax.Node) {
	if root == nil {
		return
	}
	only := setup.ServerList{Pos: root.Pos, Only: true}
	for _, server := range root.Get("mcpServers").Members() {
		only.Servers = append(only.Servers, setup.Server{Name: server.Key, URL: server.Get("url").Str(), Program: server.Get("command").Str()})
	}
	r.Servers = append(r.Servers, only)
	r.addServers(root.Get("mcpServers"), false, nil)
}

func (r *reader) addServerFile(path string, project bool, refused []*syntax.Node) {
	root, _, err := r.object(path)
	switch {
	case err != nil && r.off.NoServers:
		r.Ignore(syntax.Pos{File: path}, "", "claude_code.mcp is false")
	case err != nil: // a broken list of servers disables only itself
		r.Warn(syntax.Pos{File: path}, "", problem(err)+" (its MCP servers are left out)")
	}
	r.addServers(root.Get("mcpServers"), project, refused)
	for _, n := range root.Members() {
		if n.Key != "mcpServers" {
			r.Ignore(n.Pos, n.Key, `servers belong under "mcpServers"`)
		}
	}
}

// addServers rewrites Claude Code's servers in reeve's form.
func (r *reader) addServers(servers *syntax.Node, project bool, refused []*syntax.Node) {
	if len(servers.Members()) == 0 {
		return
	}
	if r.off.NoServers {
		r.Ignore(servers.Pos, "mcpServers", "claude_code.mcp is false")
		return
	}
	servers.Filter(func(server *syntax.Node) bool {
		key := "mcpServers." + server.Key
		if i := slices.IndexFunc(refused, func(name *syntax.Node) bool { return name.Text == server.Key }); i >= 0 {
			r.Ignore(server.Pos, key, "it is refused in "+refused[i].String())
			return false
		}
		if !server.Is(syntax.Object) {
			r.Ignore(server.Pos, key, "it is not a server")
			return false
		}
		r.Use(server.Pos, key, "an MCP server")
		r.lowerServer(server, key)
		return true
	})
	s := r.Add(servers.File, project)
	s.Dollar = true
	s.Settings.Set("mcp", servers)
}

func (r *reader) lowerServer(server *syntax.Node, key string) {
	kind := "remote"
	if program := server.Get("command"); program != nil {
		argv := program.Scalar(syntax.Array, "")
		argv.Items = append([]*syntax.Node{program}, server.Take("args").Elements()...)
		server.Set("command", argv)
		kind = "local"
	}
	server.Set("type", server.Scalar(syntax.String, kind))
	server.Get("oauth").Filter(func(n *syntax.Node) bool { return n.Key == "clientId" || n.Key == "callbackPort" })
	server.Filter(func(n *syntax.Node) bool {
		known := slices.Contains([]string{"type", "command", "cwd", "env", "url", "headers", "disabled", "oauth"}, n.Key)
		if !known {
			r.Ignore(n.Pos, key+"."+n.Key, "reeve's servers have no such setting")
		}
		return known
	})
	for _, value := range slices.Concat(server.Get("command").Elements(), server.Get("env").Members()) {
		if value.Is(syntax.Number) || value.Is(syntax.Bool) {
			value.Kind = syntax.String
		}
	}
}

// serverList reads allowedMcpServers or deniedMcpServers.
func (r *reader) serverList(f file, n *syntax.Node) {
	list := setup.ServerList{Pos: n.Pos, Only: n.Key == "allowedMcpServers"}
	if list.Only && f.scope != managed && r.last(isManaged, "allowManagedMcpServersOnly").True() {
		r.Ignore(n.Pos, n.Key, "the managed settings allow only their own list")
		return
	}
	if !n.Is(syntax.Array) {
		r.Check(n.Errorf(`write it as [{"serverName": "..."}]`, "%s is not a list", n.Key))
	}
	for _, entry := range n.Elements() {
		server := setup.Server{Name: entry.Get("serverName").Str() + entry.Str(), URL: entry.Get("serverUrl").Str(), Command: setup.Texts(r.Strings(entry.Get("serverCommand")))}
		if server.Name == "" && server.URL == "" && len(server.Command) == 0 {
			r.Check(entry.Errorf("give it a serverName, a serverCommand or a serverUrl", "this entry of %s names no server", n.Key))
		}
		list.Servers = append(list.Servers, server)
	}
	r.Servers = append(r.Servers, list)
	r.Use(n.Pos, n.Key, "says which MCP servers start")
}
