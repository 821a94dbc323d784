package config

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// DecodeNode implements [bind.Custom].
func (l *LSPs) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.Bool {
		*l = LSPs{Enabled: n.True()}
		return nil
	}
	l.Enabled = true
	return d.Decode(n, &l.Servers)
}

// Forms implements [bind.Custom].
func (*LSPs) Forms() []any { return []any{false, map[string]LSP{}} }

// DecodeNode implements [bind.Custom].
func (f *Formatters) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.Bool {
		*f = Formatters{Enabled: n.True()}
		return nil
	}
	f.Enabled = true
	return d.Decode(n, &f.Programs)
}

// Forms implements [bind.Custom].
func (*Formatters) Forms() []any { return []any{false, map[string]Formatter{}} }

// DecodeNode implements [bind.Custom]. Plugins accumulate, and the later entry
// for a package wins.
func (p *Plugins) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind != syntax.Array {
		return d.Mismatch(n, "a list in square brackets")
	}
	all := *p
	for _, item := range n.Items {
		plugin := Plugin{Spec: pluginSpec(item).Str()}
		if plugin.Spec == "" || len(item.Items) > 2 {
			return d.Mismatch(item, `"name" or ["name", {options}]`)
		}
		if len(item.Items) == 2 {
			if err := d.Decode(item.Items[1], &plugin.Options); err != nil {
				return err
			}
		}
		all = append(all, plugin)
	}
	seen := map[string]bool{}
	*p = nil
	for _, plugin := range slices.Backward(all) {
		if name := packageName(plugin.Spec); !seen[name] {
			seen[name], *p = true, append(*p, plugin)
		}
	}
	slices.Reverse(*p)
	return nil
}

// Forms implements [bind.Custom].
func (*Plugins) Forms() []any {
	return []any{bind.Literal(`{"type": "array", "items": {"anyOf": [{"type": "string", "minLength": 1},
		{"type": "array", "prefixItems": [{"type": "string"}, {"type": "object"}], "minItems": 1, "maxItems": 2}]}}`)}
}

func pluginSpec(item *syntax.Node) *syntax.Node {
	if pair := item.Elements(); len(pair) > 0 {
		return pair[0]
	}
	return item
}

// packageName drops the version from an npm spec.
func packageName(spec string) string {
	if at := strings.LastIndex(spec, "@"); at > 0 && spec[0] != '/' {
		return spec[:at]
	}
	return spec
}

type hookSwitch struct {
	Enabled bool `json:"enabled" desc:"false switches the hook off."`
}

// DecodeNode implements [bind.Custom].
func (h *Hook) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if n.Kind == syntax.Bool {
		options := n.Scalar(syntax.Object, "")
		options.Set("enabled", n.Clone())
		n = options
	}
	if n.Kind != syntax.Object {
		return d.Mismatch(n, `{"enabled": false}, or the hook's options`)
	}
	h.node = syntax.Merge(h.node, n)
	return d.Decode(n.Get("enabled"), new(bool))
}

// Forms implements [bind.Custom].
func (*Hook) Forms() []any { return []any{false, hookSwitch{}} }

// DecodeNode implements [bind.Custom].
func (r *Raw) DecodeNode(_ *bind.Decoder, n *syntax.Node) error {
	r.node = n
	return nil
}

// Forms implements [bind.Custom].
func (*Raw) Forms() []any { return []any{bind.Literal("{}")} }

// MarshalJSON returns the value as it was written.
func (r Raw) MarshalJSON() ([]byte, error) {
	if r.node == nil {
		return []byte("null"), nil
	}
	return r.node.JSON(), nil
}
