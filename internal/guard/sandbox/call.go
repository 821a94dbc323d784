package sandbox

import (
	"net/netip"
	"os"
	"syscall"
)

// Action is what a [Call] is about to do.
type Action uint8

// The actions. Those up to Touch change a file.
const (
	Write    Action = iota + 1 // open Path to change it, making it if need be, or truncate it
	Append                     // the same, to add to its end
	Create                     // make Path, which leaves an existing file as it is
	Remove                     // unlink Path, or remove the folder
	Rename                     // move From to Path, replacing what is there
	Exchange                   // swap From and Path
	Link                       // make Path another name of From
	Chmod                      // change Path's mode
	Touch                      // set Path's times
	Read                       // open Path to read it
	Exec                       // run the program at Path
	Connect                    // connect a socket to Address, or to the Unix socket at Path
	Send                       // send a message there, with no connection
	Bind                       // give a socket that address
	// Unknown is a call on files by a process that reeve may not look into, such as one that
	// has become another user in a container. UnknownPeer is the same for a call on sockets.
	Unknown
	UnknownPeer
)

// Changes reports whether the action changes a file.
func (a Action) Changes() bool { return a <= Touch }

// Call is a system call that waits for an [Observer].
//
// Its paths are absolute and free of links, as the caller sees them. The caller
// can still change what they lead to before the kernel acts, so only mounts and
// Landlock are a boundary against a program that sets out to deceive.
type Call struct {
	Action Action
	// Path starts with "@" for a Unix socket that has a name and no file.
	Path, From string
	// Folder says that a Create makes a folder.
	Folder bool
	// Missing says that a Read or an Exec will find nothing at Path.
	Missing bool
	// Linked says that the file at Path may have other names too.
	Linked  bool
	Address netip.AddrPort
	// Thread is the caller's id, as reeve's process knows it.
	Thread int

	Caller
}

// Caller is the process that makes a [Call].
type Caller interface {
	// Process returns its id, as reeve's process knows it.
	Process() int
	// Program returns the path of its executable, or "".
	Program() string
	// Argv returns the arguments of an [Exec], and for any other call the process's own.
	Argv() []string
	// Resolve returns where a name leads for it, or "".
	Resolve(name string) string
	// Seen returns a path by which reeve reaches what it finds at a real path.
	Seen(path string) string
	// Stream reports whether the call's socket carries a stream, as TCP does.
	Stream() bool
	// Message returns the start of what a [Send] sends.
	Message() []byte

	// Yield lets other processes' calls go on while this one waits for something slow, such as the user.
	Yield()
	// Skip ends the call as a success without making it. The observer must return zero.
	Skip()
	// Show ends a [Read] with a file that has this content. The observer must return the result.
	Show(content []byte) syscall.Errno
	// Attach ends a [Connect] by putting a copy of a connected socket in the place of the
	// caller's. The observer must return the result.
	Attach(socket *os.File) syscall.Errno
}

// An Observer is told of a call before it is made. It returns zero to let the
// call go on, or the error that the caller gets. It may be called from several
// goroutines, and must not keep the call.
type Observer func(*Call) syscall.Errno
