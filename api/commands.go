package api

import (
	"encoding/json"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
)

// Commands about work. A request that is a string is a session's id, unless a comment says otherwise.
const (
	// Start queues a job and returns its id at once. [JobEvent]s follow.
	Start Command[Job, string] = "start"
	// Wait returns once a job has ended. With no job's id, it waits for the session's last.
	Wait Command[JobRef, Outcome] = "wait"
	// Cancel interrupts or drops one job, and no other.
	Cancel Command[JobRef, None] = "cancel"
	// Interrupt stops all of a session's work, and returns once it has stopped.
	Interrupt Command[string, None] = "interrupt"
	// Live lists the sessions of every project that have a job under way or waiting.
	Live Command[None, []Activity] = "live"
	// Board lists what Live does, and as many of the project's latest sessions as is asked, in the order of [Arrange].
	Board Command[int, []Activity] = "board"
	// Holds reports whether this host has a session: at work, open, or shown in a terminal.
	Holds Command[string, bool] = "holds"
	// Waiting returns what a session has been given and has not done.
	Waiting Command[string, Backlog] = "waiting"
	// Resume queues a session's cut-off jobs again, each on the terms that it was given with. Drop forgets them.
	Resume Command[string, None] = "resume"
	Drop   Command[string, None] = "drop"
	// Backoff returns the wait that a session is in after a failed request, or nil.
	Backoff Command[string, *Retrying] = "backoff"

	// Steer gives a session, or a child agent at work, words for its next step.
	Steer Command[Words, None] = "steer"
	// Withdraw takes back the words that the model has not seen yet.
	Withdraw Command[string, []string] = "withdraw"
	// Note adds a user's message without asking the model.
	Note Command[Prompt, *chat.Message] = "note"
	// Background turns what a session waits for into background tasks.
	Background Command[string, None] = "background"

	// Asks lists what waits for the user in the project or, given true, in all.
	Asks   Command[bool, []chat.Ask]  = "asks"
	Answer Command[chat.Answer, None] = "answer"

	// Tasks lists the tasks anywhere under a session, each after the one that started it.
	Tasks      Command[string, []NestedTask] = "tasks"
	SteerTask  Command[Words, None]          = "steer-task"
	CancelTask Command[string, None]         = "cancel-task"
)

// Commands about stored sessions.
const (
	// Create starts an empty session, with the id, title, parent, agent and model given, if any.
	Create Command[chat.Session, chat.Session] = "create"
	// Find returns a session of any project or, given "", this project's latest.
	Find     Command[string, chat.Session]    = "find"
	Session  Command[string, chat.Session]    = "session"
	Sessions Command[Listing, []chat.Session] = "sessions"
	// Family returns a session and its descendants, each after its parent.
	Family   Command[string, []chat.Session] = "family"
	Children Command[string, []chat.Session] = "children"
	// Events returns a session's log, from its start to its leaf.
	Events Command[string, []chat.Event] = "events"
	// Load returns what a screen needs to show a session.
	Load    Command[Tail, History]             = "load"
	Explain Command[chat.Session, Description] = "explain"
	Window  Command[string, ContextWindow]     = "window"
	Stats   Command[Period, Statistics]        = "stats"
	Halts   Command[None, []Checkpoint]        = "halts"

	Edit Command[Details, None] = "edit"
	// Fork copies a session, up to the message that Text names if it names one.
	Fork Command[Words, chat.Session] = "fork"
	// Leave frees a session for other processes, now or when its work ends. It reports
	// whether the session is kept: an empty one is not.
	Leave Command[string, bool] = "leave"
	// Release frees an idle session, and keeps an empty one too.
	Release Command[string, None] = "release"
	// Delete stops a session's work, and removes it with its children.
	Delete  Command[string, None]               = "delete"
	Export  Command[string, opencode.Export]    = "export"
	Import  Command[*opencode.Export, Imported] = "import"
	Collect Command[Collection, Collected]      = "collect"
	// Transcript returns a session's conversation as Markdown.
	Transcript Command[string, string] = "transcript"
	// ImportFrom copies the project's sessions from "opencode", "claude" or "codex".
	ImportFrom Command[string, Imported] = "import-from"
	// Importable lists the programs from which ImportFrom would bring something.
	Importable Command[None, []Offer] = "importable"

	Undo Command[Rewinding, Rewound] = "undo"
	Redo Command[string, Rewound]    = "redo"
	// Cut takes back a message from one of its parts on, with all that follows.
	Cut Command[Point, None] = "cut"
	// Diff returns what a session's prompts did to files, or only the prompt of the message that Text names.
	Diff Command[Words, []opencode.FileDiff] = "diff"
)

