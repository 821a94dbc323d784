package api

import (
	"context"

	"github.com/reeve/reeve/api/chat"
)

// Version is the version of the protocol, as it appears in the routes.
const Version = "v1"

// Conn leads to one project of a host. It is safe for concurrent use.
type Conn interface {
	// Call carries out a command; use [Command.Do]. In and out point to its
	// request and its result, or both to a [json.RawMessage].
	Call(ctx context.Context, command string, in, out any) error
	// Subscribe returns once it is sure that no later event will be missed.
	Subscribe(ctx context.Context, what Follow) (Feed, error)
}

// Command ties a command's name to the types of its request and its result.
type Command[In, Out any] string

// Do sends the command.
func (c Command[In, Out]) Do(ctx context.Context, conn Conn, in In) (out Out, err error) {
	err = conn.Call(ctx, string(c), &in, &out)
	return out, err
}

// None is an empty request or result.
type None struct{}

// Follow says which events a [Feed] has. The zero value is all of the project's, from now on.
type Follow struct {
	// After, if above 0, puts the logged events with a later Seq first.
	After int64
	// Session leaves out the events of every other session.
	Session string
	// Skip names kinds of event to leave out.
	Skip []string
	// Recap first repeats the live events of what is under way: each reply as far
	// as it has come, and each running call with the end of its output.
	Recap bool
	// Everywhere covers all of the host's projects.
	Everywhere bool
	// Onlooker makes a feed that keeps no background host from exiting, and that ends with its connection.
	Onlooker bool
}

// Feed is a subscription. It never holds up an agent: a reader that falls far
// behind misses live events, but never a logged one.
type Feed interface {
	// Next waits for events, and returns all that are ready. One goroutine may call it.
	Next(ctx context.Context) ([]chat.Event, error)
	// Close makes Next return [io.EOF], after the events that have already arrived.
	Close()
}

// ConnectedEvent comes first on the HTTP stream. A client's [Feed] passes it on
// after a lost connection, to say that live events may be missing.
const ConnectedEvent chat.Kind[None] = "connected"

// Place says which project a [Conn] leads to, and on what terms it is opened.
// `reeve serve` heeds only Dir, Shared and Session, and takes the rest from its own flags.
type Place struct {
	Dir string `json:"dir,omitempty"`
	// Trust trusts the project's settings, and Pure leaves out its plugins.
	Trust bool `json:"trust,omitempty"`
	Pure  bool `json:"pure,omitempty"`
	// AddDirs are folders that agents may read and change beside the project.
	AddDirs []string `json:"addDirs,omitempty"`
	// Sandbox overrides the settings' sandbox mode.
	Sandbox string `json:"sandbox,omitempty"`
	// Yes sets [Job.Yes] for all work that is sent through the connection.
	Yes bool `json:"yes,omitempty"`
	// Audience says who is there to answer.
	Audience Audience `json:"audience,omitempty"`
	// MCP adds servers. One that the settings name keeps their definition.
	MCP map[string]MCPServer `json:"mcp,omitempty"`
	// Visit keeps apart places that are otherwise equal, so that each reads the settings afresh.
	Visit string `json:"visit,omitempty"`
	// Shared takes in the user's other hosts on the server's machine: their events, their asks and their work.
	Shared bool `json:"shared,omitempty"`
	// Session, in a shared place, sends commands to that session's folder, in whichever host has it.
	Session string `json:"session,omitempty"`
}

// Audience says who watches the work in a [Place].
type Audience string

// The audiences.
const (
	// Reader only looks at what is stored, so no plugin is started.
	Reader Audience = ""
	// Nobody watches: every ask is refused, and agents are not offered a way to ask questions.
	Nobody Audience = "nobody"
	// Person answers asks.
	Person Audience = "person"
	// Terminal is a Person whose front end itself offers to resume a session that was cut off.
	Terminal Audience = "terminal"
)

// Answers reports whether somebody will answer an ask.
func (a Audience) Answers() bool { return a == Person || a == Terminal }
