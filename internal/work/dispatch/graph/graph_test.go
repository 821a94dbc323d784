package graph

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFaultsAreNamed(t *testing.T) {
	for want, steps := range map[string][]Step{
		"b -> c -> b":           {{"a", []string{"b"}}, {"b", []string{"free", "c"}}, {"c", []string{"b"}}, {ID: "free"}},
		"a -> a":                {{"a", []string{"a"}}},
		`blocked by "ghost"`:    {{"a", []string{"ghost"}}},
		`two steps have the id`: {{ID: "a"}, {ID: "a"}},
		"limit of 1,000":        make([]Step, MaxSteps+1),
	} {
		if _, err := New(steps); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// world plays the runner, and checks each command against what has happened.
type world struct {
	*rapid.T
	steps  map[string]Step
	state  State
	open   []Command
	past   []Event
	ended  map[string]Status
	worked map[string]bool
}

func (w *world) send(event Event) {
	before, _ := json.Marshal(w.state)
	var reloaded State
	if err := json.Unmarshal(before, &reloaded); err != nil {
		w.Fatal(err)
	}
	next, commands := Next(w.state, event)
	if after, _ := json.Marshal(w.state); string(after) != string(before) {
		w.Fatal("Next changed the state that it was given")
	}
	if other, others := Next(reloaded, event); !reflect.DeepEqual(other, next) || !reflect.DeepEqual(others, commands) {
		w.Fatal("a reloaded state decided differently")
	}
	if !slices.IsSortedFunc(commands, func(a, b Command) int { return strings.Compare(a.Step, b.Step) }) {
		w.Fatalf("unsorted: %v", commands)
	}
	w.state = next
	for _, c := range commands {
		w.obey(c)
	}
	w.audit()
}

func (w *world) unblocked(id string) bool {
	return !slices.ContainsFunc(w.steps[id].BlockedBy, func(b string) bool { return w.ended[b] != Passed })
}

func (w *world) busy(id string) bool {
	return slices.ContainsFunc(w.open, func(c Command) bool { return c.Step == id })
}

func (w *world) obey(c Command) {
	switch {
	case w.ended[c.Step] != Waiting || w.busy(c.Step) || c.Attempt > MaxReruns+1:
		w.Fatalf("%v repeats a step", c)
	case c.Kind == GiveUp:
		w.ended[c.Step] = Failed
	case c.Kind == Block && !w.unblocked(c.Step) && w.state.Status(c.Cause) == Failed:
		w.ended[c.Step] = Blocked
	case c.Kind != Block && w.unblocked(c.Step) && w.worked[c.Step] == (c.Kind == Merge):
		w.open = append(w.open, c)
	default:
		w.Fatalf("%v is out of turn", c)
	}
}

func (w *world) audit() {
	count := map[CommandKind]int{}
	for _, c := range w.open {
		count[c.Kind]++
	}
	if count[Merge] > 1 || count[Work] > w.state.Concurrency {
		w.Fatalf("too much at once: %v", w.open)
	}
	for id := range w.steps {
		idle := w.ended[id] == Waiting && w.unblocked(id) && !w.busy(id)
		if idle && (w.worked[id] && count[Merge] == 0 || !w.worked[id] && count[Work] < w.state.Concurrency) {
			w.Fatalf("%s could go on, and does not", id)
		}
	}
}

func (w *world) restart() {
	start := Event{Kind: Start}
	for _, id := range w.state.Graph.IDs {
		unblocked := w.unblocked(id) // the steps are in the order of their blockers
		switch was := w.ended[id]; {
		case was == Passed && (!unblocked || rapid.IntRange(0, 9).Draw(w.T, "take back") == 0):
			w.worked[id] = !unblocked || rapid.Bool().Draw(w.T, "its work stands")
		case was == Passed:
			start.Passed = append(start.Passed, id)
			continue
		case was == Failed && unblocked && rapid.Bool().Draw(w.T, "stays failed"):
			start.Failed = append(start.Failed, id)
			continue
		}
		if delete(w.ended, id); w.worked[id] {
			start.Checked = append(start.Checked, id)
		}
	}
	w.open, w.past = nil, nil
	w.send(start)
}

func (w *world) finishOne() {
	i := rapid.IntRange(0, len(w.open)-1).Draw(w.T, "command")
	c := w.open[i]
	w.open = slices.Delete(w.open, i, i+1)
	kinds := []EventKind{Worked, Worked, Worked, Worked, Fail}
	if c.Kind == Merge {
		kinds = []EventKind{Merged, Merged, Conflict, Conflict, Fail}
	}
	event := c.Answer(rapid.SampledFrom(kinds).Draw(w.T, "outcome"))
	w.worked[c.Step] = event.Kind == Worked
	w.ended[c.Step] = map[EventKind]Status{Merged: Passed, Fail: Failed}[event.Kind]
	w.past = append(w.past, event)
	w.send(event)
}

func TestRandomPlansWithFailuresAndRestarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, steps: map[string]Step{}, ended: map[string]Status{}, worked: map[string]bool{}}
		steps := make([]Step, rapid.IntRange(1, 40).Draw(t, "steps"))
		for i := range steps {
			if steps[i].ID = fmt.Sprint("s", i); i > 0 {
				for _, b := range rapid.SliceOfN(rapid.IntRange(0, i-1), 0, 3).Draw(t, "blockers") {
					steps[i].BlockedBy = append(steps[i].BlockedBy, steps[b].ID)
				}
			}
			w.steps[steps[i].ID] = steps[i]
		}
		g, err := New(rapid.Permutation(steps).Draw(t, "order"))
		if err != nil {
			t.Fatal(err)
		}
		w.state = NewState(g, rapid.IntRange(1, 6).Draw(t, "concurrency"))
		w.restart()
		for restarts := 0; len(w.open) > 0; {
			switch roll := rapid.IntRange(0, 12).Draw(t, "roll"); {
			case roll == 7 && restarts < 3:
				restarts++
				w.restart()
			case roll == 8 && len(w.past) > 0:
				w.send(rapid.SampledFrom(w.past).Draw(t, "repeated"))
				fallthrough
			default:
				w.finishOne()
			}
		}
		for id := range w.steps {
			if got := w.state.Status(id); !w.state.Done() || got != w.ended[id] || got < Passed {
				t.Fatalf("%s ended as %d, want %d", id, got, w.ended[id])
			}
		}
	})
}

// BenchmarkSchedule validates and runs a plan in which each step waits for two earlier ones.
func BenchmarkSchedule(b *testing.B) {
	for _, n := range []int{100, 1000} {
		steps := make([]Step, n)
		for i := range steps {
			if steps[i].ID = fmt.Sprintf("s%04d", i); i >= 10 {
				steps[i].BlockedBy = []string{steps[i-10].ID, steps[i-7].ID}
			}
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				g, _ := New(steps)
				state, open := Next(NewState(g, 5), Event{Kind: Start})
				for len(open) > 0 {
					kind := Worked
					if open[0].Kind == Merge {
						kind = Merged
					}
					var more []Command
					state, more = Next(state, open[0].Answer(kind))
					open = append(open[1:], more...)
				}
				if !state.Done() {
					b.Fatal("the plan did not end")
				}
			}
		})
	}
}