// Commands about proof, plans and patches.
const (
	// Check holds a session's later prompts to a command. With no Text, it removes those added.
	Check Command[Words, None] = "check"
	// Receipt returns a session's latest receipt, or a [NothingToDo] error.
	Receipt Command[string, *receipt.Receipt] = "receipt"
	// Prove and Recheck need no model. Their checks report to the feed, with no session.
	Prove   Command[Proving, *receipt.Receipt]     = "prove"
	Recheck Command[Rechecking, receipt.Rechecked] = "recheck"
	// Vouched reports whether a receipt is exactly as this installation made it.
	Vouched Command[*receipt.Receipt, bool] = "vouched"

	Lessons      Command[None, []Lesson] = "lessons"
	DeleteLesson Command[int64, None]    = "delete-lesson"

	// LoadPlan reads and checks the plan at a path.
	LoadPlan Command[string, *plan.Plan] = "load-plan"
	Plans    Command[string, plan.Runs]  = "plans"
	// FindPlan takes a run's id, a session's, or "" for the project's latest.
	FindPlan Command[string, *plan.Run] = "find-plan"

	Patches Command[None, []plan.Patch] = "patches"
	// FindPatch takes the start of an id, or "" for the newest.
	FindPatch Command[string, plan.Patch]     = "find-patch"
	DropPatch Command[plan.Patch, None]       = "drop-patch"
	TreeDiff  Command[Trees, []plan.FileDiff] = "tree-diff"
)

// Commands about the project and its set-up.
const (
	// Locate opens the project, and returns its folders.
	Locate   Command[None, Paths]    = "locate"
	Projects Command[None, []Paths]  = "projects" // those that are open
	Describe Command[None, Project]  = "describe"
	Warnings Command[None, []string] = "warnings"
	// Welcome says in two lines what was taken from other programs' files. It answers only once for each project.
	Welcome Command[None, []string] = "welcome"
	// Files lists the files that a session's prompt may mention.
	Files Command[string, []string] = "files"
	// Effects says what each built-in tool does to the world.
	Effects Command[None, chat.Effects] = "effects"
	// Sandbox returns [Sandboxed], or a few words on what is less.
	Sandbox Command[None, string] = "sandbox"

	// Settings returns the resolved settings, with secrets masked.
	Settings Command[None, json.RawMessage] = "settings"
	// Configure changes settings until the host ends, and returns the result. No file is written.
	Configure Command[Overlay, json.RawMessage] = "configure"
	// SetKey stores or removes a provider's key. Each project takes it up when it is next idle.
	// It returns what to tell the user.
	SetKey Command[Key, string] = "set-key"
	// BeginSignIn starts a sign-in to a provider through the browser, and ends any earlier one.
	// AwaitSignIn and CancelSignIn take its id. AwaitSignIn returns what to tell the user, once
	// the credential is stored as by SetKey. PasteSignIn is for a browser that cannot reach the host.
	BeginSignIn  Command[string, SignIn] = "begin-sign-in"
	PasteSignIn  Command[Words, None]    = "paste-sign-in"
	AwaitSignIn  Command[string, string] = "await-sign-in"
	CancelSignIn Command[string, None]   = "cancel-sign-in"
	// Dispose closes the project, and interrupts its work.
	Dispose Command[None, None] = "dispose"

	// Agents lists all agents, the default first.
	Agents Command[None, []Agent] = "agents"
	// FindAgent takes a name, or "" for the default.
	FindAgent   Command[string, Agent]       = "find-agent"
	Commands    Command[None, []CommandInfo] = "commands"
	FindCommand Command[string, CommandInfo] = "find-command"
	Skills      Command[None, []SkillInfo]   = "skills"

	// Resolve says which agent and model a prompt would get.
	Resolve Command[Choice, Resolved] = "resolve"
	// Providers lists those that need nothing but a key or a sign-in, best default first.
	Providers Command[None, []Provider] = "providers"
	// Models lists the models of the connected providers.
	Models Command[None, Catalog] = "models"
	// KnownModels lists those that the catalogue has for a provider, connected or not.
	KnownModels Command[string, []Model] = "known-models"
	// FindModel takes the zero value for the default.
	FindModel Command[chat.ModelRef, Model] = "find-model"
	// RecentModels lists those that Remember was given and that can still be used, the latest first.
	RecentModels Command[None, []Model]       = "recent-models"
	Remember     Command[chat.ModelRef, None] = "remember"
	// LocalModels looks for model servers on the host's machine.
	LocalModels Command[None, []Model] = "local-models"

	Audit     Command[None, []AuditEntry] = "audit"
	Approvals Command[None, []Approval]   = "approvals"
	Revoke    Command[Approval, None]     = "revoke"

	// MCP and MCPPrompts first connect to the servers. Reconnect takes a server's name.
	MCP        Command[None, []MCPStatus]   = "mcp"
	MCPPrompts Command[None, []CommandInfo] = "mcp-prompts"
	Reconnect  Command[string, None]        = "reconnect"

	// Log writes to reeve's log.
	Log Command[LogEntry, None] = "log"
	// Announce adds a frame of OpenCode's to the feed, in order with its session's events.
	Announce Command[Announcement, None] = "announce"
)
