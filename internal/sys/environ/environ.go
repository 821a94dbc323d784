// Package environ passes environment variables as a value, so that one process can serve shells that differ.
package environ

import "strings"

// Env looks up an environment variable; os.Getenv in production.
type Env func(name string) string

// Flag reports whether a variable is "1" or "true".
func (e Env) Flag(name string) bool {
	value := e(name)
	return value == "1" || strings.EqualFold(value, "true")
}

// With returns an environment in which one variable has another value.
func (e Env) With(name, value string) Env {
	return func(asked string) string {
		if asked == name {
			return value
		}
		return e(asked)
	}
}
