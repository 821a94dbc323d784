package sandbox

import (
	"encoding/json"
	"os/exec"
	"syscall"
)

// standInFlag makes this program set up a [StandIn] for another.
const standInFlag = "-sandbox-stand-in"

// StandIn shows folders and files in the place of others, to a program that is not otherwise
// confined and that may have a sandbox of its own. It keeps the originals from being come across.
// It is no barrier to a program that sets out to reach them.
type StandIn struct {
	// Swaps are made in order.
	Swaps []Swap
	// Dir is where the program starts, once the swaps are made.
	Dir string
}

// Swap shows one folder or file at the path of another.
type Swap struct{ Shown, At string }

// Command returns a command line that runs argv with the stand-in. It fails where there
// are no namespaces; with no argv, it only finds that out.
func (s StandIn) Command(argv ...string) []string {
	encoded, _ := json.Marshal(s) // strings always encode
	return append([]string{executable(), standInFlag, string(encoded)}, argv...)
}

// Self returns a path at which a process that the pool starts finds this program, whatever is swapped.
func Self() string { return executable() }

// exitCode returns how a program ended, as a shell would.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// waitFor returns the exit code of a program that has been started.
func waitFor(cmd *exec.Cmd) int {
	if _ = cmd.Wait(); cmd.ProcessState == nil { // the state says all that the error does
		return cannotRun
	}
	return exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus))
}

// cannotRun is a shell's exit code for a program that could not be started.
const cannotRun = 126
