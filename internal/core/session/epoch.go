package session

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/sys/lists"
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
		if err := r.Record(chat.EpochEvent.New(now)); err != nil {
			return err
		}
		last = now
	}
	r.request.System = join(last.System)
	return r.Record(r.amendments(last.System, now.System)...)
}

// amendments tells the model of each section that is no longer as it last heard,
// in the frozen system prompt or in an amendment that compaction has left.
func (r *run) amendments(frozen, now []chat.Section) (events []chat.Event) {
	heard := map[string]string{}
	note := func(m *chat.Message) { heard[strings.TrimPrefix(m.Source, amendmentOf)] = m.Text() }
	for _, section := range frozen {
		note(amendment(section))
	}
	for _, m := range r.log.Messages() {
		if strings.HasPrefix(m.Source, amendmentOf) {
			note(m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(heard)) {
		if !slices.ContainsFunc(now, func(s chat.Section) bool { return s.Name == name }) {
			now = append(now, chat.Section{Name: name, Text: "(none)"})
		}
	}
	for _, section := range now {
		if m := amendment(section); m.Text() != heard[section.Name] {
			events = append(events, chat.MessageEvent.New(m))
		}
	}
	return events
}

// amendmentOf, followed by a section's name, is the source of its amendments.
const amendmentOf = "system: "

func amendment(s chat.Section) *chat.Message {
	m, _ := chat.MessageEvent.Of(chat.Reminder(amendmentOf+s.Name, "This part of your instructions ("+s.Name+") is now:\n"+s.Text))
	return m
}

// system gathers the system prompt. A later section takes the place of one of the same name.
func (r *run) system(ctx context.Context) (sections []chat.Section, err error) {
	added, err := r.hooks.System(ctx, r.rt.Logger, &r.scope)
	own := []chat.Section{{Name: "role", Text: r.scope.Agent.Prompt}, {Name: "environment", Text: r.environment()}}
	for _, s := range slices.Concat(own, added) {
		if i := slices.IndexFunc(sections, func(earlier chat.Section) bool { return earlier.Name == s.Name }); i >= 0 {
			sections[i] = s
		} else {
			sections = append(sections, s)
		}
	}
	return slices.DeleteFunc(sections, func(s chat.Section) bool { return s.Text == "" }), err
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
	const usualRoom, bytesPerLine = 48_000, 50
	if room := min(compact.ResultRoom(r.log, r.scope.Model), r.rt.Config.ToolOutput.MaxBytes); room < usualRoom {
		fmt.Fprintf(&b, "Each tool result is cut at %d bytes, about %d lines. For more, make several calls in one reply.\n", room, room/bytesPerLine)
	}
	fmt.Fprintf(&b, "Platform: %s. Date: %s.", runtime.GOOS, time.Now().Format(time.DateOnly))
	return w.AsShown(b.String())
}

func join(sections []chat.Section) string {
	texts := lists.Map(sections, func(s chat.Section) string { return strings.TrimSpace(s.Text) })
	return strings.Join(texts, "\n\n")
}

// overhead is the size of what every request of the epoch starts with.
func (r *run) overhead() int {
	size := len(r.request.System)
	for _, spec := range r.request.Tools {
		size += spec.Size()
	}
	return size
}
