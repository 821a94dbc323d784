package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reeve/reeve/internal/config/syntax"
)

// Credential is an entry of auth.json.
type Credential struct {
	Type     string            `json:"type"` // api, oauth or wellknown
	Key      string            `json:"key,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Access   string            `json:"access,omitempty"`
	Refresh  string            `json:"refresh,omitempty"`
	Token    string            `json:"token,omitempty"`
	Source   string            `json:"-"` // the file or variable that holds it
}

func (c Credential) valid() bool {
	return c.Type == "oauth" || (c.Type == "api" || c.Type == "wellknown") && c.Key != ""
}

// AuthFile is where reeve stores credentials.
func (p Paths) AuthFile() string { return filepath.Join(p.Data, "auth.json") }

// LoadAuth returns the stored credentials by provider: reeve's over OpenCode's.
// Invalid entries are skipped, and [Load] warns of them.
func LoadAuth(p Paths, env Env) (map[string]Credential, error) {
	auth, _, err := readAuth(p, env)
	return auth, err
}

func readAuth(p Paths, env Env) (auth map[string]Credential, warnings []string, err error) {
	theirs, err := readJSON(filepath.Join(p.OpenCodeData, "auth.json"))
	if inline := env("OPENCODE_AUTH_CONTENT"); inline != "" {
		theirs, err = syntax.ParseJSON("$OPENCODE_AUTH_CONTENT", inline)
	}
	ours, ourErr := readJSON(p.AuthFile())
	if err = cmp.Or(err, ourErr); err != nil {
		return nil, nil, err
	}
	auth = map[string]Credential{}
	for _, entry := range append(theirs.Members(), ours.Members()...) {
		c := Credential{Source: entry.File}
		if json.Unmarshal(entry.JSON(), &c) != nil || !c.valid() {
			warnings = append(warnings, fmt.Sprintf(`%s: the entry for %q is ignored; write it as {"type": "api", "key": "..."}`, entry.Pos, entry.Key))
			continue
		}
		if auth[entry.Key] = c; c.Type == "wellknown" {
			warnings = append(warnings, fmt.Sprintf("the settings that %s publishes are not fetched; copy those you need into %s",
				entry.Key, filepath.Join(p.Config, "reeve.json")))
		}
	}
	return auth, warnings, nil
}

// SaveAuth stores a provider's credential in reeve's auth.json.
func SaveAuth(p Paths, provider string, c Credential) error {
	return updateFile(p.AuthFile(), func(entries map[string]any) { entries[provider] = c })
}

// RemoveAuth deletes a provider's credential from reeve's auth.json.
func RemoveAuth(p Paths, provider string) error {
	return updateFile(p.AuthFile(), func(entries map[string]any) { delete(entries, provider) })
}

// readJSON returns the object in a file, or nil if there is no such file.
func readJSON(path string) (*syntax.Node, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseObject(path, text)
}

func parseObject(file, text string) (*syntax.Node, error) {
	root, err := syntax.ParseJSON(file, text)
	if err == nil && !root.Is(syntax.Object) {
		return nil, root.Errorf(`write it as {"key": value}`, "this is not a JSON object")
	}
	return root, err
}

// updateFile changes a private JSON object on disk. A lock on its folder keeps
// two processes from losing each other's change, and the write is atomic.
func updateFile(path string, change func(entries map[string]any)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // some network file systems have no locks
	root, err := readJSON(path)
	if err != nil {
		return err
	}
	entries := map[string]any{}
	for _, entry := range root.Members() {
		entries[entry.Key] = json.RawMessage(entry.JSON())
	}
	change(entries)
	data, err := json.MarshalIndent(entries, "", "  ")
	if err == nil {
		err = writePrivate(resolve(path), append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

func writePrivate(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
