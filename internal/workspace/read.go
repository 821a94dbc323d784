package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/tree"
)

// MaxFile is the size of the largest file that is edited, hashed or read whole.
const MaxFile = tree.MaxHashed

// smallFile is the size up to which one read serves both the hash and the caller.
const smallFile = 1 << 20

// ErrTooLarge means that a file is over [MaxFile].
var ErrTooLarge = errors.New("over the limit of 64 MiB for a file that is edited or read whole; use a command")

var (
	errFolder  = errors.New("this is a folder; name a file")
	errSpecial = errors.New("this is a pipe, socket or device, not a file")
	errSwapped = errors.New("a link took its place while it was being opened; try again")
)

// File is a file or folder open for reading, by one goroutine.
type File struct {
	Path  string // absolute, as the caller named it
	Size  int64  // of what Read gives
	IsDir bool

	w       *Workspace
	real    string
	os      *os.File
	info    fs.FileInfo
	content io.Reader
}

// Read reads the file's content, redacted.
func (f *File) Read(p []byte) (int, error) { return f.content.Read(p) }

// Close closes the file.
func (f *File) Close() error { return f.os.Close() }

// Open opens a file or folder if the gate allows it, and records a touch of a
// file. A file of any size is read in constant memory, unless it has to be
// redacted. Reading stops when ctx ends.
func (w *Workspace) Open(ctx context.Context, path string) (*File, error) {
	p := w.resolve(path)
	if err := w.rights.Check(ctx, w.callID, w.requests(policy.Read, p)...); err != nil {
		return nil, err
	}
	f, err := w.open(path, p)
	if err != nil || f.IsDir {
		return f, err
	}
	hash, err := f.load()
	if err != nil {
		_ = f.Close()
		return nil, w.fail(path, err)
	}
	f.content = cancellable{ctx, f.content}
	w.touch(chat.Touch{Path: p.real, Hash: hash})
	return f, nil
}

// open opens a place that has been judged.
func (w *Workspace) open(path string, p place) (*File, error) {
	if p.err != nil {
		return nil, w.fail(path, p.err)
	}
	if p.info != nil && !p.info.IsDir() && !p.info.Mode().IsRegular() {
		return nil, w.fail(path, errSpecial) // merely opening a device can set it off
	}
	file, info, err := openReal(p.real, unix.O_RDONLY)
	if err != nil {
		return nil, w.fail(path, err)
	}
	return &File{Path: w.Abs(path), Size: info.Size(), IsDir: info.IsDir(), w: w, real: p.real, os: file, info: info, content: file}, nil
}

// openReal opens the file or folder at a real path, and never waits.
func openReal(path string, flags int) (*os.File, fs.FileInfo, error) {
	fd, err := openNoLinks(path, flags|unix.O_NONBLOCK|unix.O_NOCTTY)
	if errors.Is(err, unix.ELOOP) {
		err = errSwapped
	}
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	info, err := file.Stat()
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		err = errSpecial
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// load readies the content, and returns the hash of what is on disk.
func (f *File) load() (hash string, err error) {
	if f.Size > smallFile && !f.w.rights.Redacts(f.real) {
		return f.hash()
	}
	raw, err := readAll(f.os, f.Size)
	if err != nil {
		return "", err
	}
	shown, err := f.w.redact(f.real, raw)
	f.content, f.Size = bytes.NewReader(shown), int64(len(shown))
	return Hash(raw), err
}

func (f *File) hash() (string, error) {
	if f.Size > MaxFile {
		return "", nil
	}
	sum := sha256.New()
	_, err := io.Copy(sum, io.NewSectionReader(f.os, 0, f.Size))
	return hex.EncodeToString(sum.Sum(nil)), err
}

// readAll reads a file that is expected to have this size.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size > MaxFile {
		return nil, ErrTooLarge
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	n, err := buffer.ReadFrom(io.LimitReader(r, MaxFile+1))
	if n > MaxFile {
		return nil, ErrTooLarge
	}
	return buffer.Bytes(), err
}

type cancellable struct {
	ctx  context.Context
	from io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.from.Read(p)
}

// Entries lists a folder by name, without the files that are denied to read.
func (f *File) Entries() ([]fs.DirEntry, error) {
	entries, err := f.os.ReadDir(0)
	if err != nil {
		return nil, f.w.fail(f.Path, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		p := place{real: filepath.Join(f.real, e.Name())}
		return !e.IsDir() && !f.w.rights.CanRead(p.real) && f.w.judge(f.w.requests(policy.Read, p)) == config.Deny
	})
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// ReadFile returns a whole file, gated and redacted as by [Workspace.Open].
func (w *Workspace) ReadFile(ctx context.Context, path string) ([]byte, error) {
	f, err := w.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.upTo(MaxFile + 1)
}

// upTo returns the content, or its first limit bytes.
func (f *File) upTo(limit int64) ([]byte, error) {
	if f.IsDir {
		return nil, f.w.fail(f.Path, errFolder)
	}
	content, err := readAll(io.LimitReader(f, limit), min(f.Size, limit))
	if err != nil {
		return nil, f.w.fail(f.Path, err)
	}
	return content, nil
}

// Peek returns up to limit bytes from the start of a file, redacted. It never
// asks, audits or records a touch: unless the rules plainly allow the read, it
// fails with [fs.ErrPermission].
func (w *Workspace) Peek(path string, limit int) ([]byte, error) {
	f, err := w.openQuietly(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if !f.IsDir && w.rights.Redacts(f.real) {
		if _, err := f.load(); err != nil {
			return nil, w.fail(path, err)
		}
	}
	return f.upTo(int64(limit))
}

// PeekDir returns a folder's [File.Entries], on the terms of [Workspace.Peek].
func (w *Workspace) PeekDir(path string) ([]fs.DirEntry, error) {
	f, err := w.openQuietly(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Entries()
}

func (w *Workspace) openQuietly(path string) (*File, error) {
	p := w.resolve(path)
	if w.judge(w.requests(policy.Read, p)) != config.Allow {
		return nil, w.fail(path, fs.ErrPermission)
	}
	return w.open(path, p)
}

// judge returns the strictest verdict on the requests, without asking anyone.
func (w *Workspace) judge(reqs []policy.Request) config.Action {
	verdict := config.Allow
	for _, req := range reqs {
		switch action := w.rights.Judge(req).Action; action {
		case config.Allow:
		case config.Ask:
			verdict = action
		default:
			return config.Deny
		}
	}
	return verdict
}

// Hash returns what [chat.Touch.Hash] holds for a file with this content.
func Hash(content []byte) string { return tree.HashOf(content).String() }

// HashOf returns the [Hash] of a file on disk, or "" if there is none or it is
// over [MaxFile]. It does not consult the gate, so the hash is for comparing and
// never for showing.
func (w *Workspace) HashOf(path string) string {
	f, err := w.open(path, w.resolve(path))
	if err != nil {
		return ""
	}
	defer f.Close()
	hash, err := f.hash()
	if err != nil || f.IsDir {
		return ""
	}
	return hash
}
