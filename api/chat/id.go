package chat

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const idAlphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// NewID returns an id in OpenCode's form, such as "msg_" and 26 characters.
// Later ids sort after earlier ones, except those of sessions ("ses"), which
// sort newest first.
func NewID(prefix string) string { return idAt(prefix, tick(time.Now())) }

// PartID returns the id of a message's nth part. It can be known before the part
// is, and a message's parts sort by n.
func PartID(message string, n int) string {
	stem := strings.TrimPrefix(message, "msg_")
	return fmt.Sprintf("prt_%s%04x", stem[:min(len(stem), 22)], n)
}

// tick counts 4096 to the millisecond. The clock's own fraction stands where
// OpenCode keeps a counter, so that no state is shared.
func tick(t time.Time) uint64 {
	return uint64(t.UnixMilli())<<12 | uint64(t.Nanosecond()%1e6)*4096/1e6
}

func idAt(prefix string, tick uint64) string {
	if prefix == "ses" {
		tick = ^tick
	}
	id := fmt.Appendf(make([]byte, 0, len(prefix)+27), "%s_%012x", prefix, tick&(1<<48-1))
	for range 14 {
		id = append(id, idAlphabet[rand.IntN(len(idAlphabet))])
	}
	return string(id)
}
