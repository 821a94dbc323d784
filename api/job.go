package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
)

// Job is one piece of work for a session, which is Prompt.Session.
type Job struct {
	ID     string  `json:"id" desc:"Names the job in its events, and for cancelling it."`
	Kind   JobKind `json:"kind,omitempty" enum:"shell,compact,verify,patch" desc:"By default, the agent works on the prompt."`
	Asks   Policy  `json:"asks" enum:"wait,refuse,approve" desc:"What becomes of its approvals. By default they wait for a client."`
	Prompt Prompt  `json:"prompt"`
	// Create makes the session if it does not exist, and Title names it.
	Create bool   `json:"create,omitempty"`
	Title  string `json:"title,omitempty"`
}

// Typed returns a job as a user would type it.
func (j Job) Typed() string {
	switch p := j.Prompt; {
	case j.Kind == ShellJob:
		return "!" + p.Text
	case j.Kind != PromptJob:
		return strings.TrimSpace("/" + string(j.Kind) + " " + p.Text)
	case p.Command != "":
		return strings.TrimSpace("/" + p.Command + " " + p.Text)
	default:
		return cmp.Or(p.Text, p.Plan.File)
	}
}

// DescribeUnstarted tells the user of the jobs that were still waiting when their host ended.
func DescribeUnstarted(jobs []Job) string {
	lines := []string{"Still queued when the host ended, and not run:"}
	for _, job := range jobs {
		lines = append(lines, "- "+job.Typed())
		for _, check := range job.Prompt.Proof.Checks {
			lines = append(lines, "  with the check: "+check.Run)
		}
		for _, file := range job.Prompt.Files {
			lines = append(lines, "  with the file: "+file)
		}
	}
	return strings.Join(lines, "\n")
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

// OutcomeEvent is logged after each job of the background host, for whoever asks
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
const StructuredEvent chat.Kind[json.RawMessage] = "structured"
