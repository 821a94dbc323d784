package config_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/bind"
)

// keysOf lists the path of every key that a schema describes, with "x" for a name.
func keysOf(s *jsonschema.Schema, path []string) (paths [][]string) {
	children := map[string]*jsonschema.Schema{}
	maps.Copy(children, s.Properties)
	if s.AdditionalProperties != nil {
		children["x"] = s.AdditionalProperties
	}
	for key, child := range children {
		below := append(slices.Clip(path), key)
		paths = append(append(paths, below), keysOf(child, below)...)
	}
	for _, form := range slices.Concat(s.AnyOf, s.AllOf) {
		paths = append(paths, keysOf(form, path)...)
	}
	return paths
}

// Every key is tried with a value of every type: the schema and the loader must
// give the same verdict, and the loader must know the key.
func TestSchemaAndLoaderAgree(t *testing.T) {
	data, err := bind.Schema("settings", config.Defaults())
	must(t, err)
	var schema jsonschema.Schema
	must(t, json.Unmarshal(data, &schema))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	must(t, err)
	w := newWorld(t, nil)
	for _, path := range keysOf(&schema, nil) {
		if slices.Equal(path, []string{"mode", "x", "mode"}) {
			continue // always primary, whatever is written
		}
		for _, value := range []any{"deny", 1.0, -1.5, true, []any{"text"}, map[string]any{}} {
			for _, key := range slices.Backward(path) {
				value = map[string]any{key: value}
			}
			text, err := json.Marshal(value)
			must(t, err)
			w.env["OPENCODE_CONFIG_CONTENT"] = string(text)
			c, loadErr := w.try()
			var warnings []string
			if loadErr == nil {
				_, warnings, loadErr = c.LoadInterface()
				warnings = append(warnings, c.Warnings...)
			}
			said := strings.Join(warnings, "\n")
			accepted := loadErr == nil && !strings.Contains(said, "(ignored)") && !strings.Contains(said, "unknown key")
			if schemaErr := resolved.Validate(value); accepted != (schemaErr == nil) {
				t.Errorf("%s\nloader: %v %s\nschema accepts: %v", text, loadErr, said, schemaErr == nil)
			}
		}
	}
}
