package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// thread is the caller of the system call that a listener is answering.
type thread struct {
	*listener
	notification
	shape   shape
	yielded bool
	// answered says that the observer has ended the call itself.
	answered bool
	// missing says that the latest path is known to lead to nothing.
	missing bool
	// linked says that it may lead to a file with other names.
	linked bool
	// message counts the messages of a call that sends several.
	message uint64
	links   procLinks
	buffer  [unix.PathMax]byte
}

// errNoEffect is for a call that will fail, or that concerns no file with a name.
var errNoEffect = errors.New("the call has no effect")

// judge has the call's observer decide on it.
func (t *thread) judge() syscall.Errno {
	observe := t.observer(int(t.thread))
	if observe == nil {
		return 0
	}
	t.shape = t.shapes[t.number]
	call := Call{Thread: int(t.thread), Caller: t}
	describe, unknown := t.describe, Unknown
	if t.shape.onSocket() {
		describe, unknown = t.describePeer, UnknownPeer
	}
	switch err := describe(&call); {
	case errors.Is(err, unix.EPERM), errors.Is(err, unix.EACCES):
		if t.shape.action == Exec { // the helper's child is closed to reeve, as the helper is, until it has become the command
			return 0
		}
		call.Action, call.Path, call.From = unknown, "", ""
	case errors.Is(err, unix.ENAMETOOLONG): // a folder that lies too deep to have a name
		return unix.ENAMETOOLONG
	case err != nil:
		return 0
	}
	if call.Action == Send {
		return t.judgeEach(&call, observe)
	}
	return observe(&call)
}

// describe fills in a call's action and paths.
func (t *thread) describe(call *Call) (err error) {
	s, flags, inRoot := t.shape, uint64(0), false
	if s.flags != absent {
		flags = t.arguments[s.flags]
	}
	if s.number == unix.SYS_OPENAT2 {
		how := t.buffer[:unix.SizeofOpenHow]
		if _, err := t.read(flags, how); err != nil {
			return err
		}
		flags, inRoot = binary.NativeEndian.Uint64(how), binary.NativeEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0
	}
	call.Action, call.Folder = s.action, makesFolder(s.number)
	follows, followsSource := s.follows && flags&unix.AT_SYMLINK_NOFOLLOW == 0, false
	switch s.action {
	case 0:
		call.Action, follows = openAction(flags)
	case Rename:
		if flags&unix.RENAME_EXCHANGE != 0 {
			call.Action = Exchange
		}
	case Link:
		followsSource = flags&unix.AT_SYMLINK_FOLLOW != 0
	default:
	}
	if call.Action == 0 {
		return errNoEffect
	}
	if call.Path, err = t.path(s.path, follows, inRoot); err != nil {
		return err
	}
	call.Missing, call.Linked = t.missing && !call.Action.Changes(), t.linked
	if s.action == Rename && flags&unix.RENAME_NOREPLACE != 0 && t.exists(call.Path) {
		return errNoEffect // mv tries this first
	}
	if s.from.name == absent {
		return nil
	}
	call.From, err = t.path(s.from, followsSource, false)
	if s.action == Link && errors.Is(err, errNoEffect) { // a file that had no name is getting one
		call.Action, err = Create, nil
	}
	return err
}

// openAction returns what an open with these flags does, or zero if it reaches no content.
func openAction(flags uint64) (action Action, follows bool) {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	follows = flags&unix.O_NOFOLLOW == 0
	switch {
	case flags&(unix.O_PATH|unix.O_DIRECTORY) != 0:
		return 0, follows
	case flags&writing == 0:
		return Read, follows
	case flags&exclusive == exclusive:
		return Create, false
	case flags&writing == unix.O_CREAT:
		return Create, follows
	case flags&(unix.O_APPEND|unix.O_TRUNC) == unix.O_APPEND:
		return Append, follows
	}
	return Write, follows
}

