package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// insideMark comes before the arguments once the program has a mount namespace of its own.
const insideMark = "inside"

// beStandIn takes the arguments of [StandIn.Command], and returns the program's exit code.
func beStandIn(args []string) int {
	if args[0] == insideMark {
		if err := enterStandIn(args[1], args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return cannotRun
		}
		return 0
	}
	// The program gets its own SIGTERM, and its last words are waited for.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	var err error
	for _, attr := range []syscall.SysProcAttr{{Cloneflags: unix.CLONE_NEWNS}, inUserNamespace(unix.CLONE_NEWNS)} {
		cmd := exec.Command(executable(), append([]string{standInFlag, insideMark}, args...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdin, os.Stdout, os.Stderr, &attr
		if err = cmd.Start(); err == nil {
			return waitFor(cmd)
		}
	}
	fmt.Fprintf(os.Stderr, "%v (%v)\n", errNoMounts, err)
	return cannotRun
}

// enterStandIn makes the swaps, and becomes the program if there is one.
func enterStandIn(encoded string, argv []string) error {
	runtime.LockOSThread() // capabilities belong to a thread
	var s StandIn
	if err := json.Unmarshal([]byte(encoded), &s); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_SLAVE|unix.MS_REC, ""); err != nil {
		return fmt.Errorf("%w (%w)", errNoMounts, err)
	}
	for _, swap := range s.Swaps {
		if err := unix.Mount(swap.Shown, swap.At, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
			return fmt.Errorf("showing %s at %s: %w", swap.Shown, swap.At, err)
		}
	}
	if len(argv) == 0 {
		return nil
	}
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	if err := os.Chdir(s.Dir); err != nil {
		return err
	}
	return unix.Exec(argv[0], argv, os.Environ())
}
