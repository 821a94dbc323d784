package session

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/tool"
)

// keepEpoch fixes the tools and the system prompt, at the start of a run and
// after a change of agent or model. If the log's epoch still fits, its system
// prompt is kept byte for byte, and what has changed is said in a reminder.
func (r *run) keepEpoch(ctx context.Context) error {
	if err := r.heedSwitch(ctx); err != nil || r.tools != nil {
		return err
	}
	r.findTools(ctx)
	system, err := r.system(ctx)
	if err != nil {
		return err
	}
	now := chat.Epoch{Agent: r.scope.Agent.Name, Model: r.scope.Model.Ref, System: system, Tools: digest(r.request.Tools)}
	last, _ := chat.EpochEvent.Last(r.log)
	if last.Agent != now.Agent || !last.Model.Same(now.Model) || last.Tools != now.Tools {
		r.request.System = join(now.System)
		return r.Record(chat.EpochEvent.New(now))
	}
	r.request.System = join(last.System)
	return r.Record(r.amendments(last.System, now.System)...)
}

// amendments tells the model, once, of each section that is no longer as it was frozen.
func (r *run) amendments(frozen, now []chat.Section) (events []chat.Event) {
	for _, old := range frozen {
		if !slices.ContainsFunc(now, func(s chat.Section) bool { return s.Name == old.Name }) {
			now = append(now, chat.Section{Name: old.Name, Text: "(none)"})
		}
	}
	for _, section := range now {
		key := fmt.Sprintf("section %x", sha256.Sum256([]byte(section.Name+section.Text)))
		if !slices.Contains(frozen, section) && !r.log.Marked(key) {
			events = append(events, chat.MarkEvent.New(key),
				chat.Reminder("system", fmt.Sprintf("This part of your instructions (%s) is now:\n%s", section.Name, section.Text)))
		}
	}
	return events
}

func (r *run) system(ctx context.Context) ([]chat.Section, error) {
	added, err := r.hooks.System(ctx, r.rt.Logger, &r.scope)
	own := []chat.Section{{Name: "role", Text: r.scope.Agent.Prompt}, {Name: "environment", Text: r.environment()}}
	return slices.DeleteFunc(slices.Concat(own, added, r.in.System), func(s chat.Section) bool { return s.Text == "" }), err
}

func (r *run) environment() string {
	w := r.scope.Workspace
	var b strings.Builder
	fmt.Fprintf(&b, "Working folder: %s\n", w.Dir())
	if w.Root() != w.Dir() {
		fmt.Fprintf(&b, "Project root: %s\n", w.Root())
	}
	if !r.rt.Config.Paths.Git {
		b.WriteString("Not a git repository.\n")
	}
	fmt.Fprintf(&b, "Platform: %s. Date: %s.", runtime.GOOS, time.Now().Format(time.DateOnly))
	return b.String()
}

func join(sections []chat.Section) string {
	texts := make([]string, len(sections))
	for i, s := range sections {
		texts[i] = strings.TrimSpace(s.Text)
	}
	return strings.Join(texts, "\n\n")
}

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
	names := make([]string, len(r.request.Tools))
	for i, spec := range r.request.Tools {
		names[i] = spec.Name
	}
	return strings.Join(names, ", ")
}

// overhead is the size of what every request of the epoch starts with.
func (r *run) overhead() int {
	size := len(r.request.System)
	for _, spec := range r.request.Tools {
		size += len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	return size
}

func digest(tools []chat.ToolSpec) string {
	hash := sha256.New()
	for _, spec := range tools {
		fmt.Fprintf(hash, "%s\x00%s\x00%s\x00", spec.Name, spec.Description, spec.Schema)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
