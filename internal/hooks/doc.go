// Package hooks has no code of its own. Each package below it is a family of hooks,
// as package hook defines them, and package engine adds them all to its sessions.
//
//	claude        the user's commands, in Claude Code's format
//	plugin        the user's JavaScript, in OpenCode's format
//	instructions  AGENTS.md, the README and rule files
//	effort        how hard the model thinks
//	window        when to compact, and what to carry over
//	pressure      how much the user has asked a session to keep in mind
//	edits         the guard on overwriting, and help with a failed edit
//	format        formatters after an edit
//	output        long results, and code that is mostly comments
//	progress      loops, open todos and the stop latch
//	delegation    subagents' questions and repeated failures
//	presence      resuming a session, and calling the user back to it
//
// A hook that needs a feature's own state lives with that feature, as in packages
// delegate, proof and tools/lsp. `reeve hooks list` shows them all in running order.
package hooks
