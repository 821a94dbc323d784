package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/bind"
)

const (
	maxNodes = 5000 // references can double a schema at every level
	maxDepth = 30
)

type declaration struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Parameters  *schema `json:"parameters,omitempty"`
}

// schema is the part of JSON Schema that Gemini takes. Lowering may widen what
// a schema allows, since a tool checks its own arguments.
type schema struct {
	Type        string             `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Nullable    bool               `json:"nullable,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
}

func declare(t chat.ToolSpec) (declaration, error) {
	d := declaration{Name: t.Name, Description: t.Description}
	if plain := strings.NewReplacer(".", "_", ":", "_").Replace(t.Name); wire.PlainID(plain, 64) != plain || plain[0] < 'A' {
		return d, errors.New("its name must start with a letter and be at most 64 plain characters")
	}
	var l lowering
	if err := json.Unmarshal(wire.Schema(t), &l.root); err != nil {
		return d, err
	}
	if lowered := l.lower(l.root, []string{"#"}, 0); len(lowered.Properties) > 0 {
		d.Parameters = lowered
	}
	return d, l.err
}

type lowering struct {
	root  map[string]any
	nodes int
	err   error
}

// lower translates one node. inside lists the references being followed.
func (l *lowering) lower(v any, inside []string, depth int) *schema {
	node, inside := l.flatten(v, inside, depth)
	s := &schema{Description: node.String("description")}
	if choices := l.choices(node, inside, depth); len(choices) > 0 {
		return s.oneOf(choices)
	}
	values := listOf(node["enum"])
	if constant, ok := node["const"]; ok {
		values = []any{constant}
	}
	switch s.Type = typeOf(node, values); s.Type {
	case "object":
		l.object(s, node, inside, depth)
	case "array":
		items := node["items"]
		if tuple := slices.Concat(listOf(items), listOf(node["prefixItems"])); len(tuple) > 0 {
			items = map[string]any{"anyOf": tuple}
		}
		s.Items = l.lower(items, inside, depth+1).orString()
	case "number", "integer":
		s.Minimum, s.Maximum = numberOf(node["minimum"]), numberOf(node["maximum"])
	}
	s.Nullable = node["nullable"] == true
	s.limitTo(values)
	return s
}

// flatten follows $ref and folds allOf in. A reference back to an enclosing
// schema becomes a plain object.
func (l *lowering) flatten(v any, inside []string, depth int) (wire.Options, []string) {
	if l.nodes++; l.nodes > maxNodes || depth > maxDepth {
		l.err = cmp.Or(l.err, errors.New("its schema is too large or too deep"))
	}
	node, _ := v.(map[string]any)
	if l.err != nil {
		return nil, inside
	}
	sources := listOf(node["allOf"])
	if ref, ok := node["$ref"].(string); ok && slices.Contains(inside, ref) {
		return wire.Options{"type": "object", "description": node["description"]}, inside
	} else if ok {
		sources, inside = append(slices.Clip(sources), l.resolve(ref)), append(slices.Clip(inside), ref)
	}
	flat, required := wire.Options(node), listOf(node["required"])
	for _, source := range sources {
		var under wire.Options
		under, inside = l.flatten(source, inside, depth+1)
		required = slices.Concat(required, listOf(under["required"]))
		flat = wire.Merge(under, flat, wire.Options{"required": required}).Without("$ref", "allOf")
	}
	return flat, inside
}

func (l *lowering) resolve(ref string) any {
	at, _ := bind.Referenced(l.root, ref).(map[string]any)
	if at == nil || !strings.HasPrefix(ref, "#/") {
		l.err = cmp.Or(l.err, fmt.Errorf("its schema refers to %q, which it does not define", ref))
	}
	return at
}

// choices lowers the alternatives of anyOf, oneOf or a list of types.
func (l *lowering) choices(node wire.Options, inside []string, depth int) (choices []*schema) {
	var alternatives []any
	if node["properties"] == nil { // beside properties they only constrain
		alternatives = slices.Concat(listOf(node["anyOf"]), listOf(node["oneOf"]))
	}
	if len(alternatives) == 0 {
		for _, kind := range listOf(node["type"]) {
			alternatives = append(alternatives, map[string]any{"type": kind})
		}
	}
	shared := node.Without("anyOf", "oneOf", "description")
	for _, alternative := range alternatives {
		own, _ := alternative.(map[string]any)
		choices = append(choices, l.lower(map[string]any(wire.Merge(shared, own)), inside, depth+1))
	}
	return choices
}

// oneOf makes s stand for any of the choices. Gemini wants nothing beside anyOf,
// and no null among them.
func (s *schema) oneOf(choices []*schema) *schema {
	all := len(choices)
	choices = slices.DeleteFunc(choices, func(c *schema) bool { return c.Type == "null" })
	if len(choices) == 0 {
		choices = []*schema{{Type: "string"}}
	}
	first := choices[0]
	if first.AnyOf == nil {
		first.Description, first.Nullable = strings.TrimSpace(s.Description+" "+first.Description), first.Nullable || len(choices) < all
	}
	if len(choices) == 1 {
		return first
	}
	return &schema{AnyOf: choices}
}

func (s *schema) orString() *schema {
	if s.Type == "null" {
		s.Type, s.Nullable = "string", true
	}
	return s
}

func (l *lowering) object(s *schema, node wire.Options, inside []string, depth int) {
	properties := node.Object("properties")
	s.Properties = map[string]*schema{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		s.Properties[name] = l.lower(properties[name], inside, depth+1).orString()
		if slices.Contains(listOf(node["required"]), any(name)) {
			s.Required = append(s.Required, name)
		}
	}
}

// limitTo keeps an enum of strings, and describes any other.
func (s *schema) limitTo(values []any) {
	values = slices.DeleteFunc(slices.Clone(values), func(v any) bool { return v == nil })
	for _, value := range values {
		if text, _ := value.(string); text != "" && s.Type == "string" {
			s.Enum = append(s.Enum, text)
		}
	}
	if len(s.Enum) < len(values) {
		s.Enum, s.Description = nil, strings.TrimSpace(fmt.Sprintf("%s One of %s.", s.Description, wire.JSON(values)))
	}
}

func typeOf(node wire.Options, values []any) string {
	kind := strings.ToLower(node.String("type"))
	switch {
	case slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, kind):
		return kind
	case node["properties"] != nil:
		return "object"
	case node["items"] != nil:
		return "array"
	case len(values) > 0 && numberOf(values[0]) != nil:
		return "number"
	case len(values) > 0 && (values[0] == true || values[0] == false):
		return "boolean"
	}
	return "string"
}

func listOf(v any) []any {
	list, _ := v.([]any)
	return list
}

func numberOf(v any) *float64 {
	if n, ok := v.(float64); ok {
		return &n
	}
	return nil
}
