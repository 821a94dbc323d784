package search

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	// Searching a small file is nearly all system calls; a larger one is worth just reading.
	largestSieved = 16 << 10
	// sieveRoom bounds the bytes kept. When they are used up, the sieve learns nothing more,
	// and starts afresh only after so many searches: in a huge tree it would else forget all that it learns.
	sieveRoom    = 16 << 20
	fullSearches = 50
)

// sieve remembers which runs of three bytes each small file holds, so that a later
// search can rule most files out with one look at their status instead of opening
// them. It never rules out a file that has changed, and is safe for concurrent use.
type sieve struct {
	now  func() time.Time
	seed maphash.Seed

	mu      sync.RWMutex
	digests map[uint64]digest // by path and status
	size    int
	widest  int64 // the most files that one search has met
	stale   int   // searches since it became full
}

// allowance returns for how many files a new search is to use the sieve. Learning a file
// costs half as much as searching it, so that waits until a search as wide has come before.
func (s *sieve) allowance() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.widest
}

// searched notes that a search has ended, which met so many files.
func (s *sieve) searched(files int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.widest = max(s.widest, files); s.size > sieveRoom {
		s.stale++
	}
	if s.stale > fullSearches {
		s.digests, s.size, s.stale = nil, 0, 0
	}
}

func newSieve(now func() time.Time) *sieve { return &sieve{now: now, seed: maphash.MakeSeed()} }

// digest has a bit set for each trigram of a text, in any case. Its length is a power of two.
type digest []uint64

// look reports whether a file cannot hold any of the literals. Otherwise, if the
// sieve would like to know the file, it returns the key under which to tell it.
func (s *sieve) look(f workspace.WalkFile, literals [][]byte, began time.Time) (ruledOut bool, key uint64) {
	status, ok := f.Status()
	// A file that has only just changed could change again and keep its times.
	if !ok || status.Size > largestSieved || !tree.Predates(status.Changed(), began) {
		return false, 0
	}
	key = maphash.String(s.seed, f.Path) ^ maphash.Comparable(s.seed, status)
	s.mu.RLock()
	d, full := s.digests[key], s.size > sieveRoom
	s.mu.RUnlock()
	switch {
	case d == nil && full:
		return false, 0
	case d == nil:
		return false, key
	}
	return !slices.ContainsFunc(literals, d.mayHold), 0
}

// learn takes all of a file's text.
func (s *sieve) learn(key uint64, text []byte) {
	const overhead = 64
	d := make(digest, 1<<bits.Len(uint(len(text)/64)))
	for bit := range trigrams(text, len(d)) {
		d[bit/64] |= 1 << (bit % 64)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.digests == nil {
		s.digests = map[uint64]digest{}
	}
	s.digests[key], s.size = d, s.size+8*len(d)+overhead
}

func (d digest) mayHold(literal []byte) bool {
	for bit := range trigrams(literal, len(d)) {
		if d[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}

// trigrams yields the bit of each run of three bytes, in a digest of so many words.
// Setting 0x20 folds ASCII letters, and only makes other bytes collide more.
func trigrams(text []byte, words int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		shift, run := 32-bits.TrailingZeros(uint(64*words)), uint32(0)
		for i, c := range text {
			if run = (run<<8 | uint32(c|0x20)) & 0xffffff; i >= 2 && !yield(run*0x9e3779b1>>shift) {
				return
			}
		}
	}
}
