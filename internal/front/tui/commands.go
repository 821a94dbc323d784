package tui

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/front/tui/editor"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/sys/text"
)

// command is a slash command of the interface's own.
type command struct {
	name, aliases string
	takes         string // what follows the name, in brackets if it may be left out
	help          string
	action        string // under which a key can be bound to it
	needs         need
	run           func(a *app, arguments string)
}

// need is what must hold before a command can run.
type need int

const (
	rest  need = 1 << iota // the session is not at work
	begun                  // something has happened in it
)

func builtins() []*command {
	return []*command{
		{name: "help", help: "list the keys and commands", run: (*app).showHelp},
		{name: "new", aliases: "clear", help: "start a new session", action: "session_new", run: (*app).newSession},
		{name: "sessions", aliases: "resume continue", takes: "[WORDS]", help: "continue another session, or search them all", action: "session_list", run: (*app).pickSession},
		{name: "board", aliases: "ps", help: "see every session, those that need you first", action: "session_board", run: (*app).showBoard},
		{name: "worktree", takes: "[NAME]", help: "start a session in a git worktree of its own", run: (*app).pickWorktree},
		{name: "finish", help: "merge, keep or discard this worktree", needs: rest, run: (*app).finishWorktree},
		{name: "mode", takes: "[plan|ask|free]", help: "plan, ask before edits, or work freely", action: "mode_list", run: (*app).pickMode},
		{name: "status", help: "show the folder, branch, agent, mode, model and sandbox", action: "status_view", run: (*app).showStatus},
		{name: "check", takes: "COMMAND|off", help: "work is done only when this command passes", run: (*app).addCheck},
		{name: "verify", help: "run the checks now", run: (*app).verify},
		{name: "receipt", takes: "[FILE]", help: "show what was proven, or save it as .md or .json", needs: begun, run: (*app).showReceipt},
		{name: "diff", takes: "[session|tree|branch|REF]", help: "read the changes of the session, the working tree or the branch", action: "diff_open", run: (*app).showDiff},
		{name: "undo", takes: "[files|conversation|both]", help: "take back the last prompt", action: "messages_undo", needs: rest | begun, run: (*app).undo},
		{name: "redo", help: "reverse the last undo", action: "messages_redo", needs: rest | begun, run: (*app).redo},
		{name: "rewind", help: "take back all since an earlier prompt", needs: rest | begun, run: (*app).rewind},
		{name: "drop", help: "forget the jobs that were cut off when their host ended", needs: begun, run: (*app).drop},
		{name: "fork", help: "go on in a copy of the session", needs: rest | begun, run: (*app).fork},
		{name: "model", aliases: "models", takes: "[NAME]", help: "choose the model", action: "model_list", run: (*app).pickModel},
		{name: "agent", aliases: "agents", takes: "[NAME]", help: "choose the agent", action: "agent_list", run: (*app).pickAgent},
		{name: "tasks", help: "open, steer or cancel an agent or a job", action: "task_list", needs: begun, run: (*app).pickTask},
		{name: "context", help: "show what fills the context window", needs: begun, run: (*app).showContext},
		{name: "compact", aliases: "summarize", help: "summarise the conversation to free the window", action: "session_compact", needs: begun, run: (*app).compact},
		{name: "cost", help: "show tokens and cost by agent", needs: begun, run: (*app).showCost},
		{name: "transcript", aliases: "details thinking", help: "read it all, with reasoning and whole outputs", action: details, needs: begun, run: (*app).showTranscript},
		{name: "copy", help: "copy the last reply", action: "messages_copy", needs: begun, run: (*app).copyReply},
		{name: "export", takes: "[FILE]", help: "save the session as Markdown, or as .json", action: "session_export", needs: begun, run: (*app).export},
		{name: "rename", takes: "TITLE", help: "name the session", needs: begun, run: (*app).rename},
		{name: "editor", help: "write the prompt in $EDITOR", action: openEditor, run: (*app).openEditor},
		{name: "permissions", help: "list and revoke your answers of always", run: (*app).pickApproval},
		{name: "mcp", aliases: "mcps", help: "show the MCP servers, or reconnect one", run: (*app).pickServer},
		{name: "connect", help: "sign in, add a key, or find a local model", needs: rest, run: (*app).connect},
		{name: "theme", aliases: "themes", takes: "[NAME]", help: "choose the colours", action: "theme_list", run: (*app).pickTheme},
		{name: "exit", aliases: "quit q", help: "leave", action: exit, run: (*app).exit},
	}
}

func (c *command) answersTo(name string) bool {
	return c.name == name || text.Among(name, c.aliases)
}

