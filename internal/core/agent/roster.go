// Package agent knows what is installed: agents, categories, skills and slash
// commands, built in or the user's, in OpenCode's, Claude Code's or Codex's style.
//
// Each kind is read on first use and then never changes. A broken file disables
// only what it defines, and an agent whose restrictions cannot be read does not
// run at all. The package describes rights and runs nothing: enforcing them is
// the gate's job. A [Roster] is safe for concurrent use, and what it returns
// must not be changed.
package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reeve/reeve/internal/config"
)

// Roster is everything installed for one project.
type Roster struct {
	cfg        *config.Config
	agents     func() *shelf[*entry]
	categories func() *shelf[*Category]
	skills     func() *shelf[*Skill]
	commands   func() *shelf[*Command]

	mu       sync.Mutex
	warnings []string
}

// Load returns the roster of cfg. It reads nothing yet.
func Load(cfg *config.Config) *Roster {
	r := &Roster{cfg: cfg}
	r.agents = sync.OnceValue(r.loadAgents)
	r.categories = sync.OnceValue(r.loadCategories)
	r.skills = sync.OnceValue(r.loadSkills)
	r.commands = sync.OnceValue(r.loadCommands)
	return r
}

// Warnings lists the faults in agents and skills, and in commands if those
// have been asked for.
func (r *Roster) Warnings() []string {
	r.agents()
	r.skills()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.warnings)
}

func (r *Roster) warn(warnings ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, warnings...)
}

// UnavailableError says that a name is unknown, switched off or broken, and
// what can be used instead.
type UnavailableError struct {
	Kind, Name string
	Cause      error // nil if the name is unknown
	Choices    []string
}

func (e *UnavailableError) Error() string {
	problem := fmt.Sprintf("unknown %s %q", e.Kind, e.Name)
	if e.Cause != nil {
		problem = fmt.Sprintf("%s %q cannot be used: %v", e.Kind, e.Name, e.Cause)
	}
	if len(e.Choices) == 0 {
		return problem + "; none is available"
	}
	return problem + "; available: " + strings.Join(e.Choices, ", ")
}

// shelf holds the things of one kind by name, and why others are missing.
type shelf[T any] struct {
	kind    string
	items   map[string]T
	missing map[string]error
}

func newShelf[T any](kind string) *shelf[T] {
	return &shelf[T]{kind: kind, items: map[string]T{}, missing: map[string]error{}}
}

func (s *shelf[T]) names() []string { return slices.Sorted(maps.Keys(s.items)) }

func (s *shelf[T]) all() []T {
	all := make([]T, 0, len(s.items))
	for _, name := range s.names() {
		all = append(all, s.items[name])
	}
	return all
}

// get forgives a difference in case, which models and Claude Code's names often have.
func (s *shelf[T]) get(name string) (item T, err error) {
	if item, ok := s.items[name]; ok {
		return item, nil
	}
	names := s.names()
	i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	if i >= 0 && s.missing[name] == nil {
		return s.items[names[i]], nil
	}
	// What a plugin brings also answers to its short name, unless that is taken or unclear.
	long := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasSuffix(other, ":"+name) })
	if len(long) == 1 && s.missing[name] == nil {
		return s.items[long[0]], nil
	}
	return item, &UnavailableError{Kind: s.kind, Name: name, Cause: s.missing[name], Choices: names}
}

func (s *shelf[T]) remove(name string, why error) {
	delete(s.items, name)
	s.missing[name] = why
}

// disable removes what the settings name, in any case, as [shelf.get] would find it.
func (s *shelf[T]) disable(names ...string) {
	for _, name := range slices.Concat(s.names(), names) {
		if slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) }) {
			s.remove(name, errDisabled)
		}
	}
}
