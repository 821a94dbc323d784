package tui

import (
	"cmp"
	"slices"
	"strings"
)

// The actions that keys can be bound to, under OpenCode's names where it has
// them. Each command with a key is an action too.
const (
	leader        = "leader"
	submit        = "input_submit"
	queue         = "input_queue"
	newline       = "input_newline"
	clearInput    = "input_clear"
	pasteImage    = "input_paste"
	interrupt     = "session_interrupt"
	background    = "session_background"
	palette       = "command_list"
	nextAgent     = "agent_cycle"
	previousAgent = "agent_cycle_reverse"
	nextVariant   = "variant_cycle"
	searchHistory = "history_search"
	suspend       = "terminal_suspend"
	details       = "tool_details"
	openEditor    = "editor_open"
	exit          = "app_exit"
)

// binding is an action with its keys. A key after the leader is written "<leader>x".
type binding struct {
	action string
	keys   []string
	help   string // empty for a command's
}

func defaultBindings() []binding {
	bind := func(action, keys, help string) binding { return binding{action, strings.Fields(keys), help} }
	return []binding{
		bind(submit, "enter", "send; while it works, steer at the next step"),
		bind(queue, "alt+enter", "queue for when the work is done"),
		bind(newline, "ctrl+j shift+enter ctrl+enter", "new line"),
		bind(interrupt, "esc", "interrupt, and get queued text back"),
		bind(background, "ctrl+b", "send a command, agent, check or plan to the background"),
		bind(palette, "ctrl+p", "search the commands"),
		bind(nextAgent, "tab", "next agent"),
		bind(previousAgent, "shift+tab", "previous agent"),
		bind(nextVariant, "ctrl+t", "next variant of the model"),
		bind(searchHistory, "ctrl+r", "search earlier prompts"),
		bind(pasteImage, "ctrl+v", "attach the clipboard's image"),
		bind(clearInput, "ctrl+c", "clear the draft; twice to leave"),
		bind(suspend, "ctrl+z", "suspend"),
		bind(leader, "ctrl+x", "list the commands that one more key runs"),
		bind(details, "ctrl+o", ""),
		bind(openEditor, "ctrl+g <leader>e", ""),
		bind(exit, "ctrl+d <leader>q", ""),
		bind("session_new", "<leader>n", ""),
		bind("session_board", "<leader>b", ""),
		bind("session_list", "<leader>l", ""),
		bind("session_compact", "<leader>c", ""),
		bind("session_export", "<leader>x", ""),
		bind("messages_undo", "<leader>u", ""),
		bind("messages_redo", "<leader>r", ""),
		bind("messages_copy", "<leader>y", ""),
		bind("model_list", "<leader>m", ""),
		bind("agent_list", "<leader>a", ""),
		bind("mode_list", "<leader>p", ""),
		bind("status_view", "<leader>s", ""),
		bind("theme_list", "<leader>t", ""),
		bind("diff_open", "<leader>d", ""),
		bind("task_list", "<leader>j", ""),
	}
}

// keymap finds the action for a key.
type keymap struct {
	bindings []binding
	leading  bool // the last key was the leader
}

// newKeymap lays the user's bindings over the defaults. A key that the user gave
// to one action leaves the action that had it. Actions that only OpenCode has are passed over.
func newKeymap(own map[string][]string) keymap {
	bindings := defaultBindings()
	var taken []string
	for i, b := range bindings {
		if keys, set := own[b.action]; set {
			bindings[i].keys = nil
			for _, key := range keys {
				bindings[i].keys = append(bindings[i].keys, keyName(key))
			}
			taken = append(taken, bindings[i].keys...)
		}
	}
	for i, b := range bindings {
		if _, set := own[b.action]; !set {
			bindings[i].keys = slices.DeleteFunc(b.keys, func(key string) bool { return slices.Contains(taken, key) })
		}
	}
	return keymap{bindings: bindings}
}

// keyName spells a key from the settings as the terminal does.
func keyName(key string) string {
	key, led := strings.CutPrefix(strings.ToLower(strings.TrimSpace(key)), "<leader>")
	parts := strings.Split(strings.NewReplacer("return", "enter", "escape", "esc", "meta", "alt", "option", "alt").Replace(key), "+")
	const order = "ctrl alt shift"
	slices.SortStableFunc(parts[:len(parts)-1], func(a, b string) int { return cmp.Compare(strings.Index(order, a), strings.Index(order, b)) })
	if key = strings.Join(parts, "+"); led {
		return "<leader>" + key
	}
	return key
}

// leads reports whether a key is the leader, or follows it.
func (k *keymap) leads(key string) bool {
	return k.leading || slices.ContainsFunc(k.bindings, func(b binding) bool { return b.action == leader && slices.Contains(b.keys, key) })
}

// action returns what a key does, or "" if it is the editor's. Any key after the leader is used up.
func (k *keymap) action(key string) string {
	led := k.leading
	if k.leading = false; led {
		key = "<leader>" + key
	}
	for _, b := range k.bindings {
		if slices.Contains(b.keys, key) {
			k.leading = b.action == leader
			return b.action
		}
	}
	if led {
		return leader
	}
	return ""
}

// key returns an action's first key as a person would say it, or "" if it has none.
func (k *keymap) key(action string) string {
	for _, b := range k.bindings {
		if b.action == action && len(b.keys) > 0 {
			if rest, led := strings.CutPrefix(b.keys[0], "<leader>"); led && action != leader {
				return k.key(leader) + " " + rest
			}
			return b.keys[0]
		}
	}
	return ""
}

// afterLeader returns the key that runs an action when it follows the leader, or "".
func (k *keymap) afterLeader(action string) string {
	for _, b := range k.bindings {
		for _, key := range b.keys {
			if rest, led := strings.CutPrefix(key, "<leader>"); led && b.action == action {
				return rest
			}
		}
	}
	return ""
}

// hint returns an action's key followed by what it does, or "" if it has no key.
func (k *keymap) hint(action, does string) string {
	if key := k.key(action); key != "" {
		return key + " " + does
	}
	return ""
}
