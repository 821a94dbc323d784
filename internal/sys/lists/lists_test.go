package lists

import (
	"slices"
	"testing"
)

func TestUnionKeepsOrderAndChangesNeitherList(t *testing.T) {
	array := []string{"b", "a", "spare"}
	got := Union(array[:2], []string{"c", "a", "d", "c"})
	if !slices.Equal(got, []string{"b", "a", "c", "d"}) || array[2] != "spare" {
		t.Errorf("got %q, and the first list's array is now %q", got, array)
	}
}

func TestNonZeroCopies(t *testing.T) {
	list := []string{"", "a", "", "b"}
	if got := NonZero(list); !slices.Equal(got, []string{"a", "b"}) || !slices.Equal(list, []string{"", "a", "", "b"}) {
		t.Errorf("got %q, and the list is now %q", got, list)
	}
}

func TestNotNil(t *testing.T) {
	if NotNil[int](nil) == nil || !slices.Equal(NotNil([]int{1}), []int{1}) {
		t.Error("a nil list must become an empty one, and any other stay as it is")
	}
}

func TestLatestStandsInThePlaceOfTheFirst(t *testing.T) {
	got := Latest([]string{"a1", "b1", "a2", "c1", "b2"}, func(s string) byte { return s[0] })
	if !slices.Equal(got, []string{"a2", "b2", "c1"}) {
		t.Errorf("got %q", got)
	}
}
