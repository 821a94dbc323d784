package api

import "time"

// Eval asks for agents to redo a project's commits, as `reeve eval` has them do.
type Eval struct {
	Check   string // the command that runs the tests
	Commits int    // how many tasks are wanted

	// Models are run by reeve, with Agent and the further Flags of reeve run. With neither models nor commands, the default model is.
	Models []string
	Agent  string
	Flags  []string
	// Commands are the command lines of other agents.
	Commands []string

	MaxCost      float64       // USD for this run; 0 is no limit
	Timeout      time.Duration // for one attempt
	CheckTimeout time.Duration // for one run of the check; 0 is the usual
	Fresh        bool          // forget what earlier runs saved
}
