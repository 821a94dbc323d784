package worktree

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

func valid(id plan.ObjectID) bool {
	_, err := hex.DecodeString(string(id))
	return err == nil && len(id) == 2*sha1.Size
}

func appendRaw(id plan.ObjectID, to []byte) []byte {
	to, _ = hex.AppendDecode(to, []byte(id)) // it came from a hash or a tree
	return to
}

func (r *Repo) objectPath(id plan.ObjectID) string {
	return r.home + "/repo/objects/" + string(id[:2]) + "/" + string(id[2:])
}

// put stores an object, unless it is there.
func (r *Repo) put(kind string, content []byte) (plan.ObjectID, error) {
	header := []byte(kind + " " + strconv.Itoa(len(content)) + "\x00")
	hash := sha1.New()
	hash.Write(header)
	hash.Write(content)
	id := plan.ObjectID(hex.EncodeToString(hash.Sum(nil)))
	path := r.objectPath(id)
	// A power cut can leave an object empty.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return id, nil
	}
	return id, filesys.Replace(path, r.pack(header, content), 0o600)
}

// pack puts an object in zlib's format. One that fits in a block of the disk anyway is
// not compressed, which for so few bytes is most of the cost of writing and reading it.
func (r *Repo) pack(header, content []byte) []byte {
	const block = 4000
	pool, level := &r.packers[0], zlib.NoCompression
	if len(content) > block {
		pool, level = &r.packers[1], zlib.BestSpeed
	}
	packer, _ := pool.Get().(*zlib.Writer)
	if packer == nil {
		packer, _ = zlib.NewWriterLevel(nil, level)
	}
	defer pool.Put(packer)
	var packed bytes.Buffer // writing to it cannot fail
	packer.Reset(&packed)
	_, _ = packer.Write(header)
	_, _ = packer.Write(content)
	_ = packer.Close()
	return packed.Bytes()
}

// unpacker reads objects into buffers that it reuses.
type unpacker struct {
	packed, plain bytes.Buffer
	zlib          io.ReadCloser
}

// view lends an object's content to use.
func (r *Repo) view(kind string, id plan.ObjectID, use func([]byte) error) error {
	if !valid(id) {
		return fmt.Errorf("%q does not name a %s", id, kind)
	}
	u, _ := r.unpackers.Get().(*unpacker)
	if u == nil {
		u = new(unpacker)
	}
	defer r.unpackers.Put(u)
	if err := u.unpack(r.objectPath(id)); err != nil {
		return fmt.Errorf("cannot read %s %s from %s: %w", kind, id, r.Dir(), err)
	}
	header, content, _ := bytes.Cut(u.plain.Bytes(), []byte{0})
	if string(header) != kind+" "+strconv.Itoa(len(content)) {
		return fmt.Errorf("object %s in %s is not a whole %s", id, r.Dir(), kind)
	}
	return use(content)
}

func (u *unpacker) unpack(path string) error {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	u.packed.Reset()
	u.plain.Reset()
	if _, err = u.packed.ReadFrom(tree.FD(fd)); err != nil {
		return err
	}
	if u.zlib == nil {
		u.zlib, err = zlib.NewReader(&u.packed)
	} else {
		err = u.zlib.(zlib.Resetter).Reset(&u.packed, nil)
	}
	if err == nil {
		_, err = u.plain.ReadFrom(u.zlib)
	}
	return err
}

// content returns a file's bytes or a link's target, and nil for the zero node.
func (r *Repo) content(f node) (content []byte, err error) {
	if f.Exists() {
		err = r.view("blob", f.ID, func(lent []byte) error {
			content = bytes.Clone(lent)
			return nil
		})
	}
	return content, err
}
