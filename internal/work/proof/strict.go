package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	lockedReason   = "strict mode keeps the project read-only until you have called criteria and then strategy"
	ownershipNudge = "reeve is in strict mode. Before you finish, call verify with ownership: your approach, the alternatives, and whether you stand by it."
	learnNudge     = "reeve ran the checks, and they pass. Call learn with any lessons for later jobs, and a summary of 8 to 24 words."
)

// enter returns the event, if there is one, that moves the job to a phase.
func (j *Case) enter(phase receipt.Phase) []chat.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.Mode != receipt.Strict || j.stage.Phase == phase || j.locked && phase > receipt.Plan {
		return nil
	}
	if j.stage.Phase = phase; j.stage.Depth == "" {
		j.stage.Depth = receipt.Full
	}
	return []chat.Event{receipt.PhaseEvent.New(j.stage)}
}

// minimal returns the event that says that a strict job turned out to be no work.
func (j *Case) minimal() []chat.Event {
	if j.Mode != receipt.Strict || j.scope.Log == nil || j.declared() && !j.reopened {
		return nil
	}
	return []chat.Event{receipt.PhaseEvent.New(receipt.Stage{Depth: receipt.Minimal, Phase: receipt.Observe})}
}

// startAfresh makes a follow-up a job of its own, if the model brings only new
// criteria before it has changed anything.
func (j *Case) startAfresh(ctx context.Context, a criteriaArgs) error {
	if !j.reopened {
		return nil
	}
	j.reopened = false
	changes, err := j.changes(ctx, nil, nil)
	amends := slices.ContainsFunc(a.Criteria, func(p proposal) bool { return j.find(p.ID) != nil || len(p.BlockedBy) > 0 })
	if err != nil || amends || len(a.Criteria) == 0 || len(changes)+len(a.Drop) > 0 {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.criteria = slices.DeleteFunc(j.criteria, func(c *receipt.Criterion) bool { return c.Owner == receipt.Model })
	j.planned, j.locked, j.stage = false, true, receipt.Stage{}
	j.examiner.Locked = true
	return nil
}

// lockedOut reports whether a command's output suggests that it failed to write to a locked project.
func lockedOut(output string) bool {
	output = strings.ToLower(output)
	return strings.Contains(output, "protect") || strings.Contains(output, "read-only")
}

// unlock lets changes through once there are criteria and a strategy.
func (j *Case) unlock() []chat.Event {
	if !j.declared() {
		return nil
	}
	if !j.planned {
		return j.enter(receipt.Think)
	}
	j.mu.Lock()
	wasLocked := j.locked
	j.locked = false
	j.mu.Unlock()
	if !wasLocked {
		return nil
	}
	return j.enter(receipt.Plan)
}

type strategyArgs struct {
	Strategy    string   `json:"strategy,omitempty"`
	Agents      []string `json:"agents,omitempty"`
	Skills      []string `json:"skills,omitempty"`
	Thinking    choices  `json:"thinking,omitempty"`
	Others      prose    `json:"others,omitempty" desc:"One reason for all the thinking skills that you leave out."`
	Timing      string   `json:"timing,omitempty" enum:"fast,standard,deep"`
	Pattern     string   `json:"pattern,omitempty" enum:"specialist,pair,tdd,escalation,tournament,gate,pipeline,fan-out,fan-in"`
	Sequence    prose    `json:"sequence,omitempty"`
	Quality     prose    `json:"quality,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	Estimate    prose    `json:"estimate,omitempty"`
}

// choices are what a model says of each thinking skill. In their place it may write one reason for using none.
type choices map[string]choice

// anyOther is the key of such a reason.
const anyOther = "*"

// UnmarshalJSON implements [json.Unmarshaler].
func (c *choices) UnmarshalJSON(data []byte) error {
	var reason string
	if json.Unmarshal(data, &reason) != nil {
		return json.Unmarshal(data, (*map[string]choice)(c))
	}
	if json.Unmarshal([]byte(reason), (*map[string]choice)(c)) != nil { // some models send an object as a string
		*c = choices{anyOther: {Reason: reason}}
	}
	return nil
}

type choice struct {
	Include bool   `json:"include,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

type learnArgs struct {
	Lessons []string `json:"lessons,omitempty" desc:"Facts about this project that would save a later job time."`
	Summary string   `json:"summary,omitempty" desc:"8 to 24 words."`
}

func (j *Case) strictTools() []*tool.Tool {
	doc := "Say how you will work; call again to revise it. thinking names those that you will use of: " + strings.Join(j.thinkingSkills(), ", ") + "."
	return []*tool.Tool{
		tool.New(tool.Spec[strategyArgs]{Name: "strategy", Effect: chat.Proves, Doc: doc, Run: j.plan}),
		tool.New(tool.Spec[learnArgs]{Name: "learn", Effect: chat.Proves, Doc: "Close the job, after verify.", Run: j.learn}),
	}
}

// thinkingSkills names those that the settings leave installed.
func (j *Case) thinkingSkills() []string {
	return slices.DeleteFunc(agent.ThinkingSkills(), func(name string) bool {
		_, err := j.prover.Runtime.Roster.SkillForModel(name)
		return err != nil
	})
}

func (j *Case) plan(_ context.Context, call *tool.Call, a strategyArgs) (tool.Result, error) {
	if !j.declared() {
		return tool.Result{}, errors.New("criteria come first: call criteria, then strategy")
	}
	if err := j.validateStrategy(a); err != nil {
		return tool.Result{}, fmt.Errorf("%w\nCorrect that and call strategy again", err)
	}
	decision, reply := "Strategy: "+a.Strategy, "Recorded; you may change files now."
	if len(a.Constraints) > 0 {
		decision += " Constraints: " + strings.Join(a.Constraints, "; ")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Thinking)) {
		if a.Thinking[name].Include {
			reply += " Load the skill " + name + "."
		}
	}
	j.planned = true
	events := append(j.unlock(), chat.DecisionEvent.New(call.Workspace.Rights().Mask(text.Line(decision, 1000))), receipt.ChecklistEvent.New(j.checklist()))
	return tool.Result{Text: reply, Title: text.Line(a.Strategy, 100), Events: events}, nil
}

func (j *Case) validateStrategy(a strategyArgs) error {
	roster, thinking := j.prover.Runtime.Roster, j.thinkingSkills()
	var faults []error
	if strings.TrimSpace(a.Strategy) == "" {
		faults = append(faults, errors.New("strategy is empty"))
	}
	for _, name := range a.Agents {
		_, err := roster.Agent(name)
		faults = append(faults, err)
	}
	for _, name := range a.Skills {
		_, err := roster.SkillForModel(name)
		faults = append(faults, err)
	}
	for name, c := range a.Thinking {
		if name != anyOther && !slices.Contains(thinking, name) && (c.Include || !slices.Contains(agent.ThinkingSkills(), name)) {
			faults = append(faults, fmt.Errorf("%s is not among the thinking skills: %s", name, strings.Join(thinking, ", ")))
		}
	}
	unexplained := slices.DeleteFunc(thinking, func(name string) bool {
		c, named := a.Thinking[name]
		return c.Include || strings.TrimSpace(c.Reason) != "" || j.planned && !named
	})
	explainsAll := strings.TrimSpace(string(a.Others)+a.Thinking[anyOther].Reason) != "" || a.Timing == "fast"
	if len(unexplained) > 0 && !explainsAll {
		faults = append(faults, errors.New("give others, one reason for leaving out: "+strings.Join(unexplained, ", ")))
	}
	return errors.Join(faults...)
}

func (j *Case) learn(_ context.Context, call *tool.Call, a learnArgs) (tool.Result, error) {
	if j.account.Ownership == nil && j.account.Blocked == "" {
		return tool.Result{}, errors.New("verify comes first: call it with ownership, then learn")
	}
	if n := len(strings.Fields(a.Summary)); n < 8 || n > 24 {
		return tool.Result{}, fmt.Errorf("the summary has %s; call again with 8 to 24", text.Count(n, "word"))
	}
	if err := j.keep(a.Lessons...); err != nil {
		return tool.Result{}, err
	}
	j.learned, j.account.Summary = true, strings.TrimSuffix(text.Line(call.Workspace.Rights().Mask(a.Summary), 300), ".")
	return tool.Result{Text: "Kept. Finish with your report.", Title: j.account.Summary, Events: j.enter(receipt.Learn)}, nil
}
