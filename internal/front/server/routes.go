package server

import (
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
)

// routes is the one table from which both the handler and the OpenAPI document are made.
func routes() []route { return slices.Concat(sessionRoutes(), projectRoutes(), ownRoutes()) }

func sessionRoutes() []route {
	return []route{
		plain("GET /session", "session.list", "List sessions, last updated first", (*call).listSessions, "roots", "start", "search", "limit", "path"),
		taking("POST /session", "session.create", "Start a session", (*call).createSession),
		plain("GET /session/status", "session.status", "List the sessions that are at work", (*call).statuses),
		plain("GET /session/{id}", "session.get", "Get a session", (*call).getSession),
		taking("PATCH /session/{id}", "session.update", "Rename, archive or add rules to a session", (*call).updateSession),
		plain("DELETE /session/{id}", "session.delete", "Delete a session and its children", (*call).deleteSession),
		plain("GET /session/{id}/children", "session.children", "List the sessions that it started", (*call).children),
		plain("GET /session/{id}/todo", "session.todo", "Get its todo list", (*call).todos),
		plain("GET /session/{id}/diff", "session.diff", "Get what its prompts did to files", (*call).diff, "messageID"),
		plain("GET /session/{id}/message", "session.messages", "List its messages, oldest first", (*call).messages, "limit", "before"),
		plain("GET /session/{id}/message/{messageID}", "session.message", "Get one message", (*call).message),
		taking("POST /session/{id}/message", "session.prompt", "Send a prompt and wait for the last reply", (*call).sendPrompt),
		taking("POST /session/{id}/prompt_async", "session.prompt_async", "Send a prompt and return at once", (*call).sendPromptAsync),
		plain("POST /session/{id}/abort", "session.abort", "Interrupt its prompt, and drop those that wait", (*call).abort),
		taking("POST /session/{id}/command", "session.command", "Run a slash command", (*call).runCommand),
		taking("POST /session/{id}/shell", "session.shell", "Run the user's own shell command, in the sandbox", (*call).runShell),
		taking("POST /session/{id}/fork", "session.fork", "Copy it, up to a message", (*call).fork),
		taking("POST /session/{id}/revert", "session.revert", "Undo a message's prompt, or from one of its parts, and all that follows", (*call).revert),
		plain("POST /session/{id}/unrevert", "session.unrevert", "Redo all that was reverted", (*call).unrevert),
		taking("POST /session/{id}/summarize", "session.summarize", "Compact its history", (*call).summarize),
		taking("POST /session/{id}/init", "session.init", "Run /init", (*call).initProject),
		taking("POST /session/{id}/permissions/{requestID}", "permission.respond", "Answer an approval (older form)", (*call).respondPermission),
	}
}

func projectRoutes() []route {
	return []route{
		plain("GET /doc", "doc", "Get this document", (*call).document),
		plain("GET /global/health", "global.health", "Check the server", (*call).health),
		streaming("GET /event", "event.subscribe", "Follow the project's events", opencode.Event{}, (*call).projectEvents),
		streaming("GET /global/event", "global.event", "Follow every project's events", globalEvent{}, (*call).globalEvents),
		plain("GET /permission", "permission.list", "List the approvals that wait", (*call).permissions),
		taking("POST /permission/{requestID}/reply", "permission.reply", "Answer an approval", (*call).replyPermission),
		plain("GET /question", "question.list", "List the questions that wait", (*call).questions),
		taking("POST /question/{requestID}/reply", "question.reply", "Answer questions", (*call).replyQuestion),
		plain("POST /question/{requestID}/reject", "question.reject", "Decline to answer questions", (*call).rejectQuestion),
		plain("GET /config", "config.get", "Get the resolved settings, secrets masked", (*call).getConfig),
		taking("PATCH /config", "config.update", "Change the project's settings until the server ends", (*call).patchConfig),
		plain("GET /global/config", "global.config.get", "Get the resolved settings, secrets masked", (*call).getConfig),
		taking("PATCH /global/config", "global.config.update", "Change every project's settings until the server ends", (*call).patchGlobalConfig),
		plain("GET /config/providers", "config.providers", "List the connected providers and their models", (*call).connectedProviders),
		plain("GET /provider", "provider.list", "List every known provider", (*call).allProviders),
		plain("GET /agent", "app.agents", "List agents, the default first", (*call).agents),
		plain("GET /command", "command.list", "List slash commands", (*call).commands),
		plain("GET /skill", "app.skills", "List skills", (*call).skills),
		plain("GET /mcp", "mcp.status", "Connect the MCP servers and say how they are", (*call).mcp),
		plain("GET /path", "path.get", "Get the project's folders", (*call).paths),
		plain("GET /project", "project.list", "List the open projects", (*call).listProjects),
		plain("GET /project/current", "project.current", "Get the project", (*call).currentProject),
		taking("PUT /auth/{providerID}", "auth.set", "Store a provider's key", (*call).setAuth),
		plain("DELETE /auth/{providerID}", "auth.remove", "Remove a provider's key", (*call).removeAuth),
		taking("POST /log", "app.log", "Write to reeve's log", (*call).log),
		plain("POST /instance/dispose", "instance.dispose", "Close the project, interrupting its prompts", (*call).disposeProject),
		plain("POST /global/dispose", "global.dispose", "Close every project", (*call).disposeAll),
	}
}

