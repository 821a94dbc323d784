// Package codex reads a Codex set-up: its settings at every level, with their MCP
// servers, providers and restrictions, its command rules, its hooks and its
// stored sessions.
//
// It never opens auth.json, where Codex keeps its tokens, and writes nothing.
package codex

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// Program is the name that notes give to Codex.
const Program = "Codex"

// file is a settings file, with its chosen profile laid over it.
type file struct {
	root    *syntax.Node
	project bool
	dir     string // the folder that holds it
}

// reader holds the state of one [Read].
type reader struct {
	setup.Reader
	at    setup.Place
	files []file       // weakest first
	all   *syntax.Node // the files merged

	required *syntax.Node // an administrator's requirements
}

// Home returns Codex's own folder.
func Home(at setup.Place) string { return at.Folder("CODEX_HOME", ".codex") }

// SystemFolder returns where an administrator keeps Codex's settings.
func SystemFolder(at setup.Place) string { return filepath.Join(at.System, "etc/codex") }

// Read translates the set-up. With managedOnly it reads just what an
// administrator requires. The error is a [*syntax.Error].
func Read(at setup.Place, managedOnly bool) (*setup.Setup, error) {
	r := &reader{Reader: setup.Reader{Setup: &setup.Setup{Program: Program, Home: Home(at)}}, at: at}
	system := SystemFolder(at)
	administered := filesys.IsDir(system)
	var folders []file
	if administered && !managedOnly {
		folders = append(folders, file{dir: system})
	}
	for i, dir := range append([]string{r.Home}, at.Chain...) {
		if i > 0 {
			dir = filepath.Join(dir, ".codex")
		}
		if !managedOnly && (i == 0 || dir != r.Home) && filesys.IsDir(dir) {
			folders = append(folders, file{dir: dir, project: i > 0})
		}
	}
	for _, folder := range folders {
		r.addSettings(folder, "config.toml")
	}
	if administered {
		r.addSettings(file{dir: system}, "managed_config.toml")
		r.required = r.parse(filepath.Join(system, "requirements.toml"), syntax.ParseTOML)
	}
	r.chooseProfiles()
	for _, f := range r.files {
		r.translate(f)
	}
	for _, folder := range folders {
		r.readRules(folder)
		r.readHooks(folder)
	}
	if r.required != nil {
		r.requirements()
	}
	return r.Setup, r.Err
}

// parse returns nil for a file that is missing. Any of these files may restrict,
// so one that is broken stops the run, as it stops Codex.
func (r *reader) parse(path string, parser func(file, text string) (*syntax.Node, error)) (root *syntax.Node) {
	text, err := r.at.Read(path, setup.MaxFile)
	if err == nil {
		root, err = parser(path, text)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		r.Check(err)
	}
	if root != nil && len(root.Items) == 0 {
		r.Ignore(syntax.Pos{File: path}, "", "it is empty")
	}
	return root
}

func (r *reader) addSettings(f file, name string) {
	if f.root = r.parse(filepath.Join(f.dir, name), syntax.ParseTOML); f.root != nil {
		r.files = append(r.files, f)
	}
}

// chooseProfiles lays the profile that a file chooses over it. A project cannot
// choose among the user's profiles, some of which may be laxer.
func (r *reader) chooseProfiles() {
	for i, f := range r.files {
		name, profiles := f.root.Take("profile"), f.root.Take("profiles")
		for _, profile := range profiles.Members() {
			if profile.Key == name.Str() {
				r.Use(profile.Pos, "profiles."+profile.Key, "it is the chosen profile")
				r.files[i].root = syntax.Merge(f.root, profile)
			} else {
				r.Ignore(profile.Pos, "profiles."+profile.Key, "this file's `profile` does not choose it")
			}
		}
		switch {
		case profiles.Get(name.Str()) != nil:
			r.Use(name.Pos, "profile", "chooses a profile")
		case name != nil && f.project:
			r.Warn(name.Pos, "profile", "this file defines no such profile")
		case name != nil:
			r.Check(name.Errorf("define it in this file under [profiles.NAME], or remove the line", "the profile %q cannot be found, so what it restricts would be lost", name.Str()))
		}
		r.all = syntax.Merge(r.all, r.files[i].root.Clone())
	}
}

// translate turns one settings file into a source, and notes each of its keys.
func (r *reader) translate(f file) {
	s := r.Add(f.root.File, f.project)
	r.mode(f, s)
	for _, n := range f.root.Members() {
		switch n.Key {
		case "approval_policy", "sandbox_mode", "default_permissions", "permissions": // mode has noted them
		case "sandbox_workspace_write":
			r.workspace(f, s, n)
		case "shell_environment_policy":
			r.environment(s, n)
		case "web_search", "tools", "features":
			r.switches(s, n)
		case "mcp_servers":
			r.servers(f, s, n)
		case "model_providers":
			r.providers(s, n)
		case "model", "model_provider", "model_context_window":
			r.model(f, s, n)
		case "hooks":
			r.hooks(s, n)
		case "skills":
			r.skills(f, n)
		case "developer_instructions":
			s.Text = append(s.Text, setup.Value{Pos: n.Pos, Text: n.Str()})
			r.Use(n.Pos, n.Key, "instructions")
		case "project_doc_fallback_filenames":
			for _, name := range r.Strings(n) {
				// A project cannot have any file of its choosing, such as an ignored one, sent to the model.
				if !strings.Contains(name.Text, "/") && (!f.project || strings.HasSuffix(name.Text, ".md")) {
					r.Fallbacks = append(r.Fallbacks, name.Text)
				}
			}
			r.Use(n.Pos, n.Key, "more names for a folder's instructions")
		default:
			r.Check(setup.Slip(n, "approval_policy", "sandbox_mode", "default_permissions"))
			r.Ignore(n.Pos, n.Key, ignoredKeys().For(n.Key, "reeve has no such setting"))
			r.misplaced(n)
		}
	}
}

