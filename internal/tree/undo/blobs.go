package undo

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/tree"
)

// Content lives in packs. NAME.pack holds bytes end to end, and NAME.index a
// fixed-size record for each piece, written after the piece itself: wherever
// the writer dies, every whole record is true.
const (
	packExt    = ".pack"
	indexExt   = ".index"
	recordSize = sha256.Size + 8 + 4
	flushSize  = 256 << 10
)

var errDamaged = errors.New("its saved content is damaged")

type place struct {
	pack   *packInfo
	offset int64
	size   uint32
}

type packInfo struct {
	path    string // without the extension
	indexed int64  // bytes of the index that have been loaded
	bytes   int64  // of the content that they describe
}

// blobs finds content by its hash.
type blobs struct {
	dir string

	mu     sync.RWMutex
	places map[tree.Hash]place
	packs  map[string]*packInfo
	bytes  int64
}

// refresh takes in what other processes have added or collected.
func (b *blobs) refresh() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries, err := os.ReadDir(b.dir)
	if err != nil {
		return err
	}
	sizes, known := map[string]int64{}, 0
	for _, e := range entries {
		name, ok := strings.CutSuffix(e.Name(), indexExt)
		if !ok {
			continue
		}
		if info, err := e.Info(); err == nil {
			sizes[name] = info.Size()
			if b.packs[name] != nil {
				known++
			}
		}
	}
	if b.packs == nil || known < len(b.packs) {
		b.places, b.packs, b.bytes = map[tree.Hash]place{}, map[string]*packInfo{}, 0
	}
	for name, size := range sizes {
		if b.packs[name] == nil {
			b.packs[name] = &packInfo{path: filepath.Join(b.dir, name)}
		}
		if p := b.packs[name]; size-p.indexed >= recordSize {
			records, err := os.ReadFile(p.path + indexExt)
			if err != nil {
				return err
			}
			b.add(p, records[min(p.indexed, int64(len(records))):])
		}
	}
	return nil
}

// add takes in the next index records of a pack. The caller holds the lock.
func (b *blobs) add(p *packInfo, records []byte) {
	for ; len(records) >= recordSize; records = records[recordSize:] {
		at := place{p, int64(binary.LittleEndian.Uint64(records[sha256.Size:])), binary.LittleEndian.Uint32(records[sha256.Size+8:])}
		b.places[tree.Hash(records[:sha256.Size])] = at
		b.bytes += int64(at.size)
		p.bytes += int64(at.size)
		p.indexed += recordSize
	}
}

func (b *blobs) find(h tree.Hash) (place, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	at, ok := b.places[h]
	return at, ok
}

func (b *blobs) size() int64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.bytes
}

// content is get for an entry, which needs none if it is empty.
func (b *blobs) content(e tree.Entry) ([]byte, error) {
	if e.Size == 0 {
		return nil, nil
	}
	return b.get(e.Hash)
}

// get returns content, checked against its hash.
func (b *blobs) get(h tree.Hash) ([]byte, error) {
	at, ok := b.find(h)
	if !ok || at.size > tree.MaxHashed {
		return nil, ErrNotKept
	}
	f, err := os.Open(at.pack.path + packExt)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := make([]byte, at.size)
	if _, err := f.ReadAt(content, at.offset); err != nil || tree.HashOf(content) != h {
		return nil, fmt.Errorf("%w (%s)", errDamaged, f.Name())
	}
	return content, nil
}

// packer writes one pack, which it creates when there is something to put in it.
type packer struct {
	blobs   *blobs
	copying bool // take content that is in another pack too

	mu          sync.Mutex
	info        *packInfo
	data, index *os.File
	written     int64
	buffered    map[tree.Hash]bool
	dataBuf     []byte
	indexBuf    []byte
}

// Has reports whether the store holds the content.
func (p *packer) Has(h tree.Hash) bool {
	_, ok := p.blobs.find(h)
	return ok
}

// Put adds content unless it is there already. It is safe after flush.
func (p *packer) Put(h tree.Hash, content []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buffered[h] || !p.copying && p.Has(h) {
		return nil
	}
	if p.buffered == nil {
		p.buffered = map[tree.Hash]bool{}
	}
	p.buffered[h] = true
	p.indexBuf = append(p.indexBuf, h[:]...)
	p.indexBuf = binary.LittleEndian.AppendUint64(p.indexBuf, uint64(p.written)+uint64(len(p.dataBuf)))
	p.indexBuf = binary.LittleEndian.AppendUint32(p.indexBuf, uint32(len(content)))
	if len(p.dataBuf)+len(content) >= flushSize {
		return p.write(content)
	}
	p.dataBuf = append(p.dataBuf, content...)
	return nil
}

func (p *packer) flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.write(nil)
}

// write empties the buffers, whose last record may be that of more. If it fails their
// content is forgotten.
func (p *packer) write(more []byte) error {
	if len(p.indexBuf) == 0 {
		return nil
	}
	data, records := p.dataBuf, p.indexBuf
	p.dataBuf, p.indexBuf = data[:0], records[:0]
	clear(p.buffered)
	if err := p.create(); err != nil {
		return err
	}
	for _, piece := range [...][]byte{data, more} {
		if _, err := p.data.WriteAt(piece, p.written); err != nil {
			return err
		}
		p.written += int64(len(piece))
	}
	p.blobs.mu.Lock()
	defer p.blobs.mu.Unlock()
	if _, err := p.index.WriteAt(records, p.info.indexed); err != nil {
		return err
	}
	p.blobs.add(p.info, records)
	return nil
}

func (p *packer) create() error {
	if p.info != nil {
		return nil
	}
	name := rand.Text()
	info := &packInfo{path: filepath.Join(p.blobs.dir, name)}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	data, err := os.OpenFile(info.path+packExt, flags, 0o600)
	if err != nil {
		return err
	}
	p.blobs.mu.Lock()
	defer p.blobs.mu.Unlock()
	index, err := os.OpenFile(info.path+indexExt, flags, 0o600)
	if err != nil {
		return errors.Join(err, data.Close())
	}
	p.info, p.data, p.index, p.blobs.packs[name] = info, data, index, info
	return nil
}

func (p *packer) close() error {
	err := p.flush()
	if p.info == nil {
		return err
	}
	return errors.Join(err, p.data.Close(), p.index.Close())
}
