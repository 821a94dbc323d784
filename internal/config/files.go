package config

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/reeve/reeve/internal/config/syntax"
)

// MaxFileSize is the limit on a settings, agent, skill, rule or plan file.
const MaxFileSize = 4 << 20

// ReadText returns a file as UTF-8 with \n line endings and no byte order mark,
// however it was saved. A file that is missing gives [fs.ErrNotExist]; every
// other failure is an [*Error].
func ReadText(path string) (string, error) { return readText(path, MaxFileSize) }

func readText(path string, limit int64) (string, error) {
	// Without O_NONBLOCK, opening a pipe that nobody writes to would never return.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, limit+1))
	}
	if err != nil {
		return "", &Error{File: path, Problem: "cannot be read: " + cause(err), Remedy: "make it a readable file, or remove it"}
	}
	if int64(len(data)) > limit {
		return "", Pos{File: path}.Errorf("make it smaller", "larger than the limit of %d MiB", limit>>20)
	}
	return DecodeText(data), nil
}

// DecodeText is [ReadText] for bytes already read.
func DecodeText(data []byte) string {
	var text string
	switch pair := len(data) >= 2; {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), pair && data[0] != 0 && data[1] == 0:
		text = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), pair && data[0] == 0 && data[1] != 0:
		text = fromUTF16(data, binary.BigEndian)
	case utf8.Valid(data):
		text = string(data)
	default:
		text = fromWindows1252(data)
	}
	text = strings.TrimLeft(text, "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// fromWindows1252 keeps what is valid UTF-8 and reads the other bytes as
// Windows' western code page, which is what older editors there save.
func fromWindows1252(data []byte) string {
	high := []rune("€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ")
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			if r = rune(data[0]); r < 0xa0 {
				r = high[r-0x80]
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

// readJSON returns the object in a file, or nil if there is no such file.
func readJSON(path string) (*syntax.Node, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseObject(path, text)
}

func parseObject(file, text string) (*syntax.Node, error) {
	root, err := syntax.ParseJSON(file, text)
	if err == nil && !root.Is(syntax.Object) {
		return nil, root.Errorf(`write it as {"key": value}`, "this is not a JSON object")
	}
	return root, err
}

// updateFile changes a private JSON object on disk. A lock on its folder keeps
// two processes from losing each other's change, and the write is atomic.
func updateFile(path string, change func(entries map[string]any)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX) // some network file systems have no locks
	root, err := readJSON(path)
	if err != nil {
		return err
	}
	entries := map[string]any{}
	for _, entry := range root.Members() {
		entries[entry.Key] = json.RawMessage(entry.JSON())
	}
	change(entries)
	data, err := json.MarshalIndent(entries, "", "  ")
	if err == nil {
		err = writePrivate(resolve(path), append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// writePrivate syncs before it renames, because reeve cannot make these files again after a power cut.
func writePrivate(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
