package tree

import (
	"errors"
	"slices"
	"testing"
)

func TestInParallelDoesEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 21, 100} {
		for _, run := range []int{1, 7} {
			calls := make([]int, n)
			err := InParallel(t.Context(), n, run, func(_, i int) error { calls[i]++; return nil })
			if err != nil || !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d indexes in runs of %d: calls %v, error %v", n, run, calls, err)
			}
		}
	}
}

func TestInParallelReturnsTheFailure(t *testing.T) {
	failure := errors.New("the disk is full")
	err := InParallel(t.Context(), 100, 1, func(_, i int) error { return map[int]error{40: failure}[i] })
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
