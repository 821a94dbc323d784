package config

import "github.com/reeve/reeve/api"

// Settings holds every key of the settings files, merged, with defaults
// applied. The tags are the single source of both the loader and the JSON
// Schema; package bind describes them.
type Settings struct {
	Schema   string `json:"$schema" desc:"Schema for editors."`
	Username string `json:"username" desc:"Accepted for OpenCode; no effect."`
	Shell    string `json:"shell" desc:"Shell that runs commands."`
	LogLevel string `json:"logLevel" enum:"DEBUG,INFO,WARN,ERROR" desc:"How much to log."`

	Model             ModelName           `json:"model" desc:"Default model, as provider/model."`
	SmallModel        ModelName           `json:"small_model" desc:"Model that writes titles."`
	FallbackModels    Fallbacks           `json:"fallback_models" desc:"Tried in order when a model is out of quota or stays down."`
	Provider          map[string]Provider `json:"provider" desc:"Providers by id, laid over the catalogue."`
	EnabledProviders  []string            `json:"enabled_providers" desc:"Use only these providers."`
	DisabledProviders []string            `json:"disabled_providers" merge:"unite" desc:"Never use these providers."`

	DefaultAgent     string              `json:"default_agent" desc:"Agent that a session starts with."`
	Agent            map[string]Agent    `json:"agent" desc:"Agents by name, and overrides of built-in ones."`
	Categories       map[string]Category `json:"categories" desc:"Kinds of delegated work, each routed to a model."`
	Command          map[string]Command  `json:"command" desc:"Slash commands by name."`
	Instructions     []string            `json:"instructions" merge:"unite" desc:"Files, globs or URLs added to the system prompt."`
	Skills           Skills              `json:"skills" desc:"More places to find skills."`
	Delegation       Delegation          `json:"delegation" desc:"Limits on the tree of agents."`
	BackgroundTask   BackgroundTask      `json:"background_task" desc:"Limits on background agents."`
	DisabledAgents   []string            `json:"disabled_agents" merge:"unite" desc:"Agents to remove."`
	DisabledSkills   []string            `json:"disabled_skills" merge:"unite" desc:"Skills to remove."`
	DisabledCommands []string            `json:"disabled_commands" merge:"unite" desc:"Slash commands to remove."`

	// Permission has Tools and DisabledTools folded in.
	Permission    Rules                `json:"permission" desc:"Rules by tool and pattern. The last match decides."`
	Tools         ToolRules            `json:"tools" desc:"Older form of permission: true allows, false denies."`
	DisabledTools []string             `json:"disabled_tools" merge:"unite" desc:"Tools to deny."`
	Sandbox       Sandbox              `json:"sandbox" desc:"How commands are confined."`
	Security      Security             `json:"security" desc:"The security file."`
	References    map[string]Reference `json:"references" desc:"Named folders outside the project that agents may use."`

	// MCP includes Claude Code's servers, and has DisabledMCPs folded in.
	MCP           map[string]api.MCPServer `json:"mcp" desc:"MCP servers by name."`
	DisabledMCPs  []string                 `json:"disabled_mcps" merge:"unite" desc:"MCP servers to switch off."`
	LSP           LSPs                     `json:"lsp" desc:"Language servers by id, or false for none."`
	Formatter     Formatters               `json:"formatter" desc:"Formatters by id, or true for the built-in ones."`
	Plugin        Plugins                  `json:"plugin" desc:"JavaScript plugins."`
	Hooks         map[string]Hook          `json:"hooks" desc:"Switches and options of built-in hooks, by name."`
	DisabledHooks []string                 `json:"disabled_hooks" merge:"unite" desc:"Hooks to switch off."`
	ClaudeCode    ClaudeCode               `json:"claude_code" desc:"Which of Claude Code's files are read."`
	Codex         bool                     `json:"codex" desc:"Read Codex's files. Only your own settings can switch this off."`
	WebSearch     WebSearch                `json:"websearch" desc:"Back end of the websearch tool."`

	Compaction Compaction `json:"compaction" desc:"How a long history is shortened."`
	ToolOutput ToolOutput `json:"tool_output" desc:"How much of a tool's result the model sees."`
	Attachment Attachment `json:"attachment" desc:"Limits on attached images."`
	Snapshot   bool       `json:"snapshot" desc:"Record what shell commands change, for undo."`
	Pressure   Pressure   `json:"pressure" desc:"Context pressure."`
	Retention  Retention  `json:"retention" desc:"How long sessions are kept."`
	User       User       `json:"user" desc:"Who reeve works for."`
	Features   Features   `json:"features" desc:"One switch per capability."`
	Algorithm  Algorithm  `json:"algorithm" desc:"How work is proven."`
	Worktree   Worktree   `json:"worktree" desc:"How an agent's own copy of the project is prepared."`

	Server       Server       `json:"server" desc:"Defaults of reeve serve."`
	Experimental Experimental `json:"experimental" desc:"OpenCode's experimental settings."`

	Share      string         `json:"share" enum:"manual,auto,disabled" desc:"Accepted for OpenCode; no effect."`
	Autoshare  bool           `json:"autoshare" desc:"Accepted for OpenCode; no effect."`
	Autoupdate any            `json:"autoupdate" desc:"Accepted for OpenCode; no effect."`
	Watcher    map[string]any `json:"watcher" desc:"Accepted for OpenCode; no effect."`
	Enterprise map[string]any `json:"enterprise" desc:"Accepted for OpenCode; no effect."`
	Layout     string         `json:"layout" desc:"Accepted for OpenCode; no effect."`
}

