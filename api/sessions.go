package api

import (
	"encoding/json"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
)

// Words are a text for the session or the task with an id.
type Words struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Listing selects the project's top-level sessions, newest first.
type Listing struct {
	Limit    int  `json:"limit,omitempty"` // 0 for all
	Archived bool `json:"archived,omitempty"`
	// Search keeps the sessions, archived or not, whose conversations have all of these words.
	Search string `json:"search,omitempty"`
	// Worktrees adds, in a main checkout, the sessions of its worktrees.
	Worktrees bool `json:"worktrees,omitempty"`
}

// Tail asks for a [History].
type Tail struct {
	Session string `json:"session"`
	// Messages, if above 0, leaves out all messages but that many of the last. Other events stay.
	Messages int `json:"messages,omitempty"`
}

// History is a session as it stands.
type History struct {
	Family  []chat.Session `json:"family"` // the session first
	Events  []chat.Event   `json:"events"`
	Asks    []chat.Ask     `json:"asks"` // of the whole project
	Busy    bool           `json:"busy"`
	Backlog Backlog        `json:"backlog"`
}

// Details changes what is set in it, even while the session is at work.
type Details struct {
	Session  string  `json:"session"`
	Title    *string `json:"title,omitempty"`
	Archived *int64  `json:"archived,omitempty"`
	// Extra replaces the values that a client has stored under these names.
	Extra map[string]json.RawMessage `json:"extra,omitempty"`
	// Append adds items to the arrays that are stored under these names.
	Append map[string][]json.RawMessage `json:"append,omitempty"`
}

// Period selects messages: those since a time, in the project with a root or, given "", in all.
type Period struct {
	Project string    `json:"project,omitempty"`
	Since   time.Time `json:"since,omitzero"`
}

// NestedTask is a task with its place in the tree of tasks.
type NestedTask struct {
	Task
	Depth int `json:"depth"` // 0 for those that the session itself started
}

// Rewinding is an undo in a session.
type Rewinding struct {
	Session string `json:"session"`
	Rewind
}

// Point is a part of one of a session's messages.
type Point struct {
	Session string `json:"session"`
	Message string `json:"message"`
	Part    string `json:"part"`
}

// Proving asks for the working tree to be judged against a commit.
type Proving struct {
	receipt.Options
	// Base is the git ref whose merge base with HEAD is the starting tree. Empty means HEAD.
	Base string `json:"base,omitempty"`
}

// Rechecking asks for a receipt's checks and experiments to be run again.
type Rechecking struct {
	Receipt *receipt.Receipt `json:"receipt"`
	// File is the absolute path that it was read from, which does not count as a change to the tree.
	File    string        `json:"file,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Trees are two states of the files, such as the Base and the Tree of a patch.
type Trees struct {
	Base plan.ObjectID `json:"base"`
	Tree plan.ObjectID `json:"tree"`
}

// Announcement is a frame of OpenCode's stream about a session.
type Announcement struct {
	Session string         `json:"session"`
	Event   opencode.Event `json:"event"`
}

// Rewind says what an undo takes back.
type Rewind struct {
	Files        bool `json:"files,omitzero"`
	Conversation bool `json:"conversation,omitzero"`
	// From names a message: its prompt is taken back with all later ones, or from that message
	// on if the user steered the prompt with it. Empty means the last prompt.
	From string `json:"from,omitzero"`
	// Force also takes back files that somebody else has changed. Right after an undo that spared some, it completes that one.
	Force bool `json:"force,omitzero"`
	// DryRun only reports what would happen.
	DryRun bool `json:"dry_run,omitzero"`
}

// Rewound says what an undo or a redo did.
type Rewound struct {
	Restoration
	Prompt string `json:"prompt"` // the text of the earliest prompt concerned, for an editor to offer again
	// Completes says that only the files which the undo before had spared were taken back.
	Completes bool `json:"completes,omitempty"`
}

// Collection says what to collect.
type Collection struct {
	Now    time.Time
	DryRun bool
	// Everywhere applies this project's settings to every project's sessions.
	Everywhere bool
}

// Collected says what a collection did, or would do. Its JSON is public.
type Collected struct {
	Archived []string `json:"archived"` // top sessions
	Deleted  []string `json:"deleted"`
	Halts    int      `json:"halts"` // checkpoints removed
	Notes    []string `json:"notes"`
}
