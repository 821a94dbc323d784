// Package kit is what all commands share: the streams and the global flags of an
// invocation, its settings, tables and JSON, signals and exit codes.
package kit

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/logfile"
	"github.com/reeve/reeve/internal/sys/text"
)

// App is one invocation: its streams, its global flags and what it has opened.
type App struct {
	Stdin, Stdout, Stderr *os.File
	Env                   environ.Env

	Dir, LogLevel          string
	Trust, Pure, PrintLogs bool
	AddDirs                []string

	closers []func() error
}

// Here finds the project's folders and the user's, and reads no settings.
func (a *App) Here() (*machine.Setup, error) { return machine.At(a.Env, a.Dir) }

// Config loads the project's settings, without showing their warnings.
func (a *App) Config() (*machine.Setup, error) { return machine.Load(a.Env, a.Place(api.Place{})) }

// Logger returns the log that the flags and the settings ask for.
func (a *App) Logger(cfg *machine.Setup) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(a.LogLevel, cfg.LogLevel, "INFO"))) != nil {
		return nil, api.Usagef("--log-level is %q; use DEBUG, INFO, WARN or ERROR", a.LogLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewJSONHandler(logfile.File(filepath.Join(cfg.Paths.Data, "log", "reeve.log")), options)
	if a.PrintLogs {
		handler = slog.NewMultiHandler(handler, slog.NewTextHandler(a.Stderr, options))
	}
	return slog.New(handler), nil
}

// Warn prints warnings on standard error.
func (a *App) Warn(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(a.Stderr, "warning:", text.Clean(warning))
	}
}

// Close closes what the command has opened.
func (a *App) Close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	a.closers = nil
	return err
}

// Login returns the credentials that the environment gives a server or its client.
func (a *App) Login() api.Login {
	return api.Login{
		Username: cmp.Or(a.Env("REEVE_SERVER_USERNAME"), a.Env("OPENCODE_SERVER_USERNAME"), "opencode"),
		Password: cmp.Or(a.Env("REEVE_SERVER_PASSWORD"), a.Env("OPENCODE_SERVER_PASSWORD")),
	}
}

// OnClose has fn called when the command ends, before those that were added earlier.
func (a *App) OnClose(fn func() error) { a.closers = append(a.closers, fn) }
