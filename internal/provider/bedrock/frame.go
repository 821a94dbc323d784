package bedrock

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/reeve/reeve/internal/provider/wire"
)

var errFrame = errors.New("a frame of the event stream is damaged")

// readFrame reads one message of an AWS event stream: two lengths and their
// checksum, the headers, the payload, and a checksum of it all. It returns
// io.EOF only between messages.
func readFrame(r io.Reader) (headers map[string]string, payload []byte, err error) {
	const prelude, checksum = 12, 4
	frame := make([]byte, prelude)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, nil, err
	}
	total, headerSize := int(binary.BigEndian.Uint32(frame)), int(binary.BigEndian.Uint32(frame[4:]))
	switch {
	case !summed(frame) || total < prelude+headerSize+checksum:
		return nil, nil, errFrame
	case total > wire.MaxReply:
		return nil, nil, wire.ErrTooLarge
	}
	frame = append(frame, make([]byte, total-prelude)...)
	if _, err := io.ReadFull(r, frame[prelude:]); err != nil {
		return nil, nil, io.ErrUnexpectedEOF
	}
	headers, ok := readHeaders(frame[prelude : prelude+headerSize])
	if !ok || !summed(frame) {
		return nil, nil, errFrame
	}
	return headers, frame[prelude+headerSize : total-checksum], nil
}

func summed(data []byte) bool {
	end := len(data) - 4
	return crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:])
}

// readHeaders returns the headers that are strings, and steps over the rest.
func readHeaders(data []byte) (map[string]string, bool) {
	const bytesType, stringType = 6, 7
	sizes := [...]int{0, 0, 1, 2, 4, 8, 2, 2, 8, 16} // by type; for bytes and strings, of the length
	headers := map[string]string{}
	for len(data) > 0 {
		nameEnd := 1 + int(data[0])
		if len(data) <= nameEnd || int(data[nameEnd]) >= len(sizes) {
			return nil, false
		}
		name, kind, rest := string(data[1:nameEnd]), data[nameEnd], data[nameEnd+1:]
		size := sizes[kind]
		if (kind == bytesType || kind == stringType) && len(rest) >= size {
			size += int(binary.BigEndian.Uint16(rest))
		}
		if len(rest) < size {
			return nil, false
		}
		if kind == stringType {
			headers[name] = string(rest[2:size])
		}
		data = rest[size:]
	}
	return headers, true
}
