package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// field is a struct's field, with its key: "-" if it has none.
type field struct {
	key   string
	tag   reflect.StructTag
	value reflect.Value
}

func (f field) has(flag string) bool { return f.tag.Get(flag) != "" }

// fieldsOf lists a struct's exported fields, those of embedded structs included.
func fieldsOf(v reflect.Value) []field {
	fields := make([]field, 0, v.NumField())
	for i := range v.NumField() {
		f := v.Type().Field(i)
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Type == reflect.TypeFor[syntax.Pos]() && f.IsExported():
			fields = append(fields, field{"-", f.Tag, v.Field(i)})
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(v.Field(i))...)
		case !f.IsExported():
		case key == "":
			fields = append(fields, field{f.Name, f.Tag, v.Field(i)})
		default:
			fields = append(fields, field{key, f.Tag, v.Field(i)})
		}
	}
	return fields
}

// HasKey reports whether the struct that v points to has a field with this key.
func HasKey(v any, key string) bool {
	return slices.ContainsFunc(fieldsOf(reflect.ValueOf(v).Elem()), func(f field) bool { return f.key == key })
}

func flagged(fields []field, flag string) (field, bool) {
	for _, f := range fields {
		if f.has(flag) {
			return f, true
		}
	}
	return field{}, false
}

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
		if f.has("required") && (n.Get(f.key) == nil || n.Get(f.key).Is(syntax.Null)) {
			return n.Errorf("add it", "%s is missing", d.name(f.key))
		}
	}
	return nil
}

func (d *Decoder) members(n *syntax.Node, fields []field) error {
	var others []*syntax.Node
	for _, m := range n.Items {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == m.Key })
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
func (d *Decoder) warnUnknown(m *syntax.Node, fields []field, open bool) {
	if d.unknown > maxUnknown || m.Key == "$schema" || strings.HasPrefix(m.Key, "//") {
		return
	}
	expected, hint := open || d.IgnoreUnknown, ""
	for _, f := range fields {
		// Short keys that are a letter apart, such as top_k and top_p, may both be meant.
		if Resembles(m.Key, f.key) && (!expected || len(f.key) > 5 || fold(m.Key) == fold(f.key)) {
			hint = fmt.Sprintf("; did you mean %q?", f.key)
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
