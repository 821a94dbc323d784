package provider

import (
	"io"

	"github.com/reeve/reeve/internal/provider/wire"
)

// body is a request's JSON, held as the cache's own pieces so that the history
// is never copied into one buffer.
type body struct {
	fields   []byte
	preamble wire.Preamble
	turns    [][]byte
	mark     wire.Mark
	marked   [2]int
}

func (c *Cache) body(fields map[string]any) (*body, error) {
	head, err := wire.Marshal(fields)
	if err != nil {
		return nil, err
	}
	if head = head[:len(head)-1]; len(fields) > 0 {
		head = append(head, ',')
	}
	b := &body{fields: head, preamble: c.preamble, turns: c.encoded, mark: c.model.protocol.Mark(), marked: [2]int{-1, -1}}
	if b.mark.Text != "" {
		b.marked = c.marks()
	}
	return b, nil
}

func (b *body) size() (n int64) {
	for r := b.open(); r.advance(); {
		for _, piece := range r.queue {
			n += int64(len(piece))
		}
	}
	return n
}

func (b *body) open() *bodyReader {
	return &bodyReader{body: b, next: -1, listOpen: b.preamble.Open, punctuation: []byte(",]}")}
}

type bodyReader struct {
	*body
	next        int // the next turn; -1 is the head, and len(turns) the end
	listOpen    bool
	punctuation []byte
	queue       [][]byte
	room        [4][]byte
}

// advance queues the pieces of the next turn, and reports whether there was one.
func (r *bodyReader) advance() bool {
	i := r.next
	r.next++
	r.queue = r.room[:0]
	switch {
	case i < 0:
		r.queue = append(r.queue, r.fields, r.preamble.JSON)
	case i == len(r.turns):
		r.queue = append(r.queue, r.punctuation[1:])
	case i > len(r.turns):
		return false
	case len(r.turns[i]) > 0:
		if r.listOpen {
			r.queue = append(r.queue, r.punctuation[:1])
		}
		r.listOpen = true
		if turn := r.turns[i]; i == r.marked[0] || i == r.marked[1] {
			at := len(turn) - r.mark.FromEnd
			r.queue = append(r.queue, turn[:at], []byte(r.mark.Text), turn[at:])
		} else {
			r.queue = append(r.queue, turn)
		}
	}
	return true
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.queue) == 0 {
			if !r.advance() {
				return n, io.EOF
			}
			continue
		}
		copied := copy(p[n:], r.queue[0])
		n += copied
		if r.queue[0] = r.queue[0][copied:]; len(r.queue[0]) == 0 {
			r.queue = r.queue[1:]
		}
	}
	return n, nil
}

func (*bodyReader) Close() error { return nil }
