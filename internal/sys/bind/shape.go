package bind

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
)

// Shape is a Go value as JSON sees it. The decoder and both kinds of schema read types through it.
type Shape struct {
	Key   string // of a struct's field; "-" if it has none
	tag   reflect.StructTag
	value reflect.Value
}

// Schemer is a type that writes its own compact schema, and validates itself in UnmarshalJSON.
type Schemer interface{ JSONSchema() json.RawMessage }

// ShapeOf returns the shape of a type.
func ShapeOf(t reflect.Type) Shape { return Shape{value: reflect.Zero(t)} }

// base returns the type behind any pointers.
func (s Shape) base() reflect.Type {
	t := s.value.Type()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// Type returns the name that JSON Schema has for the shape, or "" if it takes any value or checks itself.
func (s Shape) Type() string {
	t := s.base()
	if t == reflect.TypeFor[json.RawMessage]() || reflect.PointerTo(t).Implements(reflect.TypeFor[Schemer]()) {
		return ""
	}
	return typeName(t.Kind())
}

func typeName(kind reflect.Kind) string {
	switch kind {
	case reflect.Interface:
		return ""
	case reflect.Struct, reflect.Map:
		return "object"
	case reflect.Slice:
		return "array"
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Float32, reflect.Float64:
		return "number"
	}
	return "integer"
}

// IsStruct reports whether the shape has [Shape.Members], and not [Shape.Items].
func (s Shape) IsStruct() bool { return s.base().Kind() == reflect.Struct }

// Items returns the shape of a list's items, or of a map's values.
func (s Shape) Items() Shape { return ShapeOf(s.base().Elem()) }

// Members returns the fields of a struct that have a key in their tag.
func (s Shape) Members() []Shape {
	return slices.DeleteFunc(fieldsOf(reflect.Zero(s.base())), func(f Shape) bool { return f.Key == "-" || !f.has("json") })
}

// Optional reports whether a member is left out of JSON when it is empty.
func (s Shape) Optional() bool { return strings.Contains(s.tag.Get("json"), ",omit") }

// Enum returns the allowed strings, or nil for any.
func (s Shape) Enum() []string {
	if !s.has("enum") {
		return nil
	}
	return strings.Split(s.tag.Get("enum"), ",")
}

func (s Shape) has(flag string) bool { return s.tag.Get(flag) != "" }

// fieldsOf lists a struct's exported fields, those of embedded structs included.
func fieldsOf(v reflect.Value) []Shape {
	fields := make([]Shape, 0, v.NumField())
	for i := range v.NumField() {
		f := v.Type().Field(i)
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Type == reflect.TypeFor[syntax.Pos]() && f.IsExported():
			fields = append(fields, Shape{"-", f.Tag, v.Field(i)})
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(v.Field(i))...)
		case !f.IsExported():
		case key == "":
			fields = append(fields, Shape{f.Name, f.Tag, v.Field(i)})
		default:
			fields = append(fields, Shape{key, f.Tag, v.Field(i)})
		}
	}
	return fields
}

// HasKey reports whether the struct that v points to has a field with this key.
func HasKey(v any, key string) bool {
	return slices.ContainsFunc(fieldsOf(reflect.ValueOf(v).Elem()), func(f Shape) bool { return f.Key == key })
}

func flagged(fields []Shape, flag string) (Shape, bool) {
	for _, f := range fields {
		if f.has(flag) {
			return f, true
		}
	}
	return Shape{}, false
}
