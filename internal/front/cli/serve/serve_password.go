package serve

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// settlePassword makes a password if one is needed, and keeps it from agents. It returns what to print.
func (a *app) settlePassword(login *api.Login, f *serveFlags, paths api.Paths) (string, error) {
	given := login.Password != ""
	if f.noAuth {
		login.Password = ""
		return "", nil
	}
	login.Password = cmp.Or(login.Password, rand.Text())
	if f.options.Secrets = []string{login.Password}; given {
		return "", nil
	}
	switch output := redirectedTo(a.Stdout); {
	case output == "":
	case filesys.Within(paths.Root, output): // it could be copied to a worktree, or committed
		file, err := a.storePassword(login.Password, paths)
		return fmt.Sprintf("username: %s\npassword file: %s\n", login.Username, file), err
	default:
		stop, err := machine.HideFromAgents(paths, output)
		if err != nil {
			return "", fmt.Errorf("cannot keep agents from the password in %s: %w; set REEVE_SERVER_PASSWORD, and none is printed", output, err)
		}
		a.OnClose(stop)
	}
	return fmt.Sprintf("username: %s\npassword: %s\n", login.Username, login.Password), nil
}

// redirectedTo returns the file that output goes to, or "" for a terminal or a pipe.
func redirectedTo(out *os.File) string {
	if info, err := out.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path, _ := pathOf(out) // without it there is no file to protect
	return path
}

// storePassword puts the password, until the server ends, in a folder that the gate closes to every agent.
func (a *app) storePassword(password string, paths api.Paths) (string, error) {
	dir := filepath.Join(paths.Data, "keys")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "server-")
	if err != nil {
		return "", err
	}
	a.OnClose(func() error { return os.Remove(file.Name()) })
	_, err = fmt.Fprintln(file, password)
	return file.Name(), errors.Join(err, file.Close())
}
