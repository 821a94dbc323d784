package sandbox

import (
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/packed"
)

// The pool and its helper exchange frames: a length, then the fields of a
// request or a reply, packed.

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
	e := packed.Writer{}.Number(r.ID).Number(r.Stop).Number(uint64(r.Grace))
	return frame(r.pack(e).Text(r.Program).Text(r.Dir).List(r.Argv).List(r.Env))
}

func decodeRequest(body []byte) (request, error) {
	d := &packed.Reader{Rest: body}
	r := request{ID: d.Number(), Stop: d.Number(), Grace: time.Duration(d.Number())}
	r.launch = launch{Spec: unpackSpec(d), Program: d.Text(), Dir: d.Text(), Argv: d.List(), Env: d.List()}
	return r, d.Err
}

func (r reply) encode() []byte {
	return frame(packed.Writer{}.Number(r.ID).Flag(r.Last).Number(uint64(r.Code)).Text(r.Problem))
}

func readReply(from io.Reader) (reply, error) {
	body, err := readFrame(from)
	if err != nil {
		return reply{}, err
	}
	d := &packed.Reader{Rest: body}
	r := reply{ID: d.Number(), Last: d.Flag(), Code: int(d.Number()), Problem: d.Text()}
	return r, d.Err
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

func frame(body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// pack gives equal specs equal bytes.
func (s Spec) pack(w packed.Writer) packed.Writer {
	replaced := slices.Sorted(maps.Keys(s.Replace))
	w = w.Flag(s.Off).Flag(s.NoNetwork).List(s.Writable).List(s.ReadOnly).List(s.Hidden).List(replaced)
	for _, path := range replaced {
		w = w.Text(s.Replace[path])
	}
	return w
}

func unpackSpec(r *packed.Reader) Spec {
	s := Spec{Off: r.Flag(), NoNetwork: r.Flag(), Writable: r.List(), ReadOnly: r.List(), Hidden: r.List(), Replace: map[string]string{}}
	for _, path := range r.List() {
		s.Replace[path] = r.Text()
	}
	return s
}
