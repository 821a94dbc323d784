// Package lists has what package slices lacks.
package lists

import "slices"

// Union returns list, followed by those of more that are not in it yet, in their order. It changes neither.
func Union[T comparable](list, more []T) []T {
	seen := make(map[T]bool, len(list))
	for _, item := range list {
		seen[item] = true
	}
	list = slices.Clip(list)
	for _, item := range more {
		if !seen[item] {
			seen[item], list = true, append(list, item)
		}
	}
	return list
}