// Defaults returns the settings that hold when no file says otherwise.
func Defaults() Settings {
	var attachment Attachment
	attachment.Image.AutoResize = true
	return Settings{
		Attachment:     attachment,
		Delegation:     Delegation{MaxDepth: 3, MaxAgents: 200},
		BackgroundTask: BackgroundTask{DefaultConcurrency: 3, StaleTimeoutMs: 180_000},
		Sandbox:        Sandbox{Mode: "auto"},
		Security:       Security{Enabled: true},
		LSP:            LSPs{Enabled: true},
		ClaudeCode:     ClaudeCode{MCP: true, Commands: true, Skills: true, Agents: true, Hooks: true, Prompt: true, Permissions: true, Plugins: true},
		Codex:          true,
		Compaction:     Compaction{Auto: true, Prune: true, TailTurns: 2},
		ToolOutput:     ToolOutput{MaxLines: 2000, MaxBytes: 51200},
		Snapshot:       true,
		Pressure:       Pressure{Mode: "log", Decay: 0.1},
		Retention:      Retention{ArchiveAfterDays: 7, Halts: 5},
		User:           User{Experience: "pro"},
		Features: Features{
			GarbageCollection: true, StrictPermissions: true, SessionStateTracking: true,
			MessageInterception: true, SchemaValidation: true, WorkflowManager: true,
		},
		Algorithm: Algorithm{Mode: "auto", Retries: 3},
		Server:    Server{Hostname: "127.0.0.1"},
	}
}

// Skills names more places to find skills.
type Skills struct {
	Paths []string `json:"paths" desc:"Folders searched for SKILL.md."`
	URLs  []string `json:"urls" desc:"Addresses of skill indexes."`
}

// Delegation limits the tree of agents.
type Delegation struct {
	MaxDepth  int `json:"max_depth" min:"0" desc:"Delegations below the top session."`
	MaxAgents int `json:"max_agents" min:"0" desc:"Agents started for one prompt."`
}

// BackgroundTask limits background agents. A limit of 0 is no limit.
type BackgroundTask struct {
	DefaultConcurrency  int            `json:"defaultConcurrency" min:"0" desc:"Agents at once; 0 is no limit."`
	ProviderConcurrency map[string]int `json:"providerConcurrency" min:"0" desc:"Agents at once, by provider."`
	ModelConcurrency    map[string]int `json:"modelConcurrency" min:"0" desc:"Agents at once, by provider/model."`
	StaleTimeoutMs      int            `json:"staleTimeoutMs" min:"0" desc:"Fail a task that shows no progress for this long."`
	PersistOnExit       bool           `json:"persist_on_exit" desc:"Leave the terminal interface without being asked whether to stop its work, which goes on."`
}