func findBuiltin(name string) *command {
	for _, c := range builtins() {
		if c.answersTo(name) {
			return c
		}
	}
	return nil
}

// offers reports whether the project has a command of this name.
func (a *app) offers(name string) bool {
	return slices.ContainsFunc(a.project.Commands, func(c api.SlashCommand) bool { return c.Name == name })
}

// run runs a command, or says why it cannot be run now.
func (a *app) run(c *command, arguments string) bool {
	switch {
	case c.needs&rest != 0 && a.busy():
		a.flash = style.Dotted("/"+c.name+" must wait until the work is done", a.keys.hint(interrupt, "interrupts"))
	case c.needs&begun != 0 && !a.view.stored:
		a.flash = "nothing has happened in this session yet"
		return true
	case c.insists() && arguments == "":
		a.flash = "/" + c.name + " " + c.takes + ": " + c.help
	case c.takes == "" && arguments != "":
		a.flash = "/" + c.name + " takes nothing after its name"
	default:
		c.run(a, arguments)
		return true
	}
	return false
}

func (c *command) insists() bool { return c.takes != "" && c.takes[0] != '[' }

// commandItems lists the commands, for the palette or for the menu under a name
// that is being typed. The project's own win over the interface's, as in OpenCode.
func (a *app) commandItems(typed bool) (items []pane.Item) {
	choose := func(name string, wait bool) func() {
		return func() {
			switch {
			case typed && wait:
				a.editor.Complete("/" + name + " ")
			case typed:
				a.editor.Complete("/" + name)
				a.submit(false)
			case wait:
				a.editor.Set(editor.NewDraft("/" + name + " " + a.editor.Draft().Text()))
			default:
				a.run(findBuiltin(name), "")
			}
		}
	}
	word, _ := a.editor.Word()
	for _, c := range builtins() {
		name := c.name
		if typed && c.answersTo(word[1:]) {
			name = word[1:] // an alias, typed in full
		}
		if !a.offers(name) {
			items = append(items, pane.Item{Label: "/" + name, Detail: c.help, Note: a.keys.key(c.action), Pick: choose(name, c.insists())})
		}
	}
	for _, c := range a.project.Commands {
		wait := !typed || c.Hint != "" && word != "/"+c.Name
		items = append(items, pane.Item{Label: "/" + c.Name, Detail: c.Description, Note: c.Hint, Pick: choose(c.Name, wait)})
	}
	return items
}

// pickOrTake opens a picker, unless name is given: then it takes the item with that label.
func (a *app) pickOrTake(title string, items []pane.Item, name string) {
	if name == "" {
		a.show(pane.NewPicker(title, items))
		return
	}
	var labels []string
	for _, item := range items {
		if strings.EqualFold(item.Label, name) {
			item.Pick()
			return
		}
		labels = append(labels, item.Label)
	}
	a.view.transcript.Fail("\"" + name + "\" is not one of: " + strings.Join(labels, ", "))
}

// current marks the item that is in use.
func current(is bool) style.Line {
	if is {
		return style.Good.Text("● ")
	}
	return style.Plain.Text("  ")
}

// leaderMenu lists the commands that the key after the leader can run.
func (a *app) leaderMenu() (rows []style.Line) {
	const column = 15
	var row style.Line
	for _, c := range builtins() {
		if key := a.keys.afterLeader(c.action); key != "" {
			if row.Width()+column > a.width()-2 && row != nil {
				rows, row = append(rows, row), nil
			}
			row = style.Join(row, style.Accent.Text(key).Add(style.Muted, " "+c.name+" ").Pad(column))
		}
	}
	return append(rows, row)
}

func (a *app) showHelp(string) {
	t := a.view.transcript
	var rows []style.Line
	add := func(what, help string) {
		rows = append(rows, style.Hang(style.Accent.Text(what+" ").Pad(min(16, t.Inner()/2)), style.Plain.Text(help), t.Inner())...)
	}
	for _, b := range a.keys.bindings {
		if key := a.keys.key(b.action); key != "" && b.help != "" {
			add(key, b.help)
		}
	}
	add("↑ ↓", "earlier prompts, or what is queued")
	add("@name", "attach a file or an image, or name a subagent")
	add("!command", "run a command, and show the model its output")
	rows = append(rows, nil)
	for _, c := range builtins() {
		add("/"+c.name, style.Dotted(c.help, strings.Trim(c.takes, "[]"), a.keys.key(c.action)))
	}
	t.Note(append(append(rows, nil), style.Muted.Block("Type / for the project's own commands and skills as well.", t.Inner())...)...)
}