// misplaced warns of a restriction that was written below a [table] line, where Codex loses it too.
func (r *reader) misplaced(table *syntax.Node) {
	for _, n := range table.Members() {
		if n.Key == "approval_policy" && n.Str() == "untrusted" || n.Key == "sandbox_mode" && n.Str() == "read-only" {
			if table.Key != "agents" {
				r.Check(n.Errorf("move it above the first [table] line", "%s is part of [%s], where it would restrict nothing", n.Key, table.Key))
			}
		}
	}
}

func ignoredKeys() setup.Reasons {
	return setup.Reasons{
		{"it is for editors", "$*"},
		{"reeve tunes a model by its variants; see `reeve models`", "model_reasoning* model_verbosity model_supports* plan_mode_reasoning_effort " +
			"service_tier review_model model_auto_compact* model_catalog_json oss_provider"},
		{"reeve has its own system prompt and summaries", "model_instructions_file experimental_instructions_file instructions personality " +
			"compact_prompt experimental_compact_prompt_file"},
		{"reeve keeps its own record of trust: see `reeve trust`", "projects"},
		{"reeve signs in by itself: see `reeve auth login`", "cli_auth* forced_* chatgpt_base_url openai_base_url preferred_auth_method mcp_oauth*"},
		{"Codex's agents are not loaded; reeve reads agents from Markdown", "agents"},
		{"Codex's apps and plugins are not loaded", "apps plugins marketplaces"},
		{"only you answer reeve's asks", "approvals_reviewer auto_review"},
		{"reeve reads instruction files whole, from the git root down", "project_doc_max_bytes project_root_markers"},
		{"it is for Codex's own screen", "tui notice notify desktop file_opener hide_agent_reasoning show_raw_agent_reasoning disable_paste_burst " +
			"check_for_update_on_startup suppress_unstable_features_warning windows*"},
		{"it is for Codex's own records", "history analytics feedback otel log_dir sqlite_home memories"},
	}
}

func (r *reader) skills(f file, section *syntax.Node) {
	for _, entry := range section.Get("config").Elements() {
		if name := entry.Get("name").Str(); entry.Get("enabled").False() {
			r.SkillsOff = append(r.SkillsOff, cmp.Or(name, r.at.Abs(f.dir, entry.Get("path").Str())))
		}
	}
	for _, n := range section.Members() {
		if n.Key == "config" {
			r.Use(n.Pos, "skills.config", "switches skills off")
		} else {
			r.Ignore(n.Pos, "skills."+n.Key, "reeve has no such setting")
		}
	}
}

// readHooks reads hooks.json, which has Claude Code's format.
func (r *reader) readHooks(folder file) {
	if root := r.parse(filepath.Join(folder.dir, "hooks.json"), syntax.ParseJSON); root != nil {
		r.hooks(r.Add(root.File, folder.project), cmp.Or(root.Get("hooks"), root))
	}
}

func (r *reader) hooks(s *setup.Source, events *syntax.Node) {
	if r.required.Get("allow_managed_hooks_only").True() && filepath.Dir(s.File) != SystemFolder(r.at) {
		r.Ignore(events.Pos, "hooks", "the administrator's requirements allow only their own hooks")
		return
	}
	events.Filter(func(n *syntax.Node) bool {
		if !n.Is(syntax.Array) {
			r.Ignore(n.Pos, "hooks."+n.Key, "it is not a list of hooks")
		}
		return n.Is(syntax.Array) || n.Key == "PreToolUse"
	})
	s.Hooks = events
	r.Check(claude.NoteHooks(r.Setup, events))
}

// Inventory notes the files of a set-up that [Read] had no need to open.
func Inventory(at setup.Place, s *setup.Setup) []setup.Note {
	used := setup.Reasons{
		{"skills", "skills"}, {"command rules", "rules"}, {"run where hooks.json names them", "hooks"},
		{"slash commands, named prompts:NAME", "prompts"},
		{"instructions", "AGENTS.md AGENTS.override.md"},
		{"this project's sessions, for `reeve import --from codex`", "sessions archived_sessions"},
	}
	ignored := setup.Reasons{
		{"Codex's tokens are never read; use `reeve auth login`", "auth.json .credentials.json"},
		{"Codex's agents are not loaded; reeve reads agents from Markdown", "agents"},
		{"Codex's apps and plugins are not loaded", "plugins"},
		{"Codex reads it only in its own home folder", "AGENTS.md AGENTS.override.md"},
		{"Codex's own state", "cache history.jsonl installation_id log logs* memories models_cache.json session_index.jsonl shell_snapshots sqlite " +
			"state* tmp .tmp vendor_imports version.json"},
	}
	notes := slices.Concat(s.Inventory(s.Home, used, ignored), s.Inventory(SystemFolder(at), used[:3], ignored))
	for _, dir := range at.Chain {
		if folder := filepath.Join(dir, ".codex"); folder != s.Home {
			notes = append(notes, s.Inventory(folder, used[:4], ignored)...)
		}
		notes = append(notes, setup.Present(dir, "instructions, in place of AGENTS.md", "AGENTS.override.md")...)
	}
	return notes
}
