// Package sandbox starts processes under the kernel's confinement.
package sandbox

import (
	"context"
	"errors"
	"os"
)

// Spec says what the kernel must enforce for a process and its descendants.
// What it does not name is readable and not writable. Paths are absolute and
// exist; where two overlap the deeper one wins.
type Spec struct {
	Writable []string
	ReadOnly []string
	Hidden   []string
	// Replace maps a file to another whose content is shown, read-only, in its place.
	Replace map[string]string
	// NoNetwork leaves one private loopback, shared by the pool's processes.
	NoNetwork bool
	// Off confines nothing. The process still ends with reeve.
	Off bool
}

// Options configure a [Pool].
type Options struct {
	// Mode is "auto" (or empty), "required" or "off".
	Mode string
	// Warn is told, once, what this machine cannot enforce. It may be nil.
	Warn func(string)
}

// Cmd is a program to start. A nil file stands for the null device.
type Cmd struct {
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File
}

// Pool starts processes and ends them all when it is closed or reeve dies.
type Pool struct{ options Options }

// Process is a started program.
type Process struct{}

// Main becomes the helper when the program was re-executed as one, and
// otherwise returns. It is the first line of main and of TestMain.
func Main() {}

// NewPool returns a pool, which starts nothing until its first command.
func NewPool(o Options) *Pool { return &Pool{o} }

// Start runs cmd under spec.
func (p *Pool) Start(context.Context, Spec, Cmd) (*Process, error) {
	return nil, errors.New("this build cannot start processes")
}

// Close ends every process.
func (p *Pool) Close() error { return nil }
