// Package lists has what package slices lacks.
package lists

import "slices"

// Map returns what a function makes of each item. The result is never nil.
func Map[T, U any](list []T, to func(T) U) []U {
	mapped := make([]U, len(list))
	for i, item := range list {
		mapped[i] = to(item)
	}
	return mapped
}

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

// NonZero returns a copy of a list without its zero values, such as empty strings.
func NonZero[T comparable](list []T) []T {
	var zero T
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return item == zero })
}

// NotNil keeps an empty list from being null in JSON.
func NotNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Latest keeps the last item that has each key, in the order in which the keys first appear.
func Latest[T any, K comparable](list []T, key func(T) K) (latest []T) {
	at := map[K]int{}
	for _, item := range list {
		if i, seen := at[key(item)]; seen {
			latest[i] = item
		} else {
			at[key(item)], latest = len(latest), append(latest, item)
		}
	}
	return latest
}
