// Package tool says what a tool is.
//
// A tool is declared once: its argument struct gives the schema and the
// validation, and its effect tells the loop, the hooks and the screens what kind
// of tool it is. The session has the gate judge what [Spec.Needs] returns before
// the tool runs, and the workspace judges every file and command, so a tool that
// forgets is still guarded. A tool goes to the gate itself only with what it learns
// as it runs, such as the target of a redirect.
package tool

import (
	"context"
	"reflect"
	"strings"
	"sync"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/workspace"
)

// MaxName is the longest name of a tool that every provider takes.
const MaxName = 64

// Scope is what a tool or a hook knows of the session that it runs in.
type Scope struct {
	SessionID string
	ParentID  string // empty for a top session
	Level     int    // 1 for a top session
	PromptID  string // the user's message that set this tree of agents to work
	// Checks are the commands by which the user will judge that prompt's work.
	Checks []string

	Agent     *agent.Agent
	Model     *provider.Model
	Variant   string
	Log       *chat.Log
	Workspace *workspace.Workspace

	// OpenWork lists what is unfinished: todos, criteria, running tasks.
	OpenWork func() []string
	// Publish shows a live event, such as a [chat.NoticeEvent], to whoever is watching.
	Publish func(chat.Event)
}

// Where returns s. It lets generic code reach the scope that a hook's input embeds.
func (s *Scope) Where() *Scope { return s }

// ModelRef names the session's model, with its variant.
func (s *Scope) ModelRef() chat.ModelRef {
	ref := s.Model.Ref
	ref.Variant = s.Variant
	return ref
}

// Call is one use of a tool. Its workspace records the files that it touches.
type Call struct {
	Scope
	ID string
}

// Output shows the user more of what the call is printing.
func (c *Call) Output(text string) {
	c.Publish(chat.OutputEvent.New(chat.Output{CallID: c.ID, Text: text}))
}

// Result is what a call comes to.
type Result struct {
	Text   string       // for the model
	Files  []chat.File  // attachments for the model
	Title  string       // one line for screens
	Detail chat.Detail  // for screens
	Events []chat.Event // logged together with the result

	// Pinned keeps compaction from stubbing the result, as instructions need.
	Pinned bool
	// Halt, if set, is the reason to halt the session once the result is logged.
	Halt string

	// Err is the error that Run returned, for hooks to look into. The session
	// sets it, and puts its message at the start of Text.
	Err error
}

// Spec declares a tool whose arguments decode into the struct A.
//
// A field's json tag names it, and it is required unless that says omitempty or
// omitzero. Its desc and enum tags go into the schema, and `schema:"-"` accepts
// it without advertising it.
type Spec[A any] struct {
	Name string
	Key  string // its key in permission rules; Name if empty
	Doc  string
	// Effect says what kind of tool it is. Tools that only look, and delegations,
	// run beside their like in a reply. The others run alone, in the order of the calls.
	Effect chat.Effect

	// Omit names arguments to leave out of the schema.
	Omit []string
	// Offer says whether the model is told of the tool; nil means always. A tool
	// that is not offered is still answered, if the rules allow it.
	Offer func(*Scope) bool
	// Needs lists what the gate must allow before Run. With nil, that is the
	// tool's key with the target "*"; use [ThroughWorkspace] to skip even that.
	Needs func(A) []policy.Request
	// Run does the work. An error goes to the model, so it should say what to try next.
	Run func(context.Context, *Call, A) (Result, error)
}

// ThroughWorkspace is the [Spec.Needs] of a tool whose key is judged by path or
// by command, which the workspace does as the tool goes.
func ThroughWorkspace[A any](A) []policy.Request { return nil }

// Tool is a tool with its argument type erased. It is shared between sessions.
type Tool struct {
	Name     string
	Key      string
	Effect   chat.Effect
	Parallel bool              // it may run beside its parallel neighbours in a reply
	Offer    func(*Scope) bool // may be nil

	// Spec describes the tool to a model.
	Spec func(*Scope) chat.ToolSpec
	// Bind validates a call's arguments, once [Tool.Mend] has seen them.
	Bind func(args string) (Bound, error)
	// Forward, if set, may name another tool and its arguments. The call is then
	// that tool's, to the hooks and to the gate.
	Forward func(args string) (*Tool, string)

	// accepts, if set, returns a schema that also has the arguments that Spec does not advertise.
	accepts func() []byte
}

// Bound is a call whose arguments are valid.
type Bound struct {
	Needs []policy.Request
	Run   func(context.Context, *Call) (Result, error)
}

// Source finds tools that are not known at start-up, such as an MCP server's.
// It is asked at the start of each run and on a change of agent or model.
type Source func(context.Context, *Scope) []*Tool

// New makes a tool from its declaration. The schema is built on first use.
func New[A any](spec Spec[A]) *Tool {
	if spec.Key == "" {
		spec.Key = spec.Name
	}
	shape := bind.ShapeOf(reflect.TypeFor[A]())
	encoded := sync.OnceValue(func() []byte { return shape.Compact(spec.Omit, false) })
	return &Tool{
		Name: spec.Name, Key: spec.Key, Effect: spec.Effect, Offer: spec.Offer,
		Parallel: spec.Effect.Looks() || spec.Effect == chat.Delegates,
		accepts:  sync.OnceValue(func() []byte { return shape.Compact(nil, true) }),
		Spec: func(*Scope) chat.ToolSpec {
			return chat.ToolSpec{Name: spec.Name, Description: strings.TrimSpace(spec.Doc), Schema: encoded()}
		},
		Bind: func(text string) (Bound, error) {
			var args A
			if err := decode(shape, text, &args); err != nil {
				return Bound{}, err
			}
			needs := []policy.Request{{Key: spec.Key, Target: "*"}}
			if spec.Needs != nil {
				needs = spec.Needs(args)
			}
			return Bound{Needs: needs, Run: func(ctx context.Context, call *Call) (Result, error) {
				return spec.Run(ctx, call, args)
			}}, nil
		},
	}
}
