package bind

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"time"
)

// Literal is a JSON Schema, written out.
type Literal string

// Aliased is a struct that accepts more keys than it has fields.
type Aliased interface {
	// Aliases returns a struct whose fields are those keys.
	Aliases() any
}

type object = map[string]any

// Schema returns the JSON Schema of prototype's type, indented. The fields of
// prototype that are not zero become defaults.
func Schema(title string, prototype any) ([]byte, error) {
	g := generator{open: map[reflect.Type]bool{}, recursive: map[reflect.Type]bool{}, defs: object{}}
	root := g.schema(reflect.ValueOf(prototype), "")
	root["$schema"], root["title"] = "https://json-schema.org/draft/2020-12/schema", title
	if len(g.defs) > 0 {
		root["$defs"] = g.defs
	}
	return json.MarshalIndent(root, "", "  ")
}

// generator inlines every type but those that contain themselves.
type generator struct {
	open, recursive map[reflect.Type]bool
	defs            object
}

func (g *generator) schema(v reflect.Value, tag reflect.StructTag) object {
	t := v.Type()
	switch special := reflect.New(t).Interface().(type) {
	case *Literal:
		return object{"allOf": []any{json.RawMessage(v.String())}}
	case *time.Time:
		return object{"type": "string", "format": "date-time"}
	case *[]byte:
		return object{"type": "string", "contentEncoding": "base64"}
	case Custom:
		return g.forms(special.Forms())
	case json.Unmarshaler:
		return object{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.schema(reflect.Zero(t.Elem()), tag)
	case reflect.Interface:
		return object{}
	case reflect.Struct:
		return g.named(v)
	case reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": g.schema(reflect.Zero(t.Elem()), tag)}
	case reflect.Slice, reflect.Array:
		return object{"type": []string{"array", "null"}, "items": g.schema(reflect.Zero(t.Elem()), tag)}
	default:
		return scalar(v, tag)
	}
}

func (g *generator) forms(forms []any) object {
	var schemas []any
	for _, form := range forms {
		schemas = append(schemas, g.schema(reflect.ValueOf(form), ""))
	}
	if len(schemas) == 1 {
		return schemas[0].(object)
	}
	return object{"anyOf": schemas}
}

func (g *generator) named(v reflect.Value) object {
	t := v.Type()
	ref := object{"$ref": "#/$defs/" + t.String()}
	if g.open[t] {
		g.recursive[t] = true
		return ref
	}
	g.open[t] = true
	schema := g.structure(v)
	delete(g.open, t)
	if !g.recursive[t] {
		return schema
	}
	g.defs[t.String()] = schema
	return ref
}

func (g *generator) structure(v reflect.Value) object {
	fields := fieldsOf(v)
	if aliased, ok := reflect.New(v.Type()).Interface().(Aliased); ok {
		fields = append(fields, fieldsOf(reflect.ValueOf(aliased.Aliases()))...)
	}
	properties, required := object{}, []string{}
	for _, f := range fields {
		if f.Key == "-" {
			continue
		}
		property := g.schema(f.value, f.tag)
		if f.value.Kind() == reflect.Pointer {
			property = object{"anyOf": []any{property, object{"type": "null"}}}
		}
		if f.has("desc") {
			property["description"] = f.tag.Get("desc")
		}
		if f.has("required") {
			required = append(required, f.Key)
		}
		properties[f.Key] = property
	}
	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	if f, ok := flagged(fields, "short"); ok {
		return object{"anyOf": []any{schema, g.schema(f.value, f.tag)}}
	}
	return schema
}

func scalar(v reflect.Value, tag reflect.StructTag) object {
	schema := object{"type": typeName(v.Kind())}
	if enum := (Shape{tag: tag}).Enum(); enum != nil {
		schema["enum"] = enum
	}
	if low, ok := bound(tag, "min"); ok {
		schema["minimum"] = low
	}
	if high, ok := bound(tag, "max"); ok {
		schema["maximum"] = high
	}
	if !v.IsZero() {
		schema["default"] = v.Interface()
	}
	return schema
}

// Referenced returns what a $ref such as "#/$defs/name" names in a decoded schema, or nil if it is not there.
func Referenced(schema map[string]any, ref string) any {
	pointer, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil
	}
	var at any = schema
	for _, step := range strings.Split(pointer, "/")[1:] {
		members, _ := at.(map[string]any)
		at = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return at
}
