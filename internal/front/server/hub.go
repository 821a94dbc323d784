package server

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

const (
	// The hub keeps this many bytes of frames for readers that lag or come back...
	keptBytes = 8 << 20
	// ...and up to this many for a moment, so that one large attachment drops nobody.
	burstBytes = 64 << 20
	burstTime  = 5 * time.Second

	knownPlaces  = 4096
	disposedType = "server.instance.disposed"
)

// hub translates and encodes each event once, however many read it. Readers keep
// their own place in its window of frames, so it never waits for one.
type hub struct {
	connect func() api.Conn

	mu     sync.Mutex
	sub    api.Feed // nil until the first reader comes
	boot   int64    // tells this process's frame numbers from another's
	frames []frame  // only ever appended to and cut from the front
	oldest int64    // the number of frames[0]
	bytes  int
	seq    int64         // of the newest logged event that is wholly in frames
	floor  int64         // the sequence number before the first that it saw
	wake   chan struct{} // closed when there are more frames
	closed bool
}

// place is where an event happened.
type place struct{ root, dir string }

type frame struct {
	place
	id   string
	data []byte
	at   time.Time
	last bool // it ends the streams of its folder
}

// position is what an event's id says: the frame to send next, and the logged
// event to go on from if that frame is gone.
type position struct{ boot, next, seq int64 }

const positionFormat = "evt_%012x%010x%010x"

func (p position) String() string { return fmt.Sprintf(positionFormat, p.boot, p.next, p.seq) }

func parsePosition(id string) (p position, ok bool) {
	_, err := fmt.Sscanf(id, positionFormat, &p.boot, &p.next, &p.seq)
	return p, err == nil
}

// now starts the hub if need be, and returns the position after its newest frame.
func (h *hub) now() (position, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sub == nil {
		sub, err := h.connect().Subscribe(context.Background(), api.Follow{Everywhere: true})
		if err != nil {
			return position{}, err
		}
		h.boot, h.wake, h.sub = time.Now().UnixMilli(), make(chan struct{}), sub
		go h.pump(sub)
	}
	return position{h.boot, h.oldest + int64(len(h.frames)), h.seq}, nil
}

func (h *hub) pump(sub api.Feed) {
	defer h.close()
	f := h.newFramer()
	for {
		events, err := sub.Next(context.Background())
		if err != nil {
			return
		}
		for _, e := range events {
			where, translated := f.translate(e)
			h.add(where, e.Seq, translated...)
		}
		h.signal()
	}
}

func (h *hub) add(where place, seq int64, events ...opencode.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seq == 0 && seq > 0 {
		h.floor = max(seq-1, 1)
	}
	for i, e := range events {
		at := position{h.boot, h.oldest + int64(len(h.frames)) + 1, h.seq}
		if i == len(events)-1 {
			at.seq = max(h.seq, seq)
		}
		f := newFrame(where, at.String(), e)
		h.frames, h.bytes = append(h.frames, f), h.bytes+len(f.data)
	}
	h.seq = max(h.seq, seq)
	for len(h.frames) > len(events) && h.bytes > keptBytes && (h.bytes > burstBytes || time.Since(h.frames[0].at) > burstTime) {
		h.frames, h.oldest, h.bytes = h.frames[1:], h.oldest+1, h.bytes-len(h.frames[0].data)
	}
}

func newFrame(where place, id string, e opencode.Event) frame {
	if e.ID = id; id == "" {
		e.ID = chat.NewID("evt")
	}
	data, _ := json.Marshal(e) // its raw parts were checked when they were logged
	return frame{place: where, id: id, data: data, at: time.Now(), last: e.Type == disposedType}
}

func (h *hub) signal() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.wake != nil && !h.closed {
		close(h.wake)
		h.wake = make(chan struct{})
	}
}

func (h *hub) disposed(where place) {
	h.add(where, 0, opencode.Event{Type: disposedType, Properties: opencode.Properties{Directory: where.dir}})
	h.signal()
}

// since returns the frames from number next on, and a channel that closes when there
// are more. It reports false if they are gone, or no more will come.
func (h *hub) since(next int64) (frames []frame, more <-chan struct{}, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if next < h.oldest || next > h.oldest+int64(len(h.frames)) {
		return nil, nil, false
	}
	frames = h.frames[next-h.oldest:]
	return frames, h.wake, len(frames) > 0 || !h.closed
}

func (h *hub) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sub != nil && !h.closed {
		h.sub.Close()
		close(h.wake)
	}
	h.closed = true
}

// replay sends the logged events after from and up to to. Deltas are not logged,
// but the finished parts that they led to are.
func (h *hub) replay(ctx context.Context, from, to position, send func(frame)) {
	if from.seq == 0 && from.boot == to.boot {
		h.mu.Lock()
		from.seq = h.floor
		h.mu.Unlock()
	}
	sub, err := h.connect().Subscribe(ctx, api.Follow{After: from.seq, Everywhere: true})
	if err != nil {
		return
	}
	sub.Close() // it still reads back what is logged
	f := h.newFramer()
	for {
		events, err := sub.Next(ctx)
		if err != nil || ctx.Err() != nil {
			return
		}
		for _, e := range events {
			if e.Seq == 0 || to.seq != 0 && e.Seq > to.seq {
				continue
			}
			where, translated := f.translate(e)
			for _, event := range translated {
				send(newFrame(where, position{seq: max(e.Seq-1, 1)}.String(), event))
			}
		}
	}
}

// framer is a translator that also knows where each session is.
type framer struct {
	opencode.Translator
	places map[string]place
}

func (h *hub) newFramer() *framer {
	return &framer{Translator: opencode.Translator{Source: records{h.connect()}}}
}

func (f *framer) translate(e chat.Event) (place, []opencode.Event) {
	events := f.Translate(e)
	where, known := f.places[e.Session]
	if known || len(events) == 0 {
		return where, events
	}
	info, deleted := chat.DeletedEvent.Of(e)
	if !deleted {
		info, _ = f.Source.Session(e.Session) // if it is gone, only the global stream shows the event
	}
	if where = (place{info.Project, info.Directory}); f.places == nil || len(f.places) >= knownPlaces {
		f.places = map[string]place{}
	}
	if info.ID != "" {
		f.places[e.Session] = where
	}
	return where, events
}