// path returns where an operand leads. With inRoot, an absolute name starts at its folder.
func (t *thread) path(o operand, follow, inRoot bool) (string, error) {
	var name string
	if o.name != absent && t.arguments[o.name] != 0 {
		var err error
		if name, err = t.text(t.arguments[o.name]); err != nil {
			return "", err
		}
	}
	link := "cwd"
	if o.dir != absent && int32(t.arguments[o.dir]) != unix.AT_FDCWD {
		link = "fd/" + strconv.Itoa(int(int32(t.arguments[o.dir])))
	}
	return t.locate(link, name, follow, inRoot)
}

// locate returns where a name leads from the folder that one of the thread's links in /proc stands for.
func (t *thread) locate(link, name string, follow, inRoot bool) (string, error) {
	t.missing, t.linked = false, true
	if strings.HasPrefix(name, "/") && !inRoot {
		return t.resolve(name, follow)
	}
	dir, err := t.link(link)
	if strings.HasPrefix(name, ".") { // ".." still leads out of a deleted folder
		dir = strings.TrimSuffix(dir, " (deleted)")
	}
	switch {
	case err != nil:
		return "", err
	case !named(dir):
		return "", errNoEffect
	case name == "": // the descriptor is the file itself
		return dir, nil
	case !follow && !strings.Contains(name, "/") && name != "." && name != "..":
		return strings.TrimSuffix(dir, "/") + "/" + name, nil
	}
	return t.resolve(dir+"/"+name, follow)
}

// named reports whether the target of one of a process's links in /proc is a file that has a name.
func named(target string) bool {
	return strings.HasPrefix(target, "/") && !strings.HasSuffix(target, " (deleted)")
}

// link reads one of the thread's links in /proc.
func (t *thread) link(name string) (string, error) {
	n, err := t.links.read(procLink{t.thread, name}, t.buffer[:])
	return string(t.buffer[:max(n, 0)]), err
}

// read copies from the thread's memory, as far as that is mapped.
func (t *thread) read(address uint64, into []byte) (int, error) {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	return unix.ProcessVMReadv(int(t.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}

// text reads a string of up to a path's length from the thread's memory.
func (t *thread) text(address uint64) (string, error) {
	const usual = 256
	for _, size := range [...]int{usual, len(t.buffer)} {
		n, err := t.read(address, t.buffer[:size])
		if err != nil {
			return "", err
		}
		if end := bytes.IndexByte(t.buffer[:n], 0); end >= 0 {
			return string(t.buffer[:end]), nil
		}
	}
	return "", unix.ENAMETOOLONG
}

// entry returns the path of one of the thread's files in /proc.
func (t *thread) entry(name string) string {
	return "/proc/" + strconv.Itoa(int(t.thread)) + "/" + name
}

// field returns the value in the row of a file in /proc that starts with label.
func (t *thread) field(file, label string) string {
	rows, _ := os.ReadFile(t.entry(file))
	_, rest, _ := strings.Cut(string(rows), "\n"+label+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (t *thread) Process() int {
	if unix.Tgkill(int(t.thread), int(t.thread), 0) == nil { // it is its process's first thread
		return int(t.thread)
	}
	id, _ := strconv.Atoi(t.field("status", "Tgid"))
	return id
}

func (t *thread) Resolve(name string) string {
	path, _ := t.locate("cwd", name, true, false)
	return path
}

func (t *thread) Seen(path string) string { return t.rootPath + path }

func (t *thread) Program() string {
	path, _ := t.link("exe")
	if path == "" { // its name is open to all
		name, _ := os.ReadFile(t.entry("comm"))
		path = strings.TrimSpace(string(name))
	}
	return path
}

func (t *thread) Argv() (words []string) {
	if t.shape.action != Exec {
		line, _ := os.ReadFile(t.entry("cmdline"))
		return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	}
	const most, wordSize = 256, 8
	table := make([]byte, most*wordSize)
	n, _ := t.read(t.arguments[t.shape.path.name+1], table)
	for table = table[:max(n, 0)]; len(table) >= wordSize && binary.NativeEndian.Uint64(table) != 0; table = table[wordSize:] {
		word, _ := t.text(binary.NativeEndian.Uint64(table)) // one that is too long is no option
		words = append(words, word)
	}
	return words
}

func (t *thread) Yield() {
	if !t.yielded {
		t.yielded = true
		t.start()
	}
}