func ownRoutes() []route {
	return []route{
		direct(streaming("GET /reeve/event", "reeve.event", "Follow reeve's own events", chat.Event{}, (*call).nativeEvents, "after", "session", "skip", "recap", "everywhere")),
		direct(taking("POST /reeve/"+api.Version+"/{command}", "reeve.command", "Carry out a command of reeve's own protocol", (*call).command)),
		plain("GET /reeve/warnings", "reeve.warnings", "List what is wrong with the project's set-up", (*call).warnings),
		taking("POST /reeve/markdown", "reeve.markdown", "Parse texts as Markdown, into a tree for each", (*call).parseMarkdown),
		plain("GET /reeve/audit", "reeve.audit", "Get the audit log, oldest first", (*call).audit, "limit"),
		plain("GET /reeve/patch", "reeve.patches", "List the attempts that were kept as patches", (*call).keptPatches),
		plain("GET /reeve/diff", "reeve.diff", "Compare two trees, of an attempt or a patch", (*call).treeDiff, "base", "tree"),
		plain("GET /reeve/ask", "reeve.asks", "List the approvals and questions that wait", (*call).asks),
		taking("POST /reeve/ask/{requestID}", "reeve.answer", "Answer one", (*call).answerAsk),
		plain("GET /reeve/session", "reeve.sessions", "List top-level sessions, newest first", (*call).nativeSessions, "limit", "archived"),
		plain("GET /reeve/session/{id}", "reeve.session", "Get a session", (*call).nativeSession),
		plain("GET /reeve/session/{id}/description", "reeve.describe", "Get what `reeve session show` prints", (*call).describe),
		plain("GET /reeve/session/{id}/family", "reeve.family", "List it and its descendants", (*call).family),
		plain("GET /reeve/session/{id}/log", "reeve.log", "Get its events, from its start to its leaf", (*call).sessionLog, "after"),
		plain("GET /reeve/session/{id}/timeline", "reeve.timeline", "Get each of its agents' requests and calls, with tokens and cost", (*call).timeline),
		plain("GET /reeve/session/{id}/criteria", "reeve.criteria", "Get its criteria and their evidence", (*call).criteria),
		plain("GET /reeve/session/{id}/receipt", "reeve.receipts", "List its receipts, oldest first", (*call).receipts),
		plain("GET /reeve/session/{id}/plan", "reeve.plans", "List its plans, with each step's status and attempts", (*call).plans),
		taking("POST /reeve/session/{id}/run", "reeve.run", "Run a prompt or a plan, with checks and limits", (*call).runJob),
		plain("POST /reeve/session/{id}/run/{jobID}/cancel", "reeve.cancel_run", "Interrupt or drop one run, and no other", (*call).cancelJob),
		taking("POST /reeve/session/{id}/steer", "reeve.steer", "Give it words for its next step", (*call).steer),
		plain("POST /reeve/session/{id}/background", "reeve.background", "Send what it waits for to the background", (*call).background),
		taking("POST /reeve/session/{id}/undo", "reeve.undo", "Take back files, the conversation or both", (*call).undo),
		plain("POST /reeve/session/{id}/redo", "reeve.redo", "Reverse the latest undo", (*call).redo),
		plain("GET /reeve/session/{id}/task", "reeve.tasks", "List its child agents and shell jobs", (*call).tasks),
		plain("POST /reeve/task/{taskID}/cancel", "reeve.cancel", "Cancel a task and those under it", (*call).cancelTask),
	}
}