// Sandbox says how commands are confined. Its paths are absolute once loaded.
type Sandbox struct {
	Mode     string   `json:"mode" enum:"auto,required,off" desc:"auto takes the strongest available; required refuses to run without all of it."`
	Network  *bool    `json:"network,omitempty" desc:"true opens every host to commands, and false leaves them only a private loopback. Unset, a new host is an ask."`
	Hosts    []string `json:"hosts" desc:"Hosts that commands and webfetch may reach unasked; * matches any text."`
	Writable []string `json:"writable" desc:"More folders that commands may write to."`
	Expose   []string `json:"expose" desc:"Hidden paths that commands may read."`
	Env      []string `json:"env" desc:"Removed variables that commands may see."`
}

// Security switches the security file.
type Security struct {
	Enabled bool `json:"enabled" desc:"Apply .opencode-security.json."`
}

// Reference is a named folder outside the project. Path is absolute once loaded.
type Reference struct {
	Path        string `json:"path" short:"true" desc:"A local folder."`
	Repository  string `json:"repository" desc:"A git repository; reeve does not clone it."`
	Branch      string `json:"branch" desc:"The repository's branch."`
	Description string `json:"description" desc:"What it is for."`
	Hidden      bool   `json:"hidden" desc:"Leave it out of pickers."`
}

// ClaudeCode says which of Claude Code's files are read.
// The OPENCODE_DISABLE_CLAUDE_CODE variables are folded in.
type ClaudeCode struct {
	MCP      bool `json:"mcp" desc:"Servers in .mcp.json."`
	Commands bool `json:"commands" desc:".claude/commands."`
	Skills   bool `json:"skills" desc:".claude/skills."`
	Agents   bool `json:"agents" desc:".claude/agents."`
	Hooks    bool `json:"hooks" desc:"Command hooks in .claude/settings.json."`
	Prompt   bool `json:"prompt" desc:"CLAUDE.md, and the project's memory."`
	// A project's false has no effect on these two.
	Permissions bool `json:"permissions" desc:"Its rules, modes and sandbox settings. Only your own settings can switch this off, and never an administrator's rules."`
	Plugins     bool `json:"plugins" desc:"Its installed plugins. Only your own settings can switch this off."`
}

// WebSearch is the back end of the websearch tool.
type WebSearch struct {
	Provider string `json:"provider" desc:"brave, exa, parallel, searxng or tavily."`
	URL      string `json:"url" desc:"Its address, if not the usual one."`
	APIKey   string `json:"apiKey" desc:"Its key."`
}

// Compaction says how a long history is shortened.
type Compaction struct {
	Auto                 bool `json:"auto" desc:"Compact when the window is nearly full."`
	Prune                bool `json:"prune" desc:"Replace old tool output with stubs before summarising."`
	TailTurns            int  `json:"tail_turns" min:"0" desc:"Recent turns that stay whole."`
	PreserveRecentTokens int  `json:"preserve_recent_tokens" min:"0" desc:"Most tokens of recent turns to keep; 0 derives it from the window."`
	Reserved             int  `json:"reserved" min:"0" desc:"Compact early enough to keep this many tokens free; ignored if over half the window."`
}

// ToolOutput limits what the model sees of a tool's result.
type ToolOutput struct {
	MaxLines int `json:"max_lines" min:"1" desc:"Lines."`
	MaxBytes int `json:"max_bytes" min:"1" desc:"Bytes."`
}

// Attachment limits attached files.
type Attachment struct {
	Image struct {
		AutoResize     bool `json:"auto_resize" desc:"Shrink larger images."`
		MaxWidth       int  `json:"max_width" min:"0" desc:"Pixels."`
		MaxHeight      int  `json:"max_height" min:"0" desc:"Pixels."`
		MaxBase64Bytes int  `json:"max_base64_bytes" min:"0" desc:"Encoded size."`
	} `json:"image" desc:"Limits on images."`
}

// Pressure configures the context-pressure score. Mode is "off" when
// REEVE_DISABLE_INTERCEPTION or features.messageInterception says so.
type Pressure struct {
	Mode  string  `json:"mode" enum:"off,log,on" desc:"log only records the score; on acts on it."`
	Decay float64 `json:"decay" min:"0" max:"1" desc:"Share of the score lost in an hour."`
}

