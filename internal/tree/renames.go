package tree

// Rename is a file that went, with one that came and has the same content.
type Rename[C any] struct {
	From, To C
	// Sure says that no other file with that content went or came.
	Sure bool
}

// Renames pairs changes in their order. content names both sides of one, with the zero K for a missing file.
func Renames[C any, K comparable](changes []C, content func(C) (before, after K)) (renames []Rename[C]) {
	var missing K
	went, came := map[K][]C{}, map[K][]C{}
	for _, c := range changes {
		if before, after := content(c); after == missing {
			went[before] = append(went[before], c)
		} else if before == missing {
			came[after] = append(came[after], c)
		}
	}
	for k, from := range went {
		for i := range min(len(from), len(came[k])) {
			renames = append(renames, Rename[C]{from[i], came[k][i], len(from)+len(came[k]) == 2})
		}
	}
	return renames
}
