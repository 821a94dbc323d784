// Package gitcmd is how reeve runs git for its own purposes, outside the sandbox.
//
// A command may have written the repository, so git starts no hook, pager or file
// monitor. The variables that would point it at another repository are dropped,
// since reeve itself may have been started by one of git's hooks.
package gitcmd

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/text"
)

// Git says where and how git runs. By default it opens no connection, takes no
// optional lock, and heeds no replacement ref.
type Git struct {
	Dir string
	// Env has more variables, each NAME=VALUE.
	Env []string
	// Settings, each KEY=VALUE, outrank the user's.
	Settings []string
	// AsUser gives git the user's identity and remotes, for work that the user asked for.
	AsUser bool
}

// Run returns the output of a git command, which reads input.
func (g Git) Run(ctx context.Context, input string, args ...string) (string, error) {
	argv := []string{"--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "log.showSignature=false"}
	for _, setting := range g.Settings {
		argv = append(argv, "-c", setting)
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Env = g.Dir, append(g.inherited(), g.Env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	if g.AsUser {
		cmd.WaitDelay = time.Second // a connection that ssh keeps open may hold the pipes
	}
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is needed for this; install it, or put it on the PATH")
	default:
		said := cmp.Or(stderr.String(), stdout.String(), err.Error())
		return "", failure{"git " + args[0] + ": " + text.Line(said, 600), err}
	}
}

// inherited returns the variables that git starts with.
func (g Git) inherited() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		if g.AsUser {
			return text.Among(name, "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY")
		}
		return strings.HasPrefix(name, "GIT_") && !strings.HasPrefix(name, "GIT_CONFIG_") && name != "GIT_EXEC_PATH"
	})
	if g.AsUser {
		return env
	}
	return append(env,
		"GIT_NO_REPLACE_OBJECTS=1", // a replacement ref could pass an edited file off as the committed one
		"GIT_NO_LAZY_FETCH=1",      // a partial clone would fetch what it lacks
		"GIT_ALLOW_PROTOCOL=",      // the same, for a git that is too old to know that variable
		"GIT_OPTIONAL_LOCKS=0",     // git status would write the index
	)
}

// Pinned returns a [Git] that looks for no repository, and works on this git folder, work tree and index.
// An empty index is the git folder's own.
func Pinned(gitDir, workTree, index string) Git {
	return Git{Dir: workTree, Env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + workTree, "GIT_INDEX_FILE=" + cmp.Or(index, gitDir+"/index")}}
}

// failure is how a git command ended, in its own words.
type failure struct {
	said  string
	cause error
}

func (f failure) Error() string { return f.said }
func (f failure) Unwrap() error { return f.cause }

// SaidNo reports whether git exited with 1, which its plumbing uses for "there is none".
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Records splits the output of a command that was given -z.
func Records(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// Ignoring returns what to add to an ignore file so that git ignores one path from its root.
func Ignoring(name string) string {
	return "\n/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace(name) + "\n"
}
