package sandbox

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// procLink names one of a thread's links in /proc, such as cwd or fd/3.
type procLink struct {
	thread uint32
	name   string
}

// procLinks keeps the links that were read last open, since finding one costs more than reading it.
// What is kept is the link and not its target, which the kernel works out afresh at each reading.
type procLinks map[procLink]int

// read puts a link's target in a buffer, and returns its length.
func (open procLinks) read(link procLink, into []byte) (int, error) {
	const most = 8
	if fd, ok := open[link]; ok {
		if n, err := unix.Readlinkat(fd, "", into); err == nil {
			return n, nil
		}
		open.close() // the thread may be gone, and its id given to another
	}
	if len(open) == most {
		open.close()
	}
	fd, err := unix.Open("/proc/"+strconv.Itoa(int(link.thread))+"/"+link.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	open[link] = fd
	return unix.Readlinkat(fd, "", into)
}

func (open procLinks) close() {
	for link, fd := range open {
		_ = unix.Close(fd)
		delete(open, link)
	}
}
