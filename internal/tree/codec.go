package tree

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/packed"
)

const magic = "reeve tree 1\n"

// WriteFile saves the snapshot, replacing the file in one step.
func (s *Snapshot) WriteFile(path string) error { return filesys.Replace(path, s.encode(), 0o600) }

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
	b := append(make(packed.Writer, 0, size), magic...)
	for _, d := range s.all() {
		b = b.Text(d.path).Number(uint64(d.mode)).List(d.ignored).Number(uint64(len(d.files)))
		for _, f := range d.files {
			b = binary.LittleEndian.AppendUint32(append(b.Text(f.name), f.Hash[:]...), uint32(f.Mode))
			for _, n := range [...]uint64{uint64(f.Size), f.seen.Inode, uint64(f.seen.mtime), uint64(f.seen.ctime)} {
				b = binary.LittleEndian.AppendUint64(b, n)
			}
		}
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func decode(data []byte) (*Snapshot, bool) {
	r, s := packed.Reader{Rest: data}, &Snapshot{}
	for len(r.Rest) > 0 {
		d := folder{path: r.Text(), mode: fs.FileMode(r.Number()), ignored: r.List(), files: make([]file, r.Count(fileSize))}
		for i := range d.files {
			d.files[i].decode(r.Text(), r.Bytes(fileSize))
		}
		s.folders = append(s.folders, d)
	}
	return s, r.Err == nil
}

func (f *file) decode(name string, record []byte) {
	b := record[copy(f.Hash[:], record):]
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[4+8*i:])) }
	f.name, f.Mode, f.Size = name, fs.FileMode(binary.LittleEndian.Uint32(b)), word(0)
	if word(3) != 0 {
		f.seen = Status{Mode: f.Mode, Size: f.Size, Inode: uint64(word(1)), mtime: word(2), ctime: word(3)}
	}
}
