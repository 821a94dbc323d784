package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
)

// Object parses a call's arguments, which must be a JSON object. No text at all
// counts as an empty one.
func Object(args string) (map[string]any, error) {
	if strings.TrimSpace(args) == "" {
		return map[string]any{}, nil
	}
	var value any
	if err := json.Unmarshal([]byte(args), &value); err != nil {
		if strings.HasPrefix(args, "<") || strings.HasPrefix(args, "`") { // the markup of a call that was found in a reply's text
			return nil, errors.New("this call was written as text, so it was not run; send the call again as a proper tool call, with nothing after it")
		}
		return nil, fmt.Errorf("the arguments are not valid JSON (%w); send the call again", err)
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("the arguments must be a JSON object; send the call again")
	}
	return object, nil
}

// decode checks arguments against the schema and fills into. Unknown arguments are ignored.
func decode(s bind.Shape, args string, into any) error {
	object, err := Object(args)
	if err != nil {
		return err
	}
	value, err := fit(s, "", object)
	if err == nil {
		fitted, _ := json.Marshal(value) // it came from JSON
		err = json.Unmarshal(fitted, into)
	}
	if err != nil {
		return fmt.Errorf("%w; correct the arguments and call again", err)
	}
	return nil
}

// fit returns v without the members that the schema lacks, or says why it does not fit.
func fit(s bind.Shape, path string, v any) (any, error) {
	kind, enum := s.Type(), s.Enum()
	if kind == "" {
		return v, nil
	}
	switch v := v.(type) {
	case map[string]any:
		if kind == "object" {
			return fitObject(s, path, v)
		}
	case []any:
		if kind == "array" {
			return v, fitItems(s, path, v)
		}
	case string:
		if enum != nil && v != "" && !slices.Contains(enum, v) {
			return nil, fmt.Errorf("%s must be one of %s", path, strings.Join(enum, ", "))
		}
		if kind == "string" {
			return v, nil
		}
	case bool:
		if kind == "boolean" {
			return v, nil
		}
	case float64:
		if kind == "number" || kind == "integer" && v == math.Trunc(v) {
			return v, nil
		}
	}
	return nil, fmt.Errorf("%s must be of type %s", path, kind)
}

func fitItems(s bind.Shape, path string, items []any) (err error) {
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = fit(s.Items(), fmt.Sprintf("%s[%d]", path, i), items[i])
	}
	return err
}

// fitObject keeps only the fields that it checked, under their exact names.
// encoding/json would also fill them from names in another case, which a hook
// that looked at the call would have missed.
func fitObject(s bind.Shape, path string, object map[string]any) (any, error) {
	if !s.IsStruct() {
		return object, nil
	}
	fitted := make(map[string]any, len(object))
	for _, f := range s.Members() {
		name := strings.TrimPrefix(path+"."+f.Key, ".")
		v := object[f.Key]
		if v == nil && !f.Optional() {
			return nil, fmt.Errorf("%s is missing", name)
		}
		if v == nil {
			continue
		}
		var err error
		if fitted[f.Key], err = fit(f, name, v); err != nil {
			return nil, err
		}
	}
	return fitted, nil
}
