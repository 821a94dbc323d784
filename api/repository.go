package api

import "github.com/reeve/reeve/api/opencode"

// Commands about the project's git repository.
const (
	// Where says where the project is, and what is checked out there.
	Where Command[None, Whereabouts] = "where"
	// Compare returns what is uncommitted, what a branch has gained, or what a commit did.
	Compare Command[Comparing, Comparison] = "compare"

	Worktrees Command[None, []Worktree] = "worktrees"
	// FindWorktree and OpenWorktree take a name. OpenWorktree makes the worktree if there is none.
	FindWorktree Command[string, Worktree]       = "find-worktree"
	OpenWorktree Command[string, OpenedWorktree] = "open-worktree"
	// FinishWorktree merges or discards a worktree, and says in a sentence what it did.
	FinishWorktree Command[Finishing, string] = "finish-worktree"
)

// Whereabouts place a project.
type Whereabouts struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`
	// Worktree is its name, if the project is a named worktree.
	Worktree string `json:"worktree,omitempty"`
	// Withheld lists the project's settings that are left out until it is trusted.
	Withheld []string `json:"withheld,omitempty"`
}

// Comparing asks for a change as the agent of a session, which need not exist, may see it.
type Comparing struct {
	Session string `json:"session,omitempty"`
	// Own asks for what the session's own prompts did, in place of a target.
	Own bool `json:"own,omitempty"`
	Target
}

// BuiltinReview is the Command of a prompt for reeve's own review, even where the project has a command named review.
const BuiltinReview = "reeve review"

// Comparison is a change, by file. A file that was renamed is one entry, whose patch is what changed in it.
type Comparison struct {
	Name  string              `json:"name"`           // says in words which change it is
	Base  string              `json:"base,omitempty"` // the ref that it starts from, if any
	Files []opencode.FileDiff `json:"files"`
}

// OpenedWorktree is a worktree to work in.
type OpenedWorktree struct {
	Worktree
	// Dir is the folder in it that corresponds to the project's working folder.
	Dir string `json:"dir"`
}

// Finishing asks for a worktree to be merged, or else discarded.
type Finishing struct {
	Name    string `json:"name"`
	Discard bool   `json:"discard,omitempty"`
}

// Worktree is one named worktree. Its JSON is public.
type Worktree struct {
	Name   string `json:"name"`
	Branch string `json:"branch"`
	Root   string `json:"root"`
	// Into is the branch that the main checkout is on, which a merge would change.
	Into string `json:"into"`
	// Commits counts those that Into lacks, and Uncommitted the changed files.
	Commits     int `json:"commits"`
	Uncommitted int `json:"uncommitted"`
}
