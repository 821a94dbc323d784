package dispatch

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

func planOf(ids ...string) *plan.Plan {
	p := new(plan.Plan)
	for _, id := range ids {
		p.Steps = append(p.Steps, plan.Step{ID: id})
	}
	return p
}

func costing(usd float64, passed bool) *plan.Outcome {
	return &plan.Outcome{Attempt: plan.Attempt{Passed: passed, Account: plan.Account{Cost: usd}}}
}

// pass takes a step through its work and its merge, which gives tree.
func pass(r *plan.Run, id string, tree plan.ObjectID) {
	r.Advance(plan.Progress{Step: id, Status: plan.Working})
	r.Advance(plan.Progress{Step: id, Status: plan.Checked, Outcome: costing(1, true)})
	r.Advance(r.Step(id).Merged(plan.Landing{Before: r.Head, After: tree}))
}

func TestHeadMovesOnlyWhenAMergeHasBeenMade(t *testing.T) {
	r := plan.NewRun("run", "ses", planOf("a"), "base")
	r.Advance(plan.Progress{Step: "a", Status: plan.Working})
	r.Advance(plan.Progress{Step: "a", Status: plan.Checked, Outcome: costing(1, true)})
	landing := plan.Landing{Before: "base", After: "merged"}
	r.Advance(plan.Progress{Step: "a", Status: plan.Merging, Landing: &landing})
	if r.Head != "base" || r.Step("a").Outcome == nil {
		t.Errorf("an intended merge gave head %s and step %+v", r.Head, r.Step("a"))
	}
	r.Advance(r.Step("a").Merged(landing))
	if r.Head != "merged" || !slices.Equal(r.Merged(), []string{"a"}) {
		t.Errorf("a finished merge gave head %s and merged %v", r.Head, r.Merged())
	}
}

func TestRepeatedAndForeignProgressChangesNothing(t *testing.T) {
	r := plan.NewRun("run", "ses", planOf("a", "b"), "base")
	pass(r, "a", "one")
	again := *r.Step("a")
	pass(r, "b", "two")
	r.Advance(again)
	r.Advance(plan.Progress{Step: "stranger", Status: plan.Failed})
	if r.Head != "two" || r.Cost != 2 || r.Step("a").Status != plan.Passed || !slices.Equal(r.Merged(), []string{"a", "b"}) {
		t.Errorf("got %+v", r)
	}
}

func TestEveryCandidateIsPaidForOnce(t *testing.T) {
	r := plan.NewRun("run", "ses", planOf("a"), "base")
	outcome := costing(1, true)
	outcome.Losers = []plan.Attempt{costing(2, false).Attempt, costing(4, false).Attempt}
	r.Advance(plan.Progress{Step: "a", Status: plan.Working})
	r.Advance(plan.Progress{Step: "a", Status: plan.Checked, Outcome: outcome})
	r.Advance(plan.Progress{Step: "a", Status: plan.Failed, Outcome: outcome}) // its merge failed
	if r.Cost != 7 {
		t.Errorf("the run cost %v, want 7", r.Cost)
	}
}

func TestAStepThatIsTakenBackOnlyLacksItsMerge(t *testing.T) {
	r := plan.NewRun("run", "ses", planOf("outer/inner", "outer", "other"), "base")
	pass(r, "outer/inner", "one")
	pass(r, "other", "two")
	r.End = &plan.End{Run: "run"}
	if failedAbove(r, "outer/inner") != "outer" || failedAbove(r, "other") != "" {
		t.Errorf("above the inner step is %q", failedAbove(r, "outer/inner"))
	}
	r.Advance(plan.Progress{Step: "outer/inner", Status: plan.Waiting, Landing: &plan.Landing{Before: "two", After: "three"}})
	want := graph.Event{Kind: graph.Start, Passed: []string{"other"}, Checked: []string{"outer/inner"}}
	if got := StartEvent(r); !reflect.DeepEqual(got, want) || r.Head != "three" || r.End != nil || len(r.Merged()) != 1 {
		t.Errorf("it resumes with %+v from %+v", got, r)
	}
}

func TestALegRemembersWhatHadLanded(t *testing.T) {
	r := plan.NewRun("run", "ses", planOf("here", "there"), "base")
	pass(r, "here", "one")
	r.Travel(plan.Leg{From: "edited"})
	if !r.Away || r.Head != "edited" {
		t.Errorf("the leg began with %+v", r)
	}
	pass(r, "there", "two")
	if away := r.MergedAway(); !slices.Equal(away, []string{"there"}) {
		t.Errorf("merged elsewhere: %v", away)
	}
	r.Travel(plan.Leg{From: "edited", Ended: true})
	if r.Away || r.Head != "two" {
		t.Errorf("the leg ended with %+v", r)
	}
}

