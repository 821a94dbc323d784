package sandbox

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"time"
)

// The pool and its helper exchange frames: a length, then numbers and byte
// strings in a fixed order. JSON would not do, since paths, arguments and
// variables need not be UTF-8.

const headerSize = 4

// launch is a command and the rights to run it with.
type launch struct {
	Spec
	Program, Dir string
	Argv, Env    []string
}

// request stops the processes of the earlier request Stop or, if that is zero,
// launches a command; its three files travel beside the frame.
type request struct {
	ID, Stop uint64
	Grace    time.Duration
	launch
}

// reply answers a request. A launch gets one when it has started or failed,
// where Code is an errno, and if it started, one with its exit code.
type reply struct {
	ID      uint64
	Last    bool
	Code    int
	Problem string
}

func (r request) encode() []byte {
	e := newEncoder().number(r.ID).number(r.Stop).number(uint64(r.Grace))
	return e.spec(r.Spec).text(r.Program).text(r.Dir).list(r.Argv).list(r.Env).frame()
}

func decodeRequest(body []byte) (request, error) {
	d := &decoder{rest: body}
	r := request{ID: d.number(), Stop: d.number(), Grace: time.Duration(d.number())}
	r.launch = launch{Spec: d.spec(), Program: d.text(), Dir: d.text(), Argv: d.list(), Env: d.list()}
	return r, d.err
}

func (r reply) encode() []byte {
	return newEncoder().number(r.ID).flag(r.Last).number(uint64(r.Code)).text(r.Problem).frame()
}

func readReply(from io.Reader) (reply, error) {
	body, err := readFrame(from)
	if err != nil {
		return reply{}, err
	}
	d := &decoder{rest: body}
	r := reply{ID: d.number(), Last: d.flag(), Code: int(d.number()), Problem: d.text()}
	return r, d.err
}

func readFrame(from io.Reader) ([]byte, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(header[:]))
	_, err := io.ReadFull(from, body)
	return body, err
}

type encoder []byte

func newEncoder() encoder { return make(encoder, headerSize, 256) }

func (e encoder) frame() []byte {
	binary.BigEndian.PutUint32(e, uint32(len(e)-headerSize))
	return e
}

func (e encoder) number(n uint64) encoder { return binary.AppendUvarint(e, n) }
func (e encoder) text(s string) encoder   { return append(e.number(uint64(len(s))), s...) }

func (e encoder) flag(set bool) encoder {
	if set {
		return e.number(1)
	}
	return e.number(0)
}

func (e encoder) list(items []string) encoder {
	e = e.number(uint64(len(items)))
	for _, item := range items {
		e = e.text(item)
	}
	return e
}

// spec gives equal specs equal bytes.
func (e encoder) spec(s Spec) encoder {
	replaced := slices.Sorted(maps.Keys(s.Replace))
	e = e.flag(s.Off).flag(s.NoNetwork).list(s.Writable).list(s.ReadOnly).list(s.Hidden).list(replaced)
	for _, path := range replaced {
		e = e.text(s.Replace[path])
	}
	return e
}

// decoder returns zero values from the first fault on.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, errors.New("damaged frame") }

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads a number of things that each take at least a byte.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) flag() bool { return d.number() != 0 }

func (d *decoder) text() string {
	n := d.count()
	s := string(d.rest[:n])
	d.rest = d.rest[n:]
	return s
}

func (d *decoder) list() []string {
	var items []string
	for range d.count() {
		items = append(items, d.text())
	}
	return items
}

func (d *decoder) spec() Spec {
	s := Spec{Off: d.flag(), NoNetwork: d.flag(), Writable: d.list(), ReadOnly: d.list(), Hidden: d.list(), Replace: map[string]string{}}
	for _, path := range d.list() {
		s.Replace[path] = d.text()
	}
	return s
}
