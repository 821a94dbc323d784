// Package e2e tests the reeve binary from outside, faking only the model.
//
// Each file testdata/AREA/NAME.txtar is a [testscript]. Run one with
//
//	go test ./e2e -run Scripts/AREA/NAME
//
// A script starts in the project, $WORK, which is not a git repository until it
// says `repo`. Files of the archive under home/ are moved to $HOME, outside the
// project, and $EXAMPLES is the repository's examples folder. Beside testscript's own commands there are:
//
//	model [-name NAME] [-window N] [-real-window N] FILE
//		Serves the turns in FILE (see package scripted; $WORK, $HOME and $REQ work
//		in them), removes FILE and makes scripted/NAME the default model in the
//		global settings; scripted/other is a second one. A NAME that starts with
//		"claude" uses Anthropic's protocol. Request N is saved as $REQ/N.json, as
//		text in $REQ/N.txt, and in $REQ/last.json and last.txt. It is also saved
//		as $REQ/MARKER-N by its route. Side requests are only $REQ/side-N. A
//		request that a provider would refuse fails the script.
//	requests N
//		Asserts the number of requests so far, side requests aside.
//	repo
//		Makes the project a git repository and commits everything.
//	exits CODE PROGRAM ARGS...
//		Like exec, for one exact exit code.
//	spawn PROGRAM ARGS...
//		Starts a program in the background.
//	finish CODE [INT|TERM|KILL]
//		Signals the oldest spawned program, waits for its exit code (128 plus the
//		signal if that killed it), and sets stdout and stderr.
//	await FILE [PATTERN]
//		Waits until FILE exists, and matches.
//	gone FILE
//		Waits until no process holds a lock on FILE, as `flock FILE PROGRAM` does.
//	json FILE PATH
//		Prints the value at a dotted PATH, such as messages.-1.role, in each JSON
//		value of FILE that has one. "#" is a length, and "*" every element.
//	capture NAME FILE PATTERN
//		Sets $NAME to group 1 of the first match.
//	need PROGRAM...
//		Skips the script if a program is missing, except under .ci/run.
//	packages NAME
//		The same for a set of npm packages that .ci/run installs. Sets $PACKAGES to
//		their node_modules, and $TESTDATA to the folder of the scripts.
//	confined
//		The same, if this machine cannot enforce all of the sandbox.
//	observed
//		The same, if the kernel cannot report a command's writes.
//	gocache
//		Shares the tests' own Go build cache, so that the standard library is not compiled again.
//
// On Linux, `exec no-namespaces PROGRAM ARGS...` runs a program that may make no
// namespace, as in Docker. The scripts in testdata/gate run both ways.
//
// FILE may be stdout or stderr, except for await and gone. Tests that need more
// than a script, such as a terminal, are Go tests that use newProject.
//
// [testscript]: https://pkg.go.dev/github.com/rogpeppe/go-internal/testscript
package e2e
