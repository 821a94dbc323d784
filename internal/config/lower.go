package config

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Aliases adds to the schema the keys that are moved elsewhere as they are read.
func (*Settings) Aliases() any {
	return struct {
		Mode          map[string]Agent `json:"mode" desc:"Older form of agent, for primary agents."`
		SubagentDepth int              `json:"subagent_depth" min:"0" desc:"OpenCode's name for delegation.max_depth."`
		Skills        skillsForm       `json:"skills" desc:"More places to find skills."`
		Interface
	}{}
}

// skillsForm describes `skills` in the schema.
type skillsForm struct{ List }

func (*skillsForm) Forms() []any { return []any{Skills{}, []string{}} }

// lower rewrites a layer's older and next-major spellings into those of [Settings].
// It leaves a value of the wrong type for the decoder to report.
func (l *loader) lower(layer *layer) {
	root := layer.root
	l.refuseMisspeltRules(root)
	for pair := range slices.Chunk([]string{"agents", "agent", "commands", "command", "reference", "references"}, 2) {
		root.Set(pair[1], syntax.Merge(root.Take(pair[0]), root.Get(pair[1])))
	}
	rename(root, "snapshots", "snapshot", "media", "attachment")
	modes := root.Take("mode")
	for _, mode := range modes.Members() {
		mode.Set("mode", mode.Scalar(syntax.String, "primary"))
	}
	root.Set("agent", syntax.Merge(root.Get("agent"), modes))
	for _, agent := range root.Get("agent").Members() {
		l.refuseMisspeltRules(agent)
	}
	if paths := root.Get("skills"); paths.Is(syntax.Array) {
		root.Set("skills", lowerSkills(paths))
	}
	for _, m := range root.Members() {
		l.check(strayRule(m, new(Settings)))
	}
	lowerLimits(root)
	lowerMCP(root.Get("mcp"))
	lowerReferences(root.Get("references"))
	l.dropBuiltInPlugins(root)
	layer.look = root.Scalar(syntax.Object, "")
	layer.look.Set("theme", root.Take("theme"))
	layer.look.Set("keybinds", root.Take("keybinds"))
	root.Take("tui")
}

// refuseMisspeltRules is the exception to "an unknown key is a warning": going on
// would run with none of the rules that the user believes in.
func (l *loader) refuseMisspeltRules(n *syntax.Node) {
	if plural := n.Get("permissions"); plural != nil {
		l.check(plural.Errorf(`write "permission"`, `"permissions" is not a setting, so its rules would not apply`))
	}
	for _, m := range n.Members() {
		if m.Key == "permission" && m.Repeat {
			l.check(m.Errorf("join the two", `"permission" is written twice, so the rules of the first would be lost`))
		}
		l.check(setup.Slip(m, "permission", "disabled_tools"))
	}
}

func lowerSkills(list *syntax.Node) *syntax.Node {
	skills := list.Scalar(syntax.Object, "")
	for _, item := range list.Items {
		key := "paths"
		if httpc.IsURL(item.Str()) {
			key = "urls"
		}
		skills.Default(key, list.Scalar(syntax.Array, ""))
		skills.Get(key).Items = append(skills.Get(key).Items, item)
	}
	return skills
}

func lowerLimits(root *syntax.Node) {
	for _, depth := range []*syntax.Node{root.Take("subagent_depth"), root.Get("background_task").Take("maxDepth")} {
		if depth != nil {
			root.Ensure("delegation").Default("max_depth", depth)
		}
	}
	compaction := root.Get("compaction")
	compaction.Default("preserve_recent_tokens", compaction.Take("keep").Get("tokens"))
	rename(compaction, "buffer", "reserved")
}

func lowerMCP(mcp *syntax.Node) {
	if nested := mcp.Get("servers"); nested.Is(syntax.Object) && !slices.ContainsFunc(nested.Items, isScalar) {
		mcp.Take("servers")
		mcp.Items = syntax.Merge(nested, mcp).Items
	}
	for _, server := range mcp.Members() {
		if disabled := server.Get("disabled"); disabled.Is(syntax.Bool) {
			server.Default("enabled", disabled.Scalar(syntax.Bool, strconv.FormatBool(disabled.False())))
			server.Take("disabled")
		}
		rename(server, "env", "environment")
		rename(server.Get("oauth"), "client_id", "clientId", "client_secret", "clientSecret",
			"callback_port", "callbackPort", "redirect_uri", "redirectUri")
	}
}

func isScalar(n *syntax.Node) bool { return !n.Is(syntax.Object) }

// lowerReferences spells out whether a string is a folder or a repository.
func lowerReferences(references *syntax.Node) {
	for _, reference := range references.Members() {
		if text := reference.Str(); text != "" {
			key := "repository"
			if strings.ContainsAny(text[:1], "./~{$") {
				key = "path"
			}
			reference.Kind = syntax.Object
			reference.Set(key, reference.Scalar(syntax.String, text))
		}
	}
}

// dropBuiltInPlugins removes oh-my-opencode, whose work reeve does itself.
func (l *loader) dropBuiltInPlugins(root *syntax.Node) {
	if l.Env.Flag("OPENCODE_PURE") {
		root.Take("plugin")
	}
	root.Get("plugin").Filter(func(item *syntax.Node) bool {
		for part := range strings.SplitSeq(pluginSpec(item).Str(), "/") {
			if name := packageName(part); name == "oh-my-opencode" || name == "oh-my-openagent" {
				return false
			}
		}
		return true
	})
}

// anchorPlugins makes the local plugins of a layer absolute paths.
func (l *loader) anchorPlugins(layer *layer) {
	for _, item := range layer.root.Get("plugin").Elements() {
		spec := pluginSpec(item)
		if path, ok := strings.CutPrefix(spec.Str(), "file://"); ok {
			if unescaped, err := url.PathUnescape(path); err == nil {
				path = unescaped
			}
			spec.Text = l.Paths.Abs(layer.dir, path)
		} else if path != "" && strings.ContainsAny(path[:1], "./~") {
			spec.Text = l.Paths.Abs(layer.dir, path)
		}
	}
}

// rename takes pairs of an alias and its key. The key wins a clash.
func rename(n *syntax.Node, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		n.Default(pair[1], n.Take(pair[0]))
	}
}

func only(n *syntax.Node, keys ...string) *syntax.Node {
	n.Filter(func(m *syntax.Node) bool { return slices.Contains(keys, m.Key) })
	return n
}
