package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/receipt"
)

// Job is one piece of work for a session, which is Prompt.Session.
type Job struct {
	ID   string  `json:"id" desc:"Names the job in its events, and for cancelling it."`
	Kind JobKind `json:"kind,omitempty" enum:"shell,compact,verify,patch" desc:"By default, the agent works on the prompt."`
	Asks Policy  `json:"asks" enum:"wait,refuse,approve" desc:"What becomes of its approvals. By default they wait for a client."`
	// Yes approves in advance whatever does not insist on a person. Asks governs the rest.
	Yes    bool   `json:"yes,omitempty"`
	Prompt Prompt `json:"prompt"`
	// Create makes the session if it does not exist, and Title names it.
	Create bool   `json:"create,omitempty"`
	Title  string `json:"title,omitempty"`
}

// WithdrawnEvent says that some client has taken back the words that a session's model had not read.
const WithdrawnEvent chat.Kind[None] = "withdrawn"

// Backlog is what a session has been given and has not done.
type Backlog struct {
	Steers []string `json:"steers,omitempty"` // words that the model has not read
	Queued []Words  `json:"queued,omitempty"` // jobs that wait their turn, each in a line
	// CutOff are the jobs that were under way or waiting when their host ended. They are kept until [Resume] or [Drop].
	CutOff []Words `json:"cutOff,omitempty"`
	// Overtaken says that the session has been given other work since.
	Overtaken bool `json:"overtaken,omitempty"`
}

// ListCutOff tells the user of the cut-off jobs.
func (b Backlog) ListCutOff() string {
	list := "Cut off when the host ended, and kept:"
	for _, job := range b.CutOff {
		list += "\n- " + job.Text
	}
	return list
}

// JobKind says what is done with a job's prompt.
type JobKind string

// The kinds of job.
const (
	PromptJob  JobKind = ""
	ShellJob   JobKind = "shell"   // runs the text as the user's own command
	CompactJob JobKind = "compact" // summarises the history
	VerifyJob  JobKind = "verify"  // runs the session's checks
	PatchJob   JobKind = "patch"   // applies the patch whose id the text is
)

// Policy says what becomes of a job's asks, at any depth.
type Policy string

// The policies. The zero value waits too.
const (
	WaitForAnswer Policy = "wait"
	RefuseAsks    Policy = "refuse"
	// ApproveAsks still refuses questions, and approvals that insist on a person.
	ApproveAsks Policy = "approve"
)

// JobRef names a job.
type JobRef struct {
	Session string `json:"session"`
	ID      string `json:"id,omitempty"`
}

// JobEvent says where a [Job] is. The session's events between [Started] and [Ended] are that job's.
const JobEvent chat.Kind[JobState] = "job"

// JobState is the payload of a [JobEvent].
type JobState struct {
	ID    string `json:"id"`
	State string `json:"state" enum:"queued,started,ended"`
	Ending
}

// The states of a job. One that finds its session free is never queued.
const (
	Queued  = "queued"
	Started = "started"
	Ended   = "ended"
)

// OutcomeEvent is logged after each job of a background host or a server, for whoever asks
// once that has gone. Its reply has no text and no receipt, since the log has both.
const OutcomeEvent chat.Kind[Outcome] = "outcome"

// Outcome is how a [Job] ended.
type Outcome struct {
	Reply Reply `json:"reply"`
	Ending
	// Require is the verdict that the job was held to.
	Require receipt.Verdict `json:"require,omitempty"`
	// Began and Ended are in epoch milliseconds. Began is 0 if its turn never came.
	Began int64 `json:"began,omitempty"`
	Ended int64 `json:"ended,omitempty"`
}

// Reply is what a job came to.
type Reply struct {
	Text       string           `json:"text,omitzero"`       // the model's last words
	Structured json.RawMessage  `json:"structured,omitzero"` // the answer, if the prompt had a schema
	Receipt    *receipt.Receipt `json:"receipt,omitzero"`    // nil if nothing was changed or checked; set even with an error
	Review     *Review          `json:"review,omitzero"`     // the findings, if the prompt was /review
}