// Retention says how long sessions are kept.
type Retention struct {
	ArchiveAfterDays int  `json:"archive_after_days" min:"0" desc:"Archive sessions idle for this long; 0 is at once."`
	DeleteAfterDays  *int `json:"delete_after_days" min:"0" desc:"Delete sessions idle for this long; never if unset."`
	Halts            int  `json:"halts" min:"0" desc:"Halt checkpoints to keep."`
}

// User describes who reeve works for.
type User struct {
	Name       string   `json:"name" desc:"Your name."`
	Experience string   `json:"experience" enum:"pro,guided,strict" desc:"guided shows criteria for approval; strict also makes algorithm.mode strict."`
	Language   Language `json:"language" desc:"Languages to write in."`
}

// Language names the languages that agents write in.
type Language struct {
	Communication string `json:"communication" short:"true" desc:"Language of replies."`
	Documents     string `json:"documents" desc:"Language of documents."`
}

// Features has one switch per capability. None turns off the gate.
type Features struct {
	GarbageCollection    bool `json:"garbageCollection" desc:"Collect old sessions in the background."`
	StrictPermissions    bool `json:"strictPermissions" desc:"Close agents' allow-lists."`
	SessionStateTracking bool `json:"sessionStateTracking" desc:"Record sessions' states."`
	MessageInterception  bool `json:"messageInterception" desc:"Score messages for context pressure."`
	SchemaValidation     bool `json:"schemaValidation" desc:"Validate imported data against its schema."`
	WorkflowManager      bool `json:"workflowManager" desc:"Give agents the delegation workflow and report form."`
}

// Algorithm says how work is proven.
type Algorithm struct {
	Mode           string   `json:"mode" enum:"off,auto,strict" desc:"When criteria are required."`
	Checks         []Raw    `json:"checks" desc:"Checks that run when a prompt changed files: commands, or check objects."`
	Protect        []string `json:"protect" merge:"unite" desc:"Globs of files that agents may not change."`
	Tests          []string `json:"tests" merge:"unite" desc:"More globs of files that count as tests."`
	MayChangeTests []string `json:"may_change_tests" merge:"unite" desc:"Globs of tests that work may weaken or remove. Such a pass is self-checked."`
	Retries        int      `json:"retries" min:"0" desc:"Attempts after the first."`
	Voice          string   `json:"voice" desc:"Command that speaks the closing summary."`
}

// Worktree says how an agent's own copy of the project is prepared.
type Worktree struct {
	Setup string   `json:"setup" desc:"Command run in each new worktree."`
	Link  []string `json:"link" desc:"Paths that a worktree borrows from the project, beside the ignored ones."`
}

// Server holds the defaults of reeve serve.
type Server struct {
	Port       int      `json:"port" min:"0" max:"65535" desc:"0 picks a free one."`
	Hostname   string   `json:"hostname" desc:"Address to listen on."`
	CORS       []string `json:"cors" desc:"More origins that may call the server."`
	MDNS       bool     `json:"mdns" desc:"Accepted for OpenCode; no effect."`
	MDNSDomain string   `json:"mdnsDomain" desc:"Accepted for OpenCode; no effect."`
}

// Experimental holds OpenCode's experimental settings.
type Experimental struct {
	PrimaryTools        []string `json:"primary_tools" merge:"unite" desc:"Tools denied to subagents."`
	MCPTimeout          int      `json:"mcp_timeout" min:"0" desc:"Milliseconds that an MCP call may take."`
	OpenTelemetry       bool     `json:"openTelemetry" desc:"Accepted for OpenCode; the OTEL_ variables switch tracing on."`
	DisablePasteSummary bool     `json:"disable_paste_summary" desc:"Accepted for OpenCode; no effect."`
	Policies            []Policy `json:"policies" desc:"Rules on which providers may be used."`
	ContinueLoopOnDeny  bool     `json:"continue_loop_on_deny" desc:"Accepted for OpenCode; no effect."`
	BatchTool           bool     `json:"batch_tool" desc:"Accepted for OpenCode; no effect."`
}

// Policy allows or denies the providers whose id matches Resource.
type Policy struct {
	Action   string `json:"action" enum:"provider.use" desc:"What is governed."`
	Effect   string `json:"effect" enum:"allow,deny" desc:"The verdict."`
	Resource string `json:"resource" desc:"Provider id, with wildcards."`
}
