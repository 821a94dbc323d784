package api

import (
	"fmt"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/text"
)

// Description is a session as listings show it. Its JSON is public. Times are
// epoch milliseconds, and tokens and cost include the session's descendants.
type Description struct {
	ID            string                `json:"id"`
	Title         string                `json:"title"`
	Agent         string                `json:"agent"`
	Model         string                `json:"model"`
	State         chat.State            `json:"state"`
	PreviousState *chat.State           `json:"previousState"`
	StateHistory  []opencode.Transition `json:"stateHistory"`
	Level         int                   `json:"level"`
	ParentID      *string               `json:"parentID"`
	Children      []Child               `json:"children"`
	Compactions   []Compaction          `json:"compactions"`
	ResumedAt     *int64                `json:"resumedAt"`
	Pressure      Pressure              `json:"pressure"`
	Tokens        opencode.Tokens       `json:"tokens"`
	Cost          float64               `json:"cost"`
	Archived      bool                  `json:"archived"`

	// OpenCode's listing has these.
	Created   int64  `json:"created"`
	Updated   int64  `json:"updated"`
	ProjectID string `json:"projectId"`
	Directory string `json:"directory"`
}

// Child is a session that another started.
type Child struct {
	ID          string `json:"id"`
	Agent       string `json:"agent"`
	CreatedAt   int64  `json:"createdAt"`
	CompletedAt *int64 `json:"completedAt"`
}

// Compaction is one shortening of a session's history.
type Compaction struct {
	At           int64    `json:"at"`
	TokensBefore int      `json:"tokensBefore"`
	TokensAfter  int      `json:"tokensAfter"`
	Anchors      []string `json:"anchors"`
}

// Offer is a program that has sessions of this project which are new, or have gone on since they were imported.
type Offer struct {
	From     string `json:"from"` // as [Records.ImportFrom] takes it
	Program  string `json:"program"`
	Sessions int    `json:"sessions"`
}

// Imported is what [Records.ImportFrom] did.
type Imported struct {
	IDs       []string `json:"ids"`       // of the sessions that were added, or added to
	Unchanged int      `json:"unchanged"` // those that were here already
	Warnings  []string `json:"warnings"`  // about sessions that came only in part
	Failures  []string `json:"failures"`  // about those that did not come
}

// String sums it up for the user.
func (i Imported) String() string {
	if len(i.IDs)+i.Unchanged+len(i.Failures) == 0 {
		return "That program has no session of this project."
	}
	return fmt.Sprintf("Imported %s; %d had not changed.", text.Count(len(i.IDs), "session"), i.Unchanged)
}

// Statistics is what sessions have used. Its JSON is public.
type Statistics struct {
	Sessions int `json:"sessions"` // top-level ones
	Prompts  int `json:"prompts"`
	Spending
	Models map[string]Spending `json:"models"`
	Tools  map[string]int      `json:"tools"` // calls
}

// Spending is what some model requests cost.
type Spending struct {
	Requests int             `json:"requests"`
	Tokens   opencode.Tokens `json:"tokens"`
	Cost     float64         `json:"cost"`
}

// ContextWindow is what fills a session's context window, in tokens.
type ContextWindow struct {
	// Used is what the provider counted in the last request and its reply. The rest are estimates.
	Used    int     `json:"used"`
	Parts   []Share `json:"parts"`   // add up to about Used, the largest first
	Largest []Share `json:"largest"` // single tool results
}

// Share is one part of a [ContextWindow].
type Share struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
}

// PressureLevel names a range of scores.
type PressureLevel string

// The levels, from 0, 50, 100 and 150.
const (
	PressureNormal    PressureLevel = "normal"
	PressureWarning   PressureLevel = "warning"
	PressurePurify    PressureLevel = "purify"
	PressureEmergency PressureLevel = "emergency"
)

// Pressure is a score as listings show it.
type Pressure struct {
	Score float64       `json:"score"`
	Level PressureLevel `json:"level"`
}

// Checkpoint is a halt as it is listed. Its JSON is public.
type Checkpoint struct {
	Session string `json:"sessionID"`
	At      int64  `json:"at"`
	chat.Halt
}

// Lesson is something that an agent learned about a project.
type Lesson struct {
	ID   int64  `json:"id"`
	Time int64  `json:"time"`
	Text string `json:"text"`
	Job  string `json:"job"` // the start of the prompt that taught it
}
