// Package bind decodes syntax trees into Go values, and describes the same
// types as JSON Schema, so that the two cannot drift apart. [Schema] is for files
// and routes, and [Shape.Compact] for the arguments of tools.
//
// Decoding lays a tree over what the value already holds, which is how layers
// of settings merge: structs and maps merge, everything else is replaced, and
// null changes nothing. Both directions read these struct tags:
//
//	json      the key; "-" for none
//	desc      the description
//	enum      the allowed strings, separated by commas
//	min, max  the bounds of a number
//	required  the key must be present
//	short     a value that is not an object stands for this field alone
//	rest      this map[string]any takes the keys that no field has
//	merge     "unite": a list of strings grows instead of being replaced
//	cosmetic  a wrong value is a warning, not an error
//
// A field of type [syntax.Pos] is set to where its struct was written. A type
// takes over with [Custom], or with json.Unmarshaler.
package bind

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Custom is a type with more than one written form.
type Custom interface {
	// DecodeNode lays n, which is not null, over the value.
	DecodeNode(d *Decoder, n *syntax.Node) error
	// Forms returns a value of each type that it accepts, or a [Literal] schema.
	Forms() []any
}

// Decoder decodes trees and collects warnings. The zero value is ready.
type Decoder struct {
	IgnoreUnknown bool // unknown keys raise no warning, unless they look like slips
	Untrusted     bool // the tree is a stranger's; only [Custom] types look at this

	path     []string
	warnings []string
	unknown  int
}

// maxUnknown bounds the warnings that one decoder gives about unknown keys.
const maxUnknown = 20

// Warnings returns the warnings so far, each starting with its file and line.
func (d *Decoder) Warnings() []string { return d.warnings }

// Warnf adds a warning about n.
func (d *Decoder) Warnf(n *syntax.Node, format string, args ...any) {
	d.warnings = append(d.warnings, n.String()+": "+fmt.Sprintf(format, args...))
}

// Decode lays n over what into points to. The error is a [*syntax.Error].
func (d *Decoder) Decode(n *syntax.Node, into any) error {
	return d.value(n, reflect.ValueOf(into).Elem(), "")
}

// Mismatch returns the error for a value that should have been want.
func (d *Decoder) Mismatch(n *syntax.Node, want string) error {
	name := strings.Join(d.path, ".")
	if n.Key != "" && (len(d.path) == 0 || d.path[len(d.path)-1] != n.Key) {
		name = strings.TrimPrefix(name+"."+n.Key, ".")
	}
	if name == "" {
		name = "the value"
	}
	return n.Errorf("write "+want, "%s cannot be %s", name, describe(n))
}

// describe quotes only short words, so that no key ends up in a message.
func describe(n *syntax.Node) string {
	switch {
	case n.Kind == syntax.Object:
		return "an object"
	case n.Kind == syntax.Array:
		return "a list"
	case n.Kind == syntax.Null:
		return "empty"
	case n.Secret || len(n.Text) > 16:
		return "this text"
	case n.Kind == syntax.String:
		return strconv.Quote(n.Text)
	default:
		return n.Text
	}
}

func (d *Decoder) value(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	if n == nil || n.Kind == syntax.Null {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case Custom:
		return target.DecodeNode(d, n)
	case json.Unmarshaler:
		if err := target.UnmarshalJSON(n.JSON()); err != nil {
			return n.Errorf("", "%s: %v", strings.Join(d.path, "."), err)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		fresh := reflect.New(v.Type().Elem())
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		v.Set(fresh)
		return d.value(n, v.Elem(), tag)
	case reflect.Interface:
		v.Set(reflect.ValueOf(mergeValues(v.Interface(), n.Value())))
		return nil
	case reflect.Struct:
		return d.structure(n, v)
	case reflect.Map:
		return d.mapping(n, v, tag)
	case reflect.Slice:
		return d.list(n, v, tag)
	case reflect.String:
		return d.text(n, v, tag)
	case reflect.Bool:
		return d.boolean(n, v)
	default:
		return d.number(n, v, tag)
	}
}

func (d *Decoder) member(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	d.path = append(d.path, n.Key)
	err := d.value(n, v, tag)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *Decoder) mapping(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != syntax.Object {
		return d.Mismatch(n, "an object of names and values")
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Items)))
	}
	for _, m := range n.Items {
		if m.Kind == syntax.Null && v.Type().Elem().Kind() != reflect.Interface {
			continue
		}
		key, item := reflect.ValueOf(m.Key).Convert(v.Type().Key()), reflect.New(v.Type().Elem()).Elem()
		if old := v.MapIndex(key); old.IsValid() {
			item.Set(old)
		}
		if err := d.member(m, item, tag); err != nil {
			return err
		}
		v.SetMapIndex(key, item)
	}
	return nil
}

func (d *Decoder) list(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != syntax.Array {
		return d.Mismatch(n, "a list in square brackets")
	}
	list := reflect.MakeSlice(v.Type(), len(n.Items), len(n.Items))
	for i, item := range n.Items {
		if item.Kind == syntax.Null && v.Type().Elem().Kind() != reflect.Interface {
			return item.Errorf("remove it", "%s has an empty item", strings.Join(d.path, "."))
		}
		if err := d.value(item, list.Index(i), tag); err != nil {
			return err
		}
	}
	if tag.Get("merge") == "unite" {
		list = reflect.ValueOf(lists.Union(nil, slices.Concat(v.Interface().([]string), list.Interface().([]string))))
	}
	v.Set(list)
	return nil
}

func (d *Decoder) text(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	text := n.Text
	if n.Plain != "" {
		text = n.Plain
	}
	if enum := tag.Get("enum"); enum != "" {
		if allowed := strings.Split(enum, ","); !slices.Contains(allowed, text) {
			return d.Mismatch(n, "one of "+strings.Join(allowed, ", "))
		}
	} else if n.Kind != syntax.String && n.Plain == "" {
		return d.Mismatch(n, "text in double quotes")
	}
	v.SetString(text)
	return nil
}

func (d *Decoder) boolean(n *syntax.Node, v reflect.Value) error {
	switch plain := strings.ToLower(n.Plain); {
	case n.True() || plain == "yes" || plain == "on":
		v.SetBool(true)
	case n.False() || plain == "no" || plain == "off":
		v.SetBool(false)
	default:
		return d.Mismatch(n, "true or false, without quotes")
	}
	return nil
}

func (d *Decoder) number(n *syntax.Node, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != syntax.Number {
		return d.Mismatch(n, "a number, without quotes")
	}
	f := n.Value().(float64)
	if low, ok := bound(tag, "min"); ok && f < low {
		return d.Mismatch(n, tag.Get("min")+" or more")
	}
	if high, ok := bound(tag, "max"); ok && f > high {
		return d.Mismatch(n, tag.Get("max")+" or less")
	}
	whole := f == math.Trunc(f) && math.Abs(f) <= 1<<53
	switch {
	case v.CanFloat():
		v.SetFloat(f)
	case whole && v.CanInt() && !v.OverflowInt(int64(f)):
		v.SetInt(int64(f))
	case whole && f >= 0 && v.CanUint() && !v.OverflowUint(uint64(f)):
		v.SetUint(uint64(f))
	default:
		return d.Mismatch(n, "a whole number that is not too large")
	}
	return nil
}

func bound(tag reflect.StructTag, name string) (float64, bool) {
	text, ok := tag.Lookup(name)
	if !ok {
		return 0, false
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}
