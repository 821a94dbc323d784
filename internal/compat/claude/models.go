package claude

import (
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// availableModels reads a list of the models that may be used. A managed list stands alone.
func (r *reader) availableModels(f file, s *setup.Source, n *syntax.Node) {
	switch {
	case n.Is(syntax.Null):
		r.Ignore(n.Pos, n.Key, "it is null")
	case f.scope != managed && r.last(isManaged, n.Key).Is(syntax.Array):
		r.Ignore(n.Pos, n.Key, "the managed settings have their own list")
	default:
		s.Models.Available, s.Models.Allowed = &n.Pos, setup.Texts(r.Strings(n))
		r.Use(n.Pos, n.Key, "says which Claude models may be used")
	}
}

// managedModels reads the keys about models that only an administrator may set.
func (r *reader) managedModels(f file, s *setup.Source, n *syntax.Node) {
	switch {
	case f.scope != managed:
		r.Warn(n.Pos, n.Key, "Claude Code reads it only from managed settings")
		return
	case n.Key == "deniedModels":
		for _, entry := range r.Strings(n) {
			s.Models.Denied = append(s.Models.Denied, setup.Value{Pos: entry.Pos, Text: entry.Text})
		}
	default:
		s.Models.Exact = n.Str() != "prefix"
	}
	r.Use(n.Pos, n.Key, "says which Claude models may be used")
}
