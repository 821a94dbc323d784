package files

import (
	"cmp"
	"strconv"

	"github.com/reeve/reeve/internal/sys/text"
)

var lineRange = text.Pattern(`^(.+?)[#:]L?(\d{1,9})(?:(-)L?(\d{0,9})|:\d+)?$`)

// ParseRange reads a path that ends in lines, as editors and forges write them:
// a.go#10-14, a.go#L10-L14, a.go:10-14, one line as a.go#10, or the rest as a.go#10-.
func ParseRange(name string) (a ReadArgs, ok bool) {
	match := lineRange().FindStringSubmatch(name)
	if match == nil {
		return a, false
	}
	first, _ := strconv.Atoi(match[2]) // nine digits always fit
	if match[3] != "" && match[4] == "" {
		return ReadArgs{FilePath: match[1], Offset: first}, true
	}
	last, _ := strconv.Atoi(cmp.Or(match[4], match[2]))
	first, last = max(min(first, last), 1), max(first, last, 1)
	return ReadArgs{FilePath: match[1], Offset: first, Limit: last - first + 1}, true
}
