package bind

import (
	"maps"
	"reflect"
)

// Overlay returns the struct base with every field that is not zero in over
// laid on it. Free-form maps merge. Neither argument changes.
func Overlay[T any](base, over T) T {
	into, from := reflect.ValueOf(&base).Elem(), reflect.ValueOf(over)
	for i := range into.NumField() {
		field, value := into.Field(i), from.Field(i)
		if value.IsZero() {
			continue
		}
		if old, ok := field.Interface().(map[string]any); ok {
			value = reflect.ValueOf(mergeValues(old, value.Interface()))
		}
		field.Set(value)
	}
	return base
}

// mergeValues merges objects recursively into a new one, and otherwise returns over.
func mergeValues(base, over any) any {
	old, wasObject := base.(map[string]any)
	object, isObject := over.(map[string]any)
	if !wasObject || !isObject || len(old) == 0 {
		return over
	}
	merged := maps.Clone(old)
	for key, value := range object {
		merged[key] = mergeValues(old[key], value)
	}
	return merged
}
