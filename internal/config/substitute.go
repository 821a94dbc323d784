package config

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// maxInserted bounds the text that substitution may add to all the layers.
const maxInserted = 32 << 20

// token is a placeholder in a string.
type token struct {
	file     bool   // {file:name}; otherwise a variable
	name     string // a file's name may hold variables
	fallback string // from ${name:-fallback}
}

// syntaxes says which placeholders a string may hold.
type syntaxes struct {
	braces bool // {env:NAME} and {file:path}
	dollar bool // ${NAME} and ${NAME:-fallback}
}

func (layer *layer) syntaxes(n *syntax.Node) syntaxes {
	dollar := layer.source != nil && layer.source.Dollar
	return syntaxes{braces: !dollar, dollar: dollar || n.Key == "baseURL"}
}

// expand replaces each placeholder in s. What a placeholder gives is not
// searched again, so one can never be assembled from parts.
func (x syntaxes) expand(s string, value func(token) string) string {
	if !strings.Contains(s, "{") {
		return s
	}
	var out strings.Builder
	for i := 0; i < len(s); {
		t, size := x.tokenAt(s[i:])
		if size == 0 {
			out.WriteByte(s[i])
			i++
			continue
		}
		out.WriteString(value(t))
		i += size
	}
	return out.String()
}

// tokenAt returns the placeholder that s starts with and its length, or 0.
func (x syntaxes) tokenAt(s string) (t token, size int) {
	var opener string
	switch {
	case x.braces && strings.HasPrefix(s, "{env:"):
		opener = "{env:"
	case x.braces && strings.HasPrefix(s, "{file:"):
		opener, t.file = "{file:", true
	case x.dollar && strings.HasPrefix(s, "${") && !strings.HasPrefix(s, "${env:"):
		opener = "${"
	default:
		return t, 0
	}
	end := closingBrace(s[len(opener):], t.file)
	if end <= 0 {
		return t, 0
	}
	if t.name = s[len(opener):][:end]; opener == "${" {
		t.name, t.fallback, _ = strings.Cut(t.name, ":-")
	}
	return t, len(opener) + end + 1
}

// closingBrace finds the end of a placeholder, which holds no other, except
// that a file's name may hold variables.
func closingBrace(s string, file bool) int {
	inside := false
	for i := range len(s) {
		switch {
		case s[i] == '{' && (inside || !file || !strings.HasPrefix(s[i:], "{env:")):
			return -1
		case s[i] == '{':
			inside = true
		case s[i] == '}' && !inside:
			return i
		case s[i] == '}':
			inside = false
		}
	}
	return -1
}

// tokens lists the placeholders in a node's own key and text.
func (layer *layer) tokens(n *syntax.Node) (found []token) {
	for _, s := range []string{n.Key, n.Str()} {
		layer.syntaxes(n).expand(s, func(t token) string {
			found = append(found, t)
			return ""
		})
	}
	return found
}

// substitute fills in the placeholders in a layer's keys and strings.
func (l *loader) substitute(layer *layer) {
	layer.root.Walk(func(n *syntax.Node) {
		fill := func(t token) string { return l.valueOf(t, layer, n) }
		n.Key = layer.syntaxes(n).expand(n.Key, fill)
		if n.Kind == syntax.String {
			n.Text = layer.syntaxes(n).expand(n.Text, fill)
		}
	})
}

func (l *loader) valueOf(t token, layer *layer, at *syntax.Node) (value string) {
	if l.err != nil {
		return ""
	}
	if t.file {
		value = l.insertFile(t.name, layer, at)
	} else if value = l.variable(layer, t.name); value == "" {
		value = t.fallback
	}
	at.Secret = at.Secret || value != "" && (t.file || SecretName(t.name))
	if l.inserted += len(value); l.inserted > maxInserted {
		l.check(at.Errorf("insert less", "placeholders insert more than the limit of %d MiB", maxInserted>>20))
	}
	return value
}

func (l *loader) insertFile(name string, layer *layer, at *syntax.Node) string {
	name = syntaxes{braces: true}.expand(name, func(t token) string { return l.Env(t.name) })
	path := l.Paths.Abs(layer.dir, name)
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = at.Errorf("create it, or correct the path", "{file:%s} names %s, which does not exist", name, path)
	}
	l.check(err)
	return strings.TrimSpace(text)
}

// SecretName reports whether a variable, header or key of this name usually holds a credential.
// It errs towards yes, since it judges the few names that a user wrote in the settings.
// Package secrets is stricter, since it judges a whole environment.
func SecretName(name string) bool {
	name = strings.ToLower(name)
	return text.Mentions(name, "key", "token", "secret", "passw", "credential", "authoriz", "cookie") ||
		strings.HasSuffix(name, "_pat") || strings.HasSuffix(name, "_pass") || strings.HasSuffix(name, "auth")
}
