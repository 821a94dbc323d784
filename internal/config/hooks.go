package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// ClaudeHook is an external hook in Claude Code's format.
type ClaudeHook struct {
	Event   string `json:"-"` // PreToolUse, Stop...
	Matcher string `json:"-"`
	If      string `json:"if"` // a rule that a call must meet, as Bash(git *)
	// Type is command, http, [AskHook], [UntrustedHook] or [DenyHook].
	Type    string `json:"type"`
	Command string `json:"command"`
	// Args, if it is not nil, makes Command a program that is started without a shell.
	Args    []string          `json:"args"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Prompt  string            `json:"prompt"`
	Timeout float64           `json:"timeout" min:"0"` // seconds; 0 if unset
	Async   bool              `json:"async"`           // nothing waits for it
	Rewake  bool              `json:"asyncRewake"`     // the same, and the model is told if it exits with 2
	Env     []string          `json:"-"`               // more variables, as NAME=value
	Below   string            `json:"-"`               // its project's folder, from the root
	Pos     Pos               `json:"-"`
}

// The types of hook that start nothing.
const (
	// AskHook stands for a guard that Claude Code would have a model or an MCP server decide.
	AskHook = "ask"
	// UntrustedHook stands for a guard that may not run, because its project is not trusted.
	UntrustedHook = "untrusted"
	// DenyHook stands for an entry of a skill's disallowed-tools.
	DenyHook = "deny"
)

// Starts reports whether the hook runs a command or calls an address.
func (h ClaudeHook) Starts() bool { return h.Type == "command" || h.Type == "http" }

// identity is the same for two hooks that would do the same.
func (h ClaudeHook) identity() string {
	h.Pos, h.Timeout = Pos{}, 0
	return fmt.Sprintf("%#v", h)
}

// ClaudeHooks is a "hooks" object, flattened.
type ClaudeHooks []ClaudeHook

// Forms implements [bind.Custom].
func (*ClaudeHooks) Forms() []any { return []any{map[string]any{}} }

// DecodeNode implements [bind.Custom]. It adds to the hooks.
func (hooks *ClaudeHooks) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if !n.Is(syntax.Object) && len(n.Items) > 0 {
		return d.Mismatch(n, `an object of events, such as {"PreToolUse": [...]}`)
	}
	for _, event := range n.Members() {
		if !event.Is(syntax.Array) {
			if strings.HasPrefix(event.Key, "PreTool") && !event.Is(syntax.Null) {
				return d.Mismatch(event, `a list of {"matcher": "...", "hooks": [...]}`)
			}
			continue
		}
		for _, group := range event.Items {
			handlers := group.Get("hooks")
			if handlers == nil { // people also write a handler in the place of its group
				handlers = &syntax.Node{Kind: syntax.Array, Items: []*syntax.Node{group}}
			}
			var matcher string
			var declared []ClaudeHook
			lenient := bind.Decoder{IgnoreUnknown: true}
			err := lenient.Decode(group.Get("matcher"), &matcher)
			if err == nil {
				err = lenient.Decode(handlers, &declared)
			}
			if err = cmp.Or(err, lostGuard(event, handlers)); err != nil && event.Key == "PreToolUse" {
				return err
			}
			if err != nil {
				d.Warnf(group, "this %s hook is ignored: %v", event.Key, err)
				continue
			}
			for _, hook := range declared {
				if hook.Event, hook.Matcher = event.Key, matcher; hook.settle(d) {
					*hooks = append(*hooks, hook)
				}
			}
		}
	}
	return nil
}

// lostGuard returns an error for a PreToolUse handler that has nothing to start, but
// holds something under a key that reeve does not know.
func lostGuard(event, handlers *syntax.Node) error {
	for _, h := range handlers.Elements() {
		starts := h.Get("command").Str()+h.Get("url").Str() != ""
		if event.Key != "PreToolUse" || starts || !slices.Contains([]string{"", "command", "http"}, h.Get("type").Str()) {
			continue
		}
		for _, n := range h.Members() {
			harmless := setup.Reasons{{"yes", "type matcher if timeout async* description name comment statusMessage _* //* $*"}}.For(n.Key, "") != ""
			if !harmless && (n.Str() != "" || len(n.Items) > 0) {
				return n.Errorf(`write the hook as {"type": "command", "command": "..."}`, "this guard would never run, since %q names no command", n.Key)
			}
		}
	}
	return nil
}

// settle gives a hook its type, and reports whether it can run.
func (h *ClaudeHook) settle(d *bind.Decoder) bool {
	at := &syntax.Node{Pos: h.Pos}
	switch {
	case h.Type == "http" && h.URL != "":
	case h.Command != "":
		h.Type = "command"
	case !text.Among(h.Event, claude.Events): // its reader has noted that
		return false
	case h.Type == "" || h.Type == "command" || h.Type == "http":
		d.Warnf(at, "a hook with neither command nor url is ignored")
		return false
	case h.Event == "PreToolUse":
		d.Warnf(at, "reeve runs no hook of type %s, so only you can approve the calls that this one guards", h.Type)
		h.Type = AskHook
	default:
		d.Warnf(at, "this %s hook is ignored: reeve runs no hook of type %s", h.Event, h.Type)
		return false
	}
	if strings.ContainsAny(h.Matcher, `([\`) { // more than a list of wildcards
		if _, err := regexp.Compile(h.Matcher); err != nil {
			d.Warnf(at, "this hook runs every time, since its matcher cannot be used: %v", err)
			h.Matcher = ""
		}
	}
	h.Async = h.Async || h.Rewake
	return true
}

// decodeHooks adds a layer's hooks. One that several files declare runs once.
func (l *loader) decodeHooks(layer *layer) {
	var hooks ClaudeHooks
	l.check(l.decoder.Decode(layer.hooks, &hooks))
	for _, hook := range hooks {
		if layer.project && !l.Trusted && hook.Starts() {
			if hook.Event != "PreToolUse" || hook.Async {
				continue
			}
			hook = ClaudeHook{Event: hook.Event, Matcher: hook.Matcher, If: hook.If, Type: UntrustedHook, Pos: hook.Pos}
		}
		if hook.Env = layer.source.HookEnv; layer.project && hook.Env == nil {
			dir, _ := l.folderOf(layer)
			hook.Below = strings.TrimPrefix(strings.TrimPrefix(dir, l.Paths.Root), "/")
		}
		if id := hook.identity(); !l.hookIDs[id] {
			l.hookIDs[id], l.ClaudeHooks = true, append(l.ClaudeHooks, hook)
		}
	}
}

// MayRun reports whether a hook in the frontmatter of a project's file is among what the user was shown and trusted.
func (c *Config) MayRun(hook ClaudeHook) bool {
	return c.Trusted && slices.Contains(c.reviewed, hook.Pos.File+hook.identity())
}
