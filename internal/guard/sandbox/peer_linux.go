package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// TellsPeers says that [CheckPeer] can tell who is calling.
const TellsPeers = true

// CheckPeer returns an error unless the client's end of a TCP connection on this
// machine is held by a process that no reeve has started.
//
// It looks for a holder that is innocent, and not for one that is guilty, since
// a command can hide its descriptors or close them once it has written.
func CheckPeer(client, server netip.AddrPort) error {
	socket := socketAt(client, server)
	names := []string{strconv.Itoa(os.Getppid())} // the likeliest first
	if entries, _ := os.ReadDir("/proc"); socket != "" {
		for _, entry := range slices.Backward(entries) {
			names = append(names, entry.Name())
		}
	}
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err != nil || !holds(name, socket) {
			continue
		} else if pid != os.Getpid() {
			return checkLineage(pid)
		}
		return ErrFromAgent
	}
	return errors.New("it comes from no process of this user that reeve can see")
}

// socketAt returns what a descriptor of the socket links to, or "".
func socketAt(local, remote netip.AddrPort) string {
	for range 3 { // a table that changes while it is read can skip rows
		for _, table := range []string{"tcp", "tcp6"} {
			rows, _ := os.ReadFile("/proc/self/net/" + table)
			ends := " " + tableAddress(local, table) + " " + tableAddress(remote, table) + " "
			for row := range strings.Lines(string(rows)) {
				const inode = 9
				if !strings.Contains(row, ends) {
					continue
				}
				if columns := strings.Fields(row); len(columns) > inode && columns[inode] != "0" {
					return "socket:[" + columns[inode] + "]"
				}
			}
		}
	}
	return ""
}

// tableAddress spells an address as the kernel's table does.
func tableAddress(a netip.AddrPort, table string) string {
	all := a.Addr().As16()
	address := all[:]
	if table == "tcp" {
		address = a.Addr().Unmap().AsSlice()
	}
	var hex []byte
	for word := range slices.Chunk(address, 4) {
		hex = fmt.Appendf(hex, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", hex, a.Port())
}

func holds(pid, socket string) bool {
	dir := "/proc/" + pid + "/fd/"
	descriptors, _ := os.ReadDir(dir)
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		link, err := os.Readlink(dir + fd.Name())
		return err == nil && link == socket
	})
}

// underHelper reports whether a process descends from a helper, or cannot be shown not to.
func underHelper(pid int) bool { return checkLineage(pid) != nil }

// checkLineage returns [ErrFromAgent] if a process descends from a helper, and another error if
// it cannot be shown not to. A helper that this program runs under itself does not count.
func checkLineage(pid int) error {
	ours := lineage(os.Getpid())
	for _, ancestor := range lineage(pid) {
		if slices.Contains(ours, ancestor) {
			return nil
		}
		arguments, err := os.ReadFile("/proc/" + strconv.Itoa(ancestor) + "/cmdline")
		if err != nil {
			break
		}
		if _, rest, _ := strings.Cut(string(arguments), "\x00"); strings.HasPrefix(rest, helperFlag+"\x00") {
			return ErrFromAgent
		}
	}
	return errors.New("it comes from a process whose origin reeve cannot see")
}

// lineage returns a process and its ancestors, as far as they can be read. A whole one ends in 0.
func lineage(pid int) []int {
	pids := []int{pid}
	for {
		p, ok := readProcess(strconv.Itoa(pids[len(pids)-1]))
		if !ok || slices.Contains(pids, p.parent) {
			return pids
		}
		pids = append(pids, p.parent)
	}
}
