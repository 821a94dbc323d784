package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/workspace"
)

const (
	maxMessage   = 64 << 20
	maxQueued    = 1024
	writeTimeout = 30 * time.Second
)

// stream frames messages. Writing only queues, so no caller can be stuck
// behind a server that has stopped reading; such a server is ended.
type stream struct {
	child  *workspace.Child
	reader *bufio.Reader
	queue  chan []byte
}

func newStream(child *workspace.Child) *stream {
	s := &stream{child: child, reader: bufio.NewReader(child.Stdout), queue: make(chan []byte, maxQueued)}
	go s.write()
	return s
}

func (s *stream) write() {
	for {
		select {
		case <-s.child.Done():
			_ = s.Close() // its own children may still hold the pipe
			return
		case message := <-s.queue:
			ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
			err := s.child.Send(ctx, message)
			if cancel(); err != nil {
				_ = s.Close()
				return
			}
		}
	}
}

func (s *stream) WriteObject(v any) error {
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	select {
	case s.queue <- fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body):
		return nil
	default:
		return errors.New("it has stopped reading")
	}
}

func (s *stream) ReadObject(v any) error {
	for {
		body, err := readMessage(s.reader)
		if err != nil || json.Unmarshal(body, v) == nil { // one that makes no sense is skipped
			return err
		}
	}
}

func (s *stream) Close() error {
	s.child.Stop()
	return nil
}

// readMessage reads one frame. Other lines before it, such as a banner, are skipped.
func readMessage(r *bufio.Reader) ([]byte, error) {
	for length, skipped := -1, 0; skipped < 1<<20; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		skipped += len(line)
		header := strings.ToLower(strings.TrimSpace(string(line)))
		if _, value, ok := strings.Cut(header, "content-length:"); ok {
			if length, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || length > maxMessage {
				return nil, fmt.Errorf("it sent a message of no length, or over the limit of %d MiB", maxMessage>>20)
			}
		} else if header == "" && length >= 0 {
			body := make([]byte, length)
			_, err := io.ReadFull(r, body)
			return body, err
		}
	}
	return nil, errors.New("it does not speak the language server protocol")
}
