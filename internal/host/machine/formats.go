package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/work/dispatch"
)

// Formats returns, by name, a value of each file format's Go type with its defaults.
func Formats() map[string]any {
	return map[string]any{
		"settings": config.Defaults(),
		"receipt":  receipt.Receipt{},
		"plan":     dispatch.Defaults(),
		"export":   opencode.Export{},
	}
}

// FitsSchema validates JSON against the schema that `reeve schema NAME` prints.
func FitsSchema(name string, data []byte) error {
	var schema jsonschema.Schema
	var value any
	encoded, err := bind.Schema(name, Formats()[name])
	if err := cmp.Or(err, json.Unmarshal(encoded, &schema), json.Unmarshal(data, &value)); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	if err := resolved.Validate(value); err != nil {
		return fmt.Errorf("it does not fit `reeve schema %s` (features.schemaValidation: false imports what can be read): %w", name, err)
	}
	return nil
}

// ReadSchema reads the JSON Schema in a file, which may have comments. No path gives nil.
func ReadSchema(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	schema, err := config.ReadText(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, api.Usagef("the output schema %s does not exist", path)
	} else if err != nil {
		return nil, err
	}
	if strings.TrimSpace(schema) == "" {
		return nil, api.Usagef("the output schema %s is empty", path)
	}
	parsed, err := syntax.ParseJSON(path, schema)
	if err != nil {
		return nil, err
	}
	return parsed.JSON(), nil
}
