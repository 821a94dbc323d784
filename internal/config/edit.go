package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
)

// AddMCP adds a server to reeve's own settings file in dir, keeping its comments
// and layout, and returns that file.
func AddMCP(dir, name string, server map[string]any) (file string, err error) {
	file = filepath.Join(dir, "reeve.jsonc")
	text, err := ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		file = filepath.Join(dir, "reeve.json")
		text, err = ReadText(file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		text = "{\n}\n"
	}
	root, err := hujson.Parse([]byte(text))
	if err == nil {
		err = addServer(&root, name, server)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	old, statErr := os.Stat(file)
	if err := errors.Join(os.MkdirAll(dir, 0o755), writePrivate(resolve(file), root.Pack())); err != nil || statErr != nil {
		return file, err
	}
	return file, os.Chmod(file, old.Mode())
}

func addServer(root *hujson.Value, name string, server map[string]any) error {
	if root.Find("/mcp") == nil {
		if err := addMember(root, "mcp", []byte("{}"), "  "); err != nil {
			return err
		}
	}
	servers := root.Find("/mcp")
	if servers.Find("/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name)) != nil {
		return fmt.Errorf("it already has a server named %s; edit it there", name)
	}
	encoded, err := json.MarshalIndent(server, "    ", "  ")
	if err != nil {
		return err
	}
	return addMember(servers, name, encoded, "    ")
}

// addMember appends a member to an object, on a line of its own.
func addMember(to *hujson.Value, name string, encoded []byte, indent string) error {
	object, ok := to.Value.(*hujson.Object)
	if !ok {
		return errors.New("the settings and their mcp key must be objects")
	}
	value, err := hujson.Parse(append([]byte(" "), encoded...))
	// Comments after the last member stay with it.
	comments := strings.TrimRight(string(object.AfterExtra), " \t\r\n")
	key := hujson.Value{BeforeExtra: hujson.Extra(comments + "\n" + indent), Value: hujson.String(name)}
	object.Members = append(object.Members, hujson.ObjectMember{Name: key, Value: value})
	object.AfterExtra = hujson.Extra("\n" + indent[2:])
	return err
}
