package wire

import "maps"

// Options are request options under OpenCode's names, as decoded from JSON or YAML.
type Options map[string]any

// String returns a text option, or "".
func (o Options) String(name string) string {
	s, _ := o[name].(string)
	return s
}

// Int returns a numeric option and whether there is one.
func (o Options) Int(name string) (int, bool) {
	switch n := o[name].(type) {
	case int:
		return n, true
	case int64:
		return int(n), true
	case float64:
		return int(n), true
	}
	return 0, false
}

// Object returns a nested object, or nil.
func (o Options) Object(name string) Options {
	switch m := o[name].(type) {
	case Options:
		return m
	case map[string]any:
		return m
	}
	return nil
}

// Merge returns the layers laid over each other, nested objects included. No layer is changed.
// The settings' own merge does not do here, since reeve's layers nest [Options] as well as plain maps.
func Merge(layers ...Options) Options {
	merged := Options{}
	for _, layer := range layers {
		for name, value := range layer {
			if under, over := merged.Object(name), layer.Object(name); under != nil && over != nil {
				value = Merge(under, over)
			}
			merged[name] = value
		}
	}
	return merged
}

// Without returns a copy that lacks the names.
func (o Options) Without(names ...string) Options {
	rest := maps.Clone(o)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Rename copies into fields each option that is set. Names come in pairs: the option's, then the field's.
func (o Options) Rename(fields map[string]any, names ...string) {
	for i := 0; i+1 < len(names); i += 2 {
		if value := o[names[i]]; value != nil {
			fields[names[i+1]] = value
		}
	}
}

// Sampling puts the temperature and top-p that are set into fields, the latter under the name given.
func (s Settings) Sampling(fields map[string]any, topP string) {
	if s.Temperature != nil {
		fields["temperature"] = *s.Temperature
	}
	if s.TopP != nil {
		fields[topP] = *s.TopP
	}
}
