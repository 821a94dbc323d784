package chat

// Effect says what kind of thing a tool does. Each tool declares its own, and the
// loop, the hooks and the screens go by that and never by a list of names.
type Effect string

// The effects.
const (
	// Unspecified is the effect of a tool that could do anything, such as a plugin's.
	Unspecified Effect = ""

	Reads    Effect = "read"   // shows a file, a resource or a task's output
	Searches Effect = "search" // finds things in the project
	Fetches  Effect = "fetch"  // reads from the web
	Recalls  Effect = "recall" // brings back instructions or earlier words

	Notes    Effect = "note"   // keeps the agent's own notes
	Talks    Effect = "talk"   // asks or tells the user something
	Proves   Effect = "prove"  // states what will count as done, or checks it
	Switches Effect = "switch" // hands the session to another agent

	Edits      Effect = "edit"     // changes files itself
	Executes   Effect = "execute"  // runs a command
	Delegates  Effect = "delegate" // gives work to one other agent
	Dispatches Effect = "dispatch" // runs a plan of agents, and merges their work
)

// Looks reports whether the tool changes nothing at all, in the project or in the session.
func (e Effect) Looks() bool { return e == Reads || e == Searches || e == Fetches || e == Recalls }

// Echoes reports whether the tool's result only repeats what a model or the user said.
func (e Effect) Echoes() bool { return e == Recalls || e == Notes || e == Talks || e == Proves }

// SparesFiles reports whether the tool is known to leave the project's files alone.
func (e Effect) SparesFiles() bool { return e.Looks() || e.Echoes() }

// StartsAgents reports whether the tool has other agents do its work.
func (e Effect) StartsAgents() bool { return e == Delegates || e == Dispatches }

// Effects maps the names of tools to their effects.
type Effects map[string]Effect
