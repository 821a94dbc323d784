package history

import (
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reeve/reeve/internal/tree"
)

// filtered returns what is known, without running it, of a filter's output for the stored version of name.
func (r repository) filtered(stored version, filter, name string) version {
	if filter != "lfs" {
		why := fmt.Errorf("the old version of %q needs git's filter %q, which reeve does not run; "+
			"compare in a clone without that filter", name, filter)
		return version{stored.hash, stored.size, unavailable(why)}
	}
	pointer, _ := stored.content() // one that is too large to read is no pointer
	hash, size, ok := parsePointer(string(pointer))
	if !ok {
		return stored // Git LFS passes anything else through
	}
	if size > tree.MaxHashed {
		return version{hash, size, tooLarge(name)}
	}
	id := hash.String()
	object := filepath.Join(r.Common, "lfs", "objects", id[:2], id[2:4], id)
	return version{hash, size, func() ([]byte, error) {
		entry, bytes, err := tree.Read(object)
		if err == nil && entry.Hash != hash {
			return nil, fmt.Errorf("the old version of %q is in Git LFS and not in this clone; run git lfs fetch for the base commit", name)
		}
		return bytes, err
	}}
}

// parsePointer returns the hash and size of the content that a Git LFS pointer stands for.
func parsePointer(pointer string) (hash tree.Hash, size int64, ok bool) {
	id, isPointer := strings.CutPrefix(pointer, "version https://git-lfs.github.com/spec/v1\noid sha256:")
	id, number, _ := strings.Cut(id, "\nsize ")
	if !isPointer || len(id) != 2*len(hash) {
		return hash, 0, false
	}
	_, badID := hex.Decode(hash[:], []byte(id))
	size, badSize := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	return hash, size, badID == nil && badSize == nil && size >= 0
}

// switchOff empties the settings of every filter, so that none runs and none is required.
func (r *repository) switchOff(s settings) error {
	for _, key := range s.filterKeys {
		if strings.Contains(key, "=") {
			return fmt.Errorf("git's filter setting %q cannot be switched off; give the filter a name without =", key)
		}
		r.overrides = append(r.overrides, key+"=")
	}
	return nil
}
