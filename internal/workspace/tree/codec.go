package tree

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
)

// TempExt ends the name of a file that [Snapshot.WriteFile] has not finished.
const TempExt = ".tmp"

const magic = "reeve tree 1\n"

// WriteFile saves the snapshot, replacing the file in one step.
func (s *Snapshot) WriteFile(path string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "*"+TempExt)
	if err != nil {
		return err
	}
	_, err = temp.Write(s.encode())
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// ReadFile loads a snapshot that [Snapshot.WriteFile] saved.
func ReadFile(path string) (*Snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if end := len(data) - 4; end >= len(magic) && string(data[:len(magic)]) == magic &&
		crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:]) {
		if s, ok := decode(data[len(magic):end]); ok {
			return s, nil
		}
	}
	return nil, fmt.Errorf("the snapshot %s is damaged", path)
}

// fileSize is the width of a file's record after its name: hash, mode, size,
// inode and two times. A zero change time marks a status that proves nothing.
const fileSize = len(Hash{}) + 4 + 4*8

func (s *Snapshot) encode() []byte {
	size := len(magic)
	for _, d := range s.all() {
		size += len(d.path) + len(d.files)*(fileSize+24)
	}
	b := append(make([]byte, 0, size), magic...)
	number := func(n int) { b = binary.AppendUvarint(b, uint64(n)) }
	text := func(s string) { number(len(s)); b = append(b, s...) }
	for _, d := range s.all() {
		text(d.path)
		number(int(d.mode))
		number(len(d.ignored))
		for _, name := range d.ignored {
			text(name)
		}
		number(len(d.files))
		for _, f := range d.files {
			text(f.name)
			b = binary.LittleEndian.AppendUint32(append(b, f.Hash[:]...), uint32(f.Mode))
			for _, n := range [...]uint64{uint64(f.Size), f.seen.inode, uint64(f.seen.mtime), uint64(f.seen.ctime)} {
				b = binary.LittleEndian.AppendUint64(b, n)
			}
		}
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func decode(data []byte) (*Snapshot, bool) {
	r, s := reader{rest: data}, &Snapshot{}
	for len(r.rest) > 0 {
		d := folder{path: r.text(), mode: fs.FileMode(r.number())}
		for range r.count(1) {
			d.ignored = append(d.ignored, r.text())
		}
		d.files = make([]file, r.count(fileSize))
		for i := range d.files {
			r.file(&d.files[i])
		}
		s.folders = append(s.folders, d)
	}
	return s, !r.failed
}

// reader gives zero values once the data has run out.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) fail() { r.rest, r.failed = nil, true }

func (r *reader) number() uint64 {
	n, width := binary.Uvarint(r.rest)
	if width <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[width:]
	return n
}

// count reads how many items of at least the given width follow.
func (r *reader) count(width int) int {
	n := r.number()
	if n > uint64(len(r.rest)/width) {
		r.fail()
		return 0
	}
	return int(n)
}

func (r *reader) text() string {
	n := r.count(1)
	s := string(r.rest[:n])
	r.rest = r.rest[n:]
	return s
}

func (r *reader) file(f *file) {
	if f.name = r.text(); len(r.rest) < fileSize {
		r.fail()
		return
	}
	b := r.rest[copy(f.Hash[:], r.rest):]
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[4+8*i:])) }
	f.Mode, f.Size = fs.FileMode(binary.LittleEndian.Uint32(b)), word(0)
	if word(3) != 0 {
		f.seen = stamp{mode: f.Mode, size: f.Size, inode: uint64(word(1)), mtime: word(2), ctime: word(3)}
	}
	r.rest = r.rest[fileSize:]
}
