package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/lists"
)

// findTools lists the tools that the run answers, and among them, by name, those that it offers.
func (r *run) findTools(ctx context.Context) {
	all := slices.Clone(r.rt.Tools)
	for _, source := range r.rt.Sources {
		all = append(all, source(ctx, &r.scope)...)
	}
	r.tools, r.request.Tools = map[string]*tool.Tool{}, nil
	for _, t := range append(all, r.in.Tools...) {
		r.tools[t.Name] = t
	}
	rights := r.scope.Workspace.Rights()
	for _, name := range slices.Sorted(maps.Keys(r.tools)) {
		t := r.tools[name]
		if (r.granted(t) || rights.Offers(t.Name, t.Key)) && (t.Offer == nil || t.Offer(&r.scope)) {
			r.request.Tools = append(r.request.Tools, t.Spec(&r.scope))
		}
	}
}

// granted reports whether a tool is the run's own way to answer, such as a
// verdict, which no rule about the agent's tools is meant to take away.
func (r *run) granted(t *tool.Tool) bool { return slices.Contains(r.in.Tools, t) }

// tool finds a tool by name, in any case, or returns nil.
func (r *run) tool(name string) *tool.Tool {
	if t := r.tools[name]; t != nil {
		return t
	}
	return r.tools[strings.ToLower(name)]
}

func (r *run) offered() string {
	names := lists.Map(r.request.Tools, func(spec chat.ToolSpec) string { return spec.Name })
	return strings.Join(names, ", ")
}

func digest(tools []chat.ToolSpec) string {
	hash := sha256.New()
	for _, spec := range tools {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", spec.Name, spec.Description, spec.Schema)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
