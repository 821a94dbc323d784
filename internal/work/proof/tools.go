package proof

import (
	"context"
	_ "embed" // prompts
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/hooks/progress"
	"github.com/reeve/reeve/internal/sys/text"
)

var (
	//go:embed criteria.md
	criteriaDoc string
	//go:embed verify.md
	verifyDoc string
	//go:embed strict.md
	strictPrompt string
)

type verifyArgs struct {
	Ownership *ownership         `json:"ownership,omitempty"`
	Evidence  []quote            `json:"evidence,omitempty"`
	Diagnosis *receipt.Diagnosis `json:"diagnosis,omitempty"`
	Blocked   prose              `json:"blocked,omitempty"`
}

type ownership struct {
	Approach     prose `json:"approach,omitempty"`
	Alternatives prose `json:"alternatives,omitempty"`
	StandBy      *bool `json:"stand_by,omitempty"`
}

// quote is a model's evidence. Its source is taken from the log, whatever the model says.
type quote struct {
	ID      string `json:"id,omitempty"`
	Type    string `json:"type,omitempty" schema:"-"`
	Content string `json:"content,omitempty"`
}

func (q quote) kind() string {
	if slices.Contains([]string{check.TestOutput, check.FileContent, check.Screenshot, check.ManualCheck}, q.Type) {
		return q.Type
	}
	return check.ToolResult
}

type voiceArgs struct {
	Message string `json:"message"`
}

// tools returns those of the job's mode.
func (j *Case) tools() (tools []*tool.Tool) {
	if j.prover.Speak != nil {
		tools = append(tools, tool.New(tool.Spec[voiceArgs]{
			Name: "voice_notify", Effect: chat.Talks, Doc: "Say one short sentence aloud to the user. Once a reply at most.", Run: j.speak,
		}))
	}
	if j.Mode == receipt.Strict {
		tools = append(tools, j.strictTools()...)
	}
	if j.Mode != receipt.Off {
		tools = append(tools, criteriaTools(j.Mode == receipt.Strict, func(*tool.Scope) *Case { return j })...)
	}
	return tools
}

// criteriaTools returns criteria and verify. Outside strict mode, their schemas
// leave out what is only asked for there.
func criteriaTools(strict bool, jobOf func(*tool.Scope) *Case) []*tool.Tool {
	return []*tool.Tool{jobTool("criteria", criteriaDoc, strict, jobOf, (*Case).declare), jobTool("verify", verifyDoc, strict, jobOf, (*Case).verify)}
}

func jobTool[A any](name, doc string, strict bool, jobOf func(*tool.Scope) *Case, run func(*Case, context.Context, *tool.Call, A) (tool.Result, error)) *tool.Tool {
	spec := tool.Spec[A]{Name: name, Effect: chat.Proves, Doc: doc, Needs: tool.ThroughWorkspace[A], Offer: func(s *tool.Scope) bool { return offered(strict, s) }}
	if !strict {
		spec.Omit = []string{"intent", "ownership"}
	}
	spec.Run = func(ctx context.Context, call *tool.Call, args A) (tool.Result, error) {
		if !offered(strict, &call.Scope) {
			return tool.Result{}, errors.New("this agent's rules deny criteria and verify; go on without them")
		}
		j := jobOf(&call.Scope)
		j.use(&call.Scope)
		j.examiner.Runner.Live = func(output string) {
			if j.away.Load() == nil {
				call.Output(output)
			}
		}
		return run(j, ctx, call, args)
	}
	return tool.New(spec)
}

// offered follows the agent's rules, except that strict mode cannot work without its tools.
func offered(strict bool, s *tool.Scope) bool {
	return strict || s.Workspace.Rights().Offers("criteria", "criteria") && s.Workspace.Rights().Offers("verify", "verify")
}

func (j *Case) verify(ctx context.Context, call *tool.Call, a verifyArgs) (result tool.Result, err error) {
	if err := j.hear(a); err != nil {
		return result, err
	}
	if j.account.Blocked != "" {
		j.due = j.due || j.declared()
		result.Events = append(result.Events, progress.HoldEvent.New(j.prompt))
		result.Text, result.Title = "Noted, and there will be no retry. Tell the user what you need, then stop.", "blocked"
		return result, nil
	}
	if len(j.live()) == 0 {
		return result, errors.New("there is nothing to verify; declare criteria first")
	}
	if err := j.trackAndLook(ctx); err != nil {
		return result, err
	}
	var notes string
	for _, q := range a.Evidence {
		if err := j.attest(ctx, call.Log, q); err != nil {
			notes += fmt.Sprintf("\nThe quote for %s is not accepted: %v.", text.Line(q.ID, 64), err)
		}
	}
	if err := j.session.Record(j.enter(receipt.Verify)...); err != nil {
		return result, err
	}
	var atStart func(check.Check, check.Evidence) string
	examine := func(ctx context.Context) (err error) {
		if err = j.examine(ctx, true); err == nil {
			atStart, err = j.atStart(ctx)
		}
		return err
	}
	if ended, err := j.attend(ctx, examine); err != nil {
		return result, err
	} else if j.attempts = max(j.attempts, 1); !ended {
		return tool.Result{Text: inBackground + notes, Title: "in the background"}, nil
	}
	live := j.live()
	holding := slices.DeleteFunc(slices.Clone(live), func(c *receipt.Criterion) bool { return !c.Status.Holds() })
	if len(holding) == len(live) {
		notes += "\nWhether a test fails without your change is tried when you finish."
	}
	return tool.Result{Text: j.report(atStart) + notes, Title: fmt.Sprintf("%d of %d hold", len(holding), len(live))}, nil
}

// own readies a model's words for the receipt.
func (j *Case) own(words prose) string {
	return text.Line(j.rights.Mask(strings.TrimSpace(string(words))), 1000)
}

// hear records what the agent says of its work.
func (j *Case) hear(a verifyArgs) error {
	if o := a.Ownership; o != nil && (o.Approach != "" || o.StandBy != nil) {
		j.account.Ownership = &receipt.Ownership{Approach: j.own(o.Approach), Alternatives: j.own(o.Alternatives), StandBy: o.StandBy}
	}
	if d := a.Diagnosis; d != nil && d.Cause != "" {
		j.account.Diagnoses = append(j.account.Diagnoses, receipt.Diagnosis{Cause: j.own(prose(d.Cause)), Change: j.own(prose(d.Change))})
	}
	if j.account.Blocked = j.own(a.Blocked); j.Mode == receipt.Strict && j.account.Ownership == nil && j.account.Blocked == "" {
		return errors.New("ownership comes first in strict mode: call again with your approach, the alternatives, and whether you stand by it")
	}
	return nil
}

func (j *Case) speak(_ context.Context, call *tool.Call, a voiceArgs) (tool.Result, error) {
	reply := call.Log.LastReply()
	if reply == j.spokenIn {
		return tool.Result{}, errors.New("you have already spoken in this reply; go on")
	}
	j.spokenIn = reply
	j.prover.Speak(call.Workspace.Rights().Mask(a.Message))
	return tool.Result{Text: "Spoken.", Title: a.Message}, nil
}
