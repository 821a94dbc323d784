package undo

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/tree"
)

// version is what stood at a path at some time. The zero version is nothing.
type version struct {
	// Entry has a Hash only if the content has been read. If that is in the
	// project's packs, the hash finds it.
	tree.Entry
	// modified and inode are zero in a version that a snapshot or an old journal gave.
	modified int64
	inode    uint64
	// kept, if not zero, numbers the file that holds the content, in the prompt's own folder.
	kept int
}

func (v version) isFile() bool    { return v.Exists() && !v.Mode.IsDir() }
func (v version) isRegular() bool { return v.Exists() && v.Mode.IsRegular() }
func (v version) hashed() bool    { return v.Hash != tree.Hash{} }

// status is a [tree.Status] in the form that a journal records, to be compared with a version or to become one.
type status struct {
	version
	links uint32
}

// look returns the status of what stands at path, without following a final link.
func look(path string) (status, error) {
	s, err := tree.Stat(path)
	if err != nil || !s.Exists() {
		return status{}, err
	}
	if s.Mode.IsDir() {
		return status{version: version{Entry: tree.Entry{Mode: s.Mode}}}, nil
	}
	return status{version{Entry: tree.Entry{Mode: s.Mode, Size: s.Size}, modified: s.Modified().UnixNano(), inode: s.Inode}, s.Links}, nil
}

// lookDirect is look, except that what lies behind a link is not at this path.
func lookDirect(path string) (status, error) {
	if !direct(path) {
		return status{}, nil
	}
	return look(path)
}

// direct reports whether all that exists on the way to path is real folders.
func direct(path string) bool { return tree.InTheWay(path) == "" }

// looksLike reports whether two versions are the same as far as their statuses tell.
func (v version) looksLike(other version) bool {
	return v.Mode == other.Mode && v.Size == other.Size && (!v.isFile() || v.modified != 0 && v.modified == other.modified)
}

// same reports whether two recorded versions are known to be the same.
func (v version) same(other version) bool {
	if v.hashed() && other.hashed() {
		return v.Entry == other.Entry
	}
	return v.looksLike(other)
}

// holds reports whether the file at path, which has the status now, is a recorded version.
func holds(path string, now status, v version) bool {
	if !v.hashed() || now.Mode != v.Mode || now.Size != v.Size {
		return now.looksLike(v)
	}
	entry, _, err := tree.ReadUpTo(path, packedSize)
	return err == nil && entry == v.Entry
}

// appendTo writes a version as one word: "-" for nothing, else MODE:SIZE:MODIFIED:INODE:KEPT:HASH.
func (v version) appendTo(line []byte) []byte {
	if !v.Exists() {
		return append(line, '-')
	}
	line = append(strconv.AppendUint(line, uint64(v.Mode), 8), ':')
	line = append(strconv.AppendInt(line, v.Size, 10), ':')
	line = append(strconv.AppendInt(line, v.modified, 10), ':')
	line = append(strconv.AppendUint(line, v.inode, 10), ':')
	line = append(strconv.AppendInt(line, int64(v.kept), 10), ':')
	if v.hashed() {
		line = hex.AppendEncode(line, v.Hash[:])
	}
	return line
}

var errBadLine = errors.New("the line is damaged")

func parseVersion(word string) (v version, err error) {
	if word == "-" {
		return v, nil
	}
	fields := strings.Split(word, ":")
	if len(fields) != 6 {
		return v, errBadLine
	}
	var errs [6]error
	var mode uint64
	var hash []byte
	mode, errs[0] = strconv.ParseUint(fields[0], 8, 32)
	v.Size, errs[1] = strconv.ParseInt(fields[1], 10, 64)
	v.modified, errs[2] = strconv.ParseInt(fields[2], 10, 64)
	v.inode, errs[3] = strconv.ParseUint(fields[3], 10, 64)
	v.kept, errs[4] = strconv.Atoi(fields[4])
	hash, errs[5] = hex.DecodeString(fields[5])
	v.Mode = fs.FileMode(mode)
	if copy(v.Hash[:], hash); len(hash) != 0 && len(hash) != len(v.Hash) || !v.Exists() {
		return version{}, errBadLine
	}
	return v, errors.Join(errs[:]...)
}