// rehearsal drives a run as [Host.Run] does, with drawn outcomes in the place of agents and merges.
type rehearsal struct {
	*rapid.T
	run   *plan.Run
	log   []chat.Event
	state graph.State
	open  []graph.Command
	spent float64
}

func (h *rehearsal) record(p plan.Progress) {
	p.Run = h.run.ID
	h.log = append(h.log, plan.StepEvent.New(p))
	h.run.Advance(p)
}

func (h *rehearsal) handle(event graph.Event) {
	var commands []graph.Command
	h.state, commands = graph.Next(h.state, event)
	for _, c := range commands {
		now := h.run.Step(c.Step)
		switch c.Kind {
		case graph.GiveUp, graph.Block:
			h.record(Dropped(h.run, c))
			continue
		case graph.Work:
			if now.Outcome != nil && now.Outcome.Passed {
				h.Fatalf("%s is done again, though its checks had passed", c.Step)
			}
			h.record(plan.Progress{Step: c.Step, Attempt: c.Attempt, Status: plan.Working})
		}
		for _, blocker := range h.run.Definition(c.Step).BlockedBy {
			if h.run.Step(blocker).Status != plan.Passed {
				h.Fatalf("%s goes ahead of %s", c.Step, blocker)
			}
		}
		h.open = append(h.open, c)
	}
}

func (h *rehearsal) answerOne() {
	i := rapid.IntRange(0, len(h.open)-1).Draw(h.T, "command")
	c, lucky := h.open[i], rapid.IntRange(0, 3).Draw(h.T, "luck") < 3
	h.open = slices.Delete(h.open, i, i+1)
	p, kind := plan.Progress{Step: c.Step, Attempt: c.Attempt, Outcome: costing(1, lucky)}, graph.Fail
	switch {
	case c.Kind == graph.Work && lucky:
		p.Status, kind = plan.Checked, graph.Worked
		h.spent++
	case c.Kind == graph.Work:
		p.Status = plan.Failed
		h.spent++
	case lucky:
		p, kind = h.run.Step(c.Step).Merged(plan.Landing{Before: h.run.Head, After: plan.ObjectID(c.Step)}), graph.Merged
	default:
		p.Status, kind = plan.Waiting, graph.Conflict
	}
	h.record(p)
	h.handle(c.Answer(kind))
}

// restart loses all but the log, and carries on from that.
func (h *rehearsal) restart() {
	var runs plan.Runs
	for _, e := range h.log {
		runs.Apply(e)
	}
	was, _ := json.Marshal(h.run)
	now, _ := json.Marshal(runs.Find("run"))
	if string(now) != string(was) {
		h.Fatalf("the log gives\n%s\nbut the run was\n%s", now, was)
	}
	g, err := GraphOf(h.run.Plan)
	if err != nil {
		h.Fatal(err)
	}
	h.run, h.state, h.open = runs.Find("run"), graph.NewState(g, 2), nil
	h.handle(StartEvent(h.run))
}

func TestARunResumesFromItsLogAtAnyPoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := new(plan.Plan)
		for i := range rapid.IntRange(1, 6).Draw(t, "steps") {
			step := plan.Step{ID: fmt.Sprint("s", i)}
			for _, earlier := range p.Steps {
				if rapid.Bool().Draw(t, "blocks") {
					step.BlockedBy = append(step.BlockedBy, earlier.ID)
				}
			}
			p.Steps = append(p.Steps, step)
		}
		h := rehearsal{T: t, run: plan.NewRun("run", "ses", p, "base")}
		h.log = []chat.Event{plan.RunEvent.New(plan.Run{ID: "run", Session: "ses", Plan: p, Base: "base"})}
		h.restart()
		for crashes := 0; len(h.open) > 0; {
			if crashes < 5 && rapid.IntRange(0, 4).Draw(t, "crash") == 4 {
				crashes++
				h.restart()
			} else {
				h.answerOne()
			}
		}
		var passed []string
		for _, step := range h.run.Steps {
			if step.Status == plan.Passed {
				passed = append(passed, step.Step)
			} else if step.Status != plan.Failed && step.Status != plan.Blocked {
				t.Fatalf("%s is left %s", step.Step, step.Status)
			}
		}
		if merged := slices.Sorted(slices.Values(h.run.Merged())); !slices.Equal(merged, passed) || h.run.Cost != h.spent {
			t.Fatalf("merged %v of %v, and counted %v of %v", merged, passed, h.run.Cost, h.spent)
		}
	})
}
