package gate

import (
	"bytes"
	"errors"
	"slices"

	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/policy/protect"
	"github.com/reeve/reeve/internal/sandbox"
)

// ConfineAnalyser says what the kernel must enforce for a language server, which
// may run the project's build scripts. It sees all of the project, or its answers
// would be wrong, and writes only to caches and ignored folders.
func (r *Rights) ConfineAnalyser() sandbox.Spec {
	g, root, cfg := r.gate, r.scope.Root(), r.gate.Config
	spec := sandbox.Spec{
		Writable:  slices.Concat(g.policy.Temp, g.caches(), cfg.Sandbox.Writable),
		ReadOnly:  slices.Concat(g.policy.Governing, []string{root, cfg.Paths.Root, cfg.Paths.Home}),
		Hidden:    slices.DeleteFunc(g.credentials(), func(path string) bool { return policy.WithinAny(cfg.Sandbox.Expose, path) }),
		NoNetwork: !cfg.Sandbox.Network,
	}
	if root == cfg.Paths.Root && cfg.Paths.Git {
		for _, dir := range g.ignoredFolders(findRepo(root)) {
			if policy.Within(root, dir) && !r.scope.SinglesOut(dir) && !r.scope.Governs(dir) {
				spec.Writable = append(spec.Writable, dir)
			}
		}
	}
	tidy(&spec, root)
	return spec
}

// ProtectedLines returns, silently, the lines from 0 of which [Rights.Redact] would hide any part.
func (r *Rights) ProtectedLines(realPath string, content []byte) (map[int]bool, error) {
	security, path := r.gate.Security, r.scope.Original(realPath)
	if security.Blocks(path, content) {
		return nil, errors.New("it has a segment that blocks the whole file")
	}
	lines, newline := map[int]bool{}, []byte("\n")
	line, at := 0, 0
	for _, s := range security.Spans(protect.Read, path, content) {
		line, at = line+bytes.Count(content[at:s.Start], newline), s.Start
		for i := range bytes.Count(content[s.Start:s.End], newline) + 1 {
			lines[line+i] = true
		}
	}
	return lines, nil
}

// AltersSegments reports, silently, whether a change would touch a protected segment.
func (r *Rights) AltersSegments(realPath string, before, after []byte) bool {
	return r.gate.Security.CheckChange(r.scope.Original(realPath), before, after) != nil
}
