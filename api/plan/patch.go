package plan

import "time"

// ObjectID is a git object's name, in hexadecimal.
type ObjectID string

// Origin says whose work a worktree or a patch holds.
type Origin struct {
	Session string `json:"sessionID,omitempty"`
	Step    string `json:"step,omitempty"`
	Label   string `json:"label,omitempty"` // tells a step's attempts apart
}

// Patch is work that was not merged: the change from one tree to another.
type Patch struct {
	ID string `json:"id"`
	Origin
	Reason  string    `json:"reason"`
	Base    ObjectID  `json:"base"`
	Tree    ObjectID  `json:"tree"`
	Created time.Time `json:"created"`
}

// FileDiff is one file's part in the change between two trees.
type FileDiff struct {
	Path    string `json:"file"`
	Added   int    `json:"additions"`
	Removed int    `json:"deletions"`
	Patch   string `json:"patch"` // in git's format
}

// Landing is a merge into the working tree, as the trees before and after it.
type Landing struct {
	Before ObjectID `json:"before"`
	After  ObjectID `json:"after"`
}
