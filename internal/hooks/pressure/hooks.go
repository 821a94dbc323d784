package pressure

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	name     = "context-pressure"
	followUp = 20 // words
)

// Hooks returns the hooks that the mode calls for.
func Hooks(settings config.Pressure) []hook.Hook {
	scorer := hook.Hook{Name: name,
		Prompted: func(_ context.Context, in *hook.Prompted) (hook.Outcome, error) {
			return hook.Emit(score(in, settings, time.Now())...), nil
		},
	}
	switch settings.Mode {
	case "log":
		return []hook.Hook{scorer}
	case "on":
		scorer.Request = relieve
		return []hook.Hook{scorer}
	}
	return nil
}

func score(in *hook.Prompted, settings config.Pressure, now time.Time) []chat.Event {
	if in.Level > 1 {
		return nil
	}
	t, acts := count(compact.Words(in.Message)), settings.Mode == "on"
	if acts && t.words < followUp && t.files == 0 {
		return remind(in)
	}
	if t.points() == 0 {
		return nil
	}
	last, _ := Event.Last(in.Log)
	next := Score{Value: last.Read(now, settings.Decay).Score + float64(t.points()), At: now.UnixMilli()}
	if level := next.Read(now, 0).Level; acts && level != api.PressureNormal {
		next.Due = level
		in.Publish(chat.NoticeEvent.New(fmt.Sprintf("context pressure is %.0f (%s); a new session may serve a new topic better", next.Value, level)))
	}
	return []chat.Event{Event.New(next)}
}

// remind says in one line what a short follow-up is about.
func remind(in *hook.Prompted) []chat.Event {
	prompts := in.Log.Prompts()
	if len(prompts) == 0 {
		return nil
	}
	goal := compact.Words(prompts[0])
	for _, m := range slices.Backward(prompts) {
		if words := compact.Words(m); count(words).words >= followUp {
			goal = words
			break
		}
	}
	line := "Goal: " + text.Line(goal, 200)
	if open := in.OpenWork(); len(open) > 0 {
		line += " | Open: " + text.Line(strings.Join(open, "; "), 400)
	}
	return []chat.Event{chat.Reminder(name, line)}
}

// relieve acts, once, on the level that the last message reached.
func relieve(_ context.Context, in *hook.Request) (hook.Outcome, error) {
	last, _ := Event.Last(in.Log)
	out := hook.Outcome{Action: hook.Compact, How: hook.StubsOnly}
	switch last.Due {
	case api.PressurePurify:
	case api.PressureEmergency:
		last.Value, out.How = 0, hook.Summarise
	default:
		return hook.Outcome{}, nil
	}
	last.Due = ""
	out.Events = []chat.Event{Event.New(last)}
	return out, nil
}
