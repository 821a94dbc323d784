package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/reeve/reeve/internal/sys/text"
)

// HasOwnChecks reports whether any of the project's settings files gives checks, trusted or not.
func (c *Config) HasOwnChecks() bool {
	withheld := slices.Contains(c.Withheld, "algorithm.checks")
	return withheld || len(c.merged(isProjects).Get("algorithm", "checks").Elements()) > 0
}

// Addition is a settings file with one more key, not yet saved.
type Addition struct {
	File    string
	content []byte
}

// Add gives section.name a value in reeve's own settings file in dir, and keeps
// that file's comments and layout. Without such a file it starts reeve.json.
// The file is named even with an error.
func Add(dir, section, name string, value any) (Addition, error) {
	a := Addition{File: filepath.Join(dir, "reeve.jsonc")} // it outranks the other
	if _, err := os.Stat(a.File); err != nil {
		a.File = filepath.Join(dir, "reeve.json")
	}
	text, err := ReadText(a.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return a, err
	}
	if strings.TrimSpace(text) == "" {
		text = "{\n}\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err == nil {
		err = addKey(&root, section, name, value)
	}
	if err != nil {
		return a, fmt.Errorf("cannot add %s.%s to %s: %w; edit the file yourself", section, name, a.File, err)
	}
	a.content = root.Pack()
	return a, nil
}

// Save writes the file in one step. A new one gets the mode, and an old one keeps its own.
func (a Addition) Save(mode fs.FileMode) error {
	if old, err := os.Stat(a.File); err == nil {
		mode = old.Mode()
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(a.File), 0o755), save(a.File, a.content)); err != nil {
		return err
	}
	return os.Chmod(a.File, mode)
}

func addKey(root *hujson.Value, section, name string, value any) error {
	if root.Find("/"+section) == nil {
		if err := addMember(root, section, hujson.Value{Value: &hujson.Object{}}, "  "); err != nil {
			return err
		}
	}
	var encoded strings.Builder
	encoder := text.JSONEncoder(&encoded, "")
	encoder.SetIndent("    ", "  ")
	err := encoder.Encode(value)
	parsed, parseErr := hujson.Parse([]byte(strings.TrimSpace(encoded.String())))
	if err = errors.Join(err, parseErr); err != nil {
		return err
	}
	within := root.Find("/" + section)
	old := within.Find("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
	if old == nil {
		return addMember(within, name, parsed, "    ")
	}
	if list, ok := old.Value.(*hujson.Array); !ok || len(list.Elements) > 0 {
		return errors.New("it is set there already")
	}
	old.Value = parsed.Value
	return nil
}

// addMember appends a member to an object, on a line of its own.
func addMember(to *hujson.Value, name string, value hujson.Value, indent string) error {
	object, ok := to.Value.(*hujson.Object)
	if !ok {
		return errors.New("its place is not an object")
	}
	// Comments after the last member stay with it.
	comments := strings.TrimRight(string(object.AfterExtra), " \t\r\n")
	key := hujson.Value{BeforeExtra: hujson.Extra(comments + "\n" + indent), Value: hujson.String(name)}
	value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: value})
	object.AfterExtra = hujson.Extra("\n" + indent[2:])
	return nil
}
