package receipt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// JSON returns the receipt in its public form.
func (r *Receipt) JSON() []byte {
	var b bytes.Buffer
	_ = text.JSONEncoder(&b, "  ").Encode(r) // it holds only plain data
	return b.Bytes()
}

// Digest identifies all that the receipt says, however its JSON is laid out.
func (r *Receipt) Digest() string {
	var value any
	_ = json.Unmarshal(r.JSON(), &value) // a round trip settles how invalid UTF-8 is written
	canonical, _ := json.Marshal(value)
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:])
}

// Content returns the receipt as a file of this name holds it: as Markdown if the name ends in .md, else as JSON.
func (r *Receipt) Content(name string) []byte {
	if strings.EqualFold(filepath.Ext(name), ".md") {
		return []byte(r.Markdown())
	}
	return r.JSON()
}

// Write saves the receipt as [Receipt.Content] gives it. It replaces a link at that
// path, which an agent could have planted, and does not follow it.
func (r *Receipt) Write(path string) error {
	data := r.Content(path)
	if strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = device.Write(data)
		return errors.Join(err, device.Close())
	}
	return filesys.Replace(path, data, 0o644)
}

// Parse reads a receipt's JSON. It refuses one that is damaged or of a later version.
func Parse(data []byte) (*Receipt, error) {
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("it is not a receipt in JSON (%w); `reeve receipt --format json` prints one", err)
	}
	if head.Version > Version {
		return nil, fmt.Errorf("it has version %d, and this reeve reads up to %d; upgrade reeve", head.Version, Version)
	}
	var r Receipt
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if r.Version < 1 || r.Criteria == nil || r.Verdict.Below(Failed) {
		return nil, errors.New("it is not a receipt: it needs a version, criteria, and a verdict")
	}
	if r.Dir != "" && !filepath.IsLocal(r.Dir) {
		return nil, errors.New("it is damaged: dir leads out of the project")
	}
	return &r, nil
}