// Ending is an error as data. It is empty for work that ran to its end.
type Ending struct {
	Error   string        `json:"error,omitempty"`
	Kind    ErrorKind     `json:"kind,omitempty" enum:"usage,halted,interrupted,failed"`
	Failure *chat.Failure `json:"failure,omitempty" desc:"The same error, as OpenCode's clients know it."`
}

// Err returns the error, or nil.
func (e Ending) Err() error {
	switch e.Kind {
	case "":
		return nil
	case Halted:
		e.Error = "halted: " + e.Error
	}
	return &Error{Kind: e.Kind, Err: errors.New(e.Error), Failure: e.Failure}
}

// Activity is where a session stands, for a list of many.
type Activity struct {
	Session chat.Session `json:"session"`
	// Since is when the job under way was asked for, in epoch milliseconds. It is 0 for a session that has none.
	Since  int64   `json:"since"`
	Queued int     `json:"queued"` // how many jobs wait behind that one
	Asks   int     `json:"asks"`   // how many of its agents wait for the user
	Cost   float64 `json:"cost"`   // in USD, with its descendants'
	// Branch is the one that is checked out in the session's folder now.
	Branch string `json:"branch,omitempty"`
	// Verdict is that of its last prompt, if that left a receipt.
	Verdict receipt.Verdict `json:"verdict,omitempty"`
	// Error is what ended its last prompt, if anything went wrong.
	Error string `json:"error,omitempty"`
}

// State says in a word or two what the session is doing.
func (a Activity) State() string {
	switch {
	case a.Asks > 0:
		return "needs you"
	case a.Since != 0:
		return "working"
	case a.Session.State == chat.Executing:
		return "working elsewhere"
	case a.Session.State == chat.Interrupted:
		return "stopped"
	case a.Error != "":
		return "error"
	}
	return "idle"
}

// Compare orders sessions for a list. Those that need the user come first, then those at work, then the latest.
func (a Activity) Compare(b Activity) int {
	if a.Since != 0 && b.Since != 0 { // not by their last event, or they would keep changing places
		return cmp.Or(cmp.Compare(min(b.Asks, 1), min(a.Asks, 1)), cmp.Compare(a.Since, b.Since))
	}
	return cmp.Or(cmp.Compare(b.Since, a.Since), cmp.Compare(b.Session.Updated, a.Session.Updated))
}

// Arrange keeps the first card of each session, in the order of [Activity.Compare].
func Arrange(cards []Activity) []Activity {
	seen := map[string]bool{}
	cards = slices.DeleteFunc(cards, func(c Activity) bool {
		again := seen[c.Session.ID]
		seen[c.Session.ID] = true
		return again
	})
	slices.SortStableFunc(cards, Activity.Compare)
	return cards
}

// Retrying is the wait after a failed request.
type Retrying struct {
	Attempt int    `json:"attempt"`
	Reason  string `json:"reason"`
	Until   int64  `json:"until"` // epoch milliseconds
}

// Run starts a job and waits for its end. Cancelling ctx interrupts that job and
// no other; Run then still waits, and returns the context's cause.
func Run(ctx context.Context, conn Conn, job Job) (Reply, error) {
	lasting := context.WithoutCancel(ctx)
	id, err := Start.Do(lasting, conn, job)
	if err != nil {
		return Reply{}, err
	}
	ref := JobRef{Session: job.Prompt.Session, ID: id}
	stop := context.AfterFunc(ctx, func() { _, _ = Cancel.Do(lasting, conn, ref) }) // it may have just ended
	defer stop()
	outcome, err := Wait.Do(lasting, conn, ref)
	switch {
	case err != nil:
		return Reply{}, err
	case outcome.Kind == Interrupted && ctx.Err() != nil:
		return outcome.Reply, context.Cause(ctx)
	}
	return outcome.Reply, outcome.Err()
}

// CannotShrink is the name of the failure of a [CompactJob] that found the history as short as it can be.
const CannotShrink = "CannotShrinkError"

// StructuredEvent holds an answer that fits the prompt's schema.
const StructuredEvent = opencode.StructuredEvent
