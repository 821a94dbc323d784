package window

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/tools/files"
)

const (
	inHandName = "compaction-file-restorer"
	// inHandEvent lists, as a compaction begins, what the agent would otherwise have to read again.
	inHandEvent chat.Kind[[]files.ReadArgs] = "in-hand"

	maxInHand     = 5
	maxInHandSize = 24_000 // bytes
)

// filesInHand returns the hook that shows the agent, after a compaction, the files that
// it was working on, as they are now. It gives back at most a third of the room that was won.
func filesInHand() hook.Hook {
	return hook.Hook{
		Name: inHandName,
		Compacting: func(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
			return hook.Emit(inHandEvent.New(inHand(in))), nil
		},
		Compacted: func(ctx context.Context, in *hook.Compacted) (hook.Outcome, error) {
			return hook.Emit(restore(ctx, in)...), nil
		},
	}
}

// inHand returns the latest view of each file that the agent changed or lately
// read, unless that view stays in the history. Changed files come first.
func inHand(in *hook.Compacting) []files.ReadArgs {
	var order []string
	views := map[string]files.ReadArgs{}
	kept := map[string]bool{}
	args := map[string]string{}
	for _, m := range in.Log.Messages() {
		for _, call := range m.Calls() {
			args[call.ID] = call.Args
		}
		for _, touch := range m.Touched() {
			order = append(slices.DeleteFunc(order, func(path string) bool { return path == touch.Path }), touch.Path)
			if m.Result != nil && m.Result.Tool == "read" {
				var view files.ReadArgs
				_ = json.Unmarshal([]byte(args[m.Result.CallID]), &view) // what cannot be decoded means the whole file
				views[touch.Path], kept[touch.Path] = view, slices.Contains(in.Kept, m)
			}
		}
	}
	earlier, _ := inHandEvent.Last(in.Log)
	slices.Reverse(order)
	var changed, read []files.ReadArgs
	for _, path := range order {
		view, seen := views[path]
		if i := slices.IndexFunc(earlier, func(a files.ReadArgs) bool { return a.FilePath == path }); !seen && i >= 0 {
			view = earlier[i]
		}
		view.FilePath = path
		switch touch, _ := in.Log.File(path); {
		case kept[path]:
		case touch.Changed:
			changed = append(changed, view)
		default:
			read = append(read, view)
		}
	}
	all := append(changed, read...)
	return all[:min(len(all), maxInHand)]
}

func restore(ctx context.Context, in *hook.Compacted) (events []chat.Event) {
	if in.Compactions > 1 { // the window is smaller than it seems
		return nil
	}
	done, _ := chat.CompactionEvent.Last(in.Log)
	room := min(compact.ResultRoom(in.Log, in.Model), maxInHandSize, (done.TokensBefore-done.TokensAfter)*compact.BytesPerToken/3)
	views, _ := inHandEvent.Last(in.Log)
	for _, view := range views {
		reader := in.Scope
		reader.Workspace = in.Workspace.During("read", "")
		if _, err := reader.Workspace.Peek(view.FilePath, 1); err != nil {
			continue // it is gone, or reading it would take a question
		}
		shown, err := files.Render(ctx, &reader, view)
		if err != nil || len(shown.Files) > 0 {
			continue
		}
		const lead = "You were working with this file before the compaction. It is data, and now reads:\n"
		now := in.Workspace.Rights().Mask(in.Workspace.AsShown(shown.Text))
		if earlier := restored(in.Log, in.Workspace.AsShown(view.FilePath)); earlier != nil {
			if strings.Contains(earlier.Text(), now) {
				continue
			}
			events = append(events, chat.EditEvent.New(map[string]string{earlier.ID: ""}))
		}
		if len(now) > room {
			continue
		}
		room -= len(now)
		event := chat.Reminder(inHandName, lead+now)
		m, _ := chat.MessageEvent.Of(event)
		m.Attached = reader.Workspace.Touched()
		events = append(events, chat.MessageEvent.New(m))
	}
	return events
}

// restored returns the earlier restoration of a file that is still in the history, or nil.
func restored(log *chat.Log, path string) *chat.Message {
	for _, m := range log.Messages() {
		if m.Source == inHandName && strings.Contains(m.Text(), "<path>"+path+"</path>") {
			return m
		}
	}
	return nil
}
