package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
)

func (d *Decoder) structure(n *syntax.Node, v reflect.Value) error {
	fields := fieldsOf(v)
	for _, f := range fields {
		if f.value.Type() == reflect.TypeFor[syntax.Pos]() {
			f.value.Set(reflect.ValueOf(n.Pos))
		}
	}
	if n.Kind != syntax.Object {
		if f, ok := flagged(fields, "short"); ok {
			return d.value(n, f.value, f.tag)
		}
		return d.Mismatch(n, "an object of keys and values")
	}
	if err := d.members(n, fields); err != nil {
		return err
	}
	for _, f := range fields {
		if f.has("required") && (n.Get(f.Key) == nil || n.Get(f.Key).Is(syntax.Null)) {
			return n.Errorf("add it", "%s is missing", d.name(f.Key))
		}
	}
	return nil
}

func (d *Decoder) members(n *syntax.Node, fields []Shape) error {
	var others []*syntax.Node
	for _, m := range n.Items {
		i := slices.IndexFunc(fields, func(f Shape) bool { return f.Key == m.Key })
		if i < 0 || m.Key == "-" {
			others = append(others, m)
			continue
		}
		if err := d.member(m, fields[i].value, fields[i].tag); err != nil {
			if !fields[i].has("cosmetic") {
				return err
			}
			d.warnings = append(d.warnings, err.Error()+" (ignored)")
		}
	}
	rest, open := flagged(fields, "rest")
	for _, m := range others {
		d.warnUnknown(m, fields, open)
	}
	if open && others != nil {
		return d.mapping(&syntax.Node{Kind: syntax.Object, Items: others}, rest.value, "")
	}
	return nil
}

func (d *Decoder) name(key string) string {
	return strings.Join(append(slices.Clip(d.path), key), ".")
}

// warnUnknown warns of a key that no field has. Where other keys are expected,
// it does so only for a likely slip.
func (d *Decoder) warnUnknown(m *syntax.Node, fields []Shape, open bool) {
	if d.unknown > maxUnknown || m.Key == "$schema" || strings.HasPrefix(m.Key, "//") {
		return
	}
	expected, hint := open || d.IgnoreUnknown, ""
	for _, f := range fields {
		// Short keys that are a letter apart, such as top_k and top_p, may both be meant.
		if Resembles(m.Key, f.Key) && (!expected || len(f.Key) > 5 || fold(m.Key) == fold(f.Key)) {
			hint = fmt.Sprintf("; did you mean %q?", f.Key)
			break
		}
	}
	if expected && hint == "" {
		return
	}
	switch d.unknown++; {
	case d.unknown > maxUnknown:
		d.Warnf(m, "more unknown keys follow")
	case open:
		d.Warnf(m, "unknown key %q is taken as an option for the provider%s", d.name(m.Key), hint)
	default:
		d.Warnf(m, "unknown key %q is ignored%s", d.name(m.Key), hint)
	}
}

func fold(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}

// Resembles reports whether typed could be a slip for key: it differs in case,
// separators, one letter, or the order of two.
func Resembles(typed, key string) bool {
	a, b := fold(typed), fold(key)
	if len(b) < 3 {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == string([]byte{a[1], a[0]})
}
