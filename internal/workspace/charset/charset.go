// Package charset turns a text file's bytes into text and back without loss.
//
// For any file that [Decode] accepts, encoding the text again gives the same
// bytes. An encoding that cannot be told for certain is never guessed at: its
// bytes pass through untouched, and only text that is safe in it may be added.
package charset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

type kind int

const (
	plainUTF8 kind = iota
	damagedUTF8
	utf16LE
	utf16BE
	western // Windows-1252, which takes in Latin-1
	unknown // some other superset of ASCII, such as GBK or Shift-JIS
)

// Encoding is how a file stores its text. The zero value is plain UTF-8.
type Encoding struct {
	kind kind
	bom  string
	cr   bool // lines end in a lone carriage return
}

// BOM is the byte order mark, as it appears in UTF-8.
const BOM = "\uFEFF"

// westernExtras are the characters of Windows-1252 from 0x80 to 0x9F.
const westernExtras = "€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ"

// Detect tells the encoding from a file's content, or from the start of it.
func Detect(head []byte) Encoding {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return Encoding{kind: utf16LE, bom: "\xff\xfe"}
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return Encoding{kind: utf16BE, bom: "\xfe\xff"}
	}
	e := Encoding{cr: bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0}
	if bytes.HasPrefix(head, []byte(BOM)) {
		e.bom = BOM
	}
	if !utf8.Valid(head) {
		e.kind = classify(head)
	}
	return e
}

// classify judges bytes that are not valid UTF-8. Western text shows itself by
// accents and punctuation that mostly stand alone among ASCII letters.
func classify(data []byte) kind {
	var valid, invalid, paired, odd int
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		switch b := data[i]; {
		case size > 1:
			valid++
		case r == utf8.RuneError:
			invalid++
			if i > 0 && data[i-1] >= utf8.RuneSelf {
				paired++
			}
			if b < 0xA0 && strings.IndexByte("\x80\x85\x91\x92\x93\x94\x95\x96\x97\x99\x9c", b) < 0 {
				odd++
			}
		}
		i += size
	}
	switch {
	case valid > 0 && valid >= invalid:
		return damagedUTF8
	case valid == 0 && odd == 0 && 3*paired <= invalid:
		return western
	}
	return unknown
}

// String names the encoding, for messages.
func (e Encoding) String() string {
	return [...]string{"UTF-8", "UTF-8 with some invalid bytes", "UTF-16", "UTF-16", "Latin-1 (Windows-1252)", "an encoding other than UTF-8"}[e.kind]
}

// Wide reports whether the encoding is UTF-16, in which even ASCII text cannot
// be found among the bytes.
func (e Encoding) Wide() bool { return e.kind == utf16LE || e.kind == utf16BE }

// Opaque reports whether decoded text holds bytes that are not valid UTF-8.
func (e Encoding) Opaque() bool { return e.kind == damagedUTF8 || e.kind == unknown }

// MayHideASCII reports whether a byte that looks like an ASCII letter or sign
// may be the second half of a character.
func (e Encoding) MayHideASCII() bool { return e.kind == unknown }

func (e Encoding) order() interface {
	binary.ByteOrder
	binary.AppendByteOrder
} {
	if e.kind == utf16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Decode returns a file's text, without its byte order mark. It fails only on
// broken UTF-16, which could not be written back as it was. The text may share
// the memory of data, which must not be changed afterwards.
func Decode(data []byte) (string, Encoding, error) {
	e := Detect(data)
	body := data[len(e.bom):]
	if e.verbatim() {
		return unsafe.String(unsafe.SliceData(body), len(body)), e, nil
	}
	text, _ := e.decode(nil, body, true)
	if e.Wide() && !bytes.Equal(e.Encode(string(text)), data) {
		return "", e, errors.New("it is not valid UTF-16, so saving it would lose bytes; repair or convert it with a command first")
	}
	return string(text), e, nil
}

// verbatim reports whether the bytes after the mark are the text itself.
func (e Encoding) verbatim() bool { return !e.Wide() && e.kind != western && !e.cr }

// decode appends the text of src to dst, and says how many bytes it used. Unless
// src is the last of the input, it leaves half a character for the next call.
func (e Encoding) decode(dst, src []byte, last bool) ([]byte, int) {
	if e.Wide() {
		return e.decodeWide(dst, src, last)
	}
	extras := []rune(westernExtras)
	for _, b := range src {
		switch {
		case b == '\r' && e.cr:
			dst = append(dst, '\n')
		case b < utf8.RuneSelf || e.kind != western:
			dst = append(dst, b)
		case b < 0xA0:
			dst = utf8.AppendRune(dst, extras[b-0x80])
		default:
			dst = utf8.AppendRune(dst, rune(b))
		}
	}
	return dst, len(src)
}

func (e Encoding) decodeWide(dst, src []byte, last bool) ([]byte, int) {
	order, i := e.order(), 0
	for ; i+2 <= len(src); i += 2 {
		r := rune(order.Uint16(src[i:]))
		if utf16.IsSurrogate(r) {
			if i+4 <= len(src) {
				if r = utf16.DecodeRune(r, rune(order.Uint16(src[i+2:]))); r != utf8.RuneError {
					i += 2
				}
			} else if !last {
				break
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, i
}

// Accepts says why text may not be added to a file in this encoding, if so.
func (e Encoding) Accepts(text string) error {
	if e.kind == plainUTF8 || e.Wide() {
		return nil
	}
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
		case r == utf8.RuneError:
			return fmt.Errorf("it is in %s, and %q only stands for bytes that cannot be shown; change just the text around them", e, r)
		case e.kind == damagedUTF8:
		case e.kind == western && (r >= 0xA0 && r <= 0xFF || strings.ContainsRune(westernExtras, r)):
		default:
			return fmt.Errorf("it is in %s, so %q cannot be saved in it; use ASCII, or convert the file with iconv first", e, r)
		}
	}
	return nil
}

// Encode returns the bytes of a file with this text, which must consist of
// decoded text and of text that [Encoding.Accepts].
func (e Encoding) Encode(text string) []byte {
	if e.cr {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	data := append(make([]byte, 0, len(e.bom)+len(text)), e.bom...)
	switch {
	case e.Wide():
		order := e.order()
		var units [2]uint16
		for _, r := range text {
			for _, unit := range utf16.AppendRune(units[:0], r) {
				data = order.AppendUint16(data, unit)
			}
		}
	case e.kind == western:
		extras := []rune(westernExtras)
		for _, r := range text {
			if r > 0xFF {
				r = rune(0x80 + slices.Index(extras, r))
			}
			data = append(data, byte(r))
		}
	default:
		data = append(data, text...)
	}
	return data
}
