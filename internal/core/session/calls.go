package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

// maxCutShort ends a model that never learns to fit the output limit: each such reply costs the most that one can.
const maxCutShort = 6

var (
	errCutShort = errors.New("the reply reached the output limit before this call was complete, so it was not run; send it again in smaller pieces")
	errNotRun   = errors.New("not run: the session was stopped first")
	errNoSteps  = errors.New("not run: this agent has used all its steps")
)

// runCalls answers every call of a reply. Neighbours that are parallel run at
// once; any other call waits for those before it, and runs alone.
func (r *run) runCalls(ctx context.Context, reply *chat.Message, last bool) (hook.Outcome, error) {
	calls := reply.Calls()
	outs, errs := make([]hook.Outcome, len(calls)), make([]error, len(calls))
	var parallel sync.WaitGroup
	var veto error
	for i, call := range calls {
		t := r.tool(call.Tool)
		switch {
		case last:
			veto = errNoSteps
		case reply.Finish == chat.FinishLength && i == len(calls)-1:
			veto = errCutShort
		}
		if t != nil && t.Parallel && len(calls) > 1 {
			veto := veto
			parallel.Go(func() { outs[i], errs[i] = r.answer(ctx, t, *call, veto) })
			continue
		}
		parallel.Wait()
		if outs[i], errs[i] = r.answer(ctx, t, *call, veto); errs[i] != nil || outs[i].Action == hook.Halt {
			veto = errNotRun
		}
	}
	parallel.Wait()
	next := hook.Outcome{Action: hook.Continue}
	if last {
		next.Action = hook.Proceed
	} else if len(outs) == 1 && outs[0].Action == hook.Finish {
		next.Action = hook.Finish
	}
	if r.cutShort++; reply.Finish != chat.FinishLength {
		r.cutShort = 0
	} else if r.cutShort >= maxCutShort {
		next = hook.Outcome{Action: hook.Halt, Reason: fmt.Sprintf("a loop: %d replies in a row reached the model's output limit", r.cutShort)}
	}
	for _, out := range outs {
		if out.Action == hook.Halt {
			next = out
		}
	}
	return next, cmp.Or(errs...)
}

// answer runs one call, unless there is a veto, and logs its result. Whatever
// goes wrong with the call is the model's to hear; the error is the run's own.
func (r *run) answer(ctx context.Context, t *tool.Tool, call chat.Call, veto error) (hook.Outcome, error) {
	if ctx.Err() != nil {
		veto = errNotRun
	}
	r.Publish(chat.CallEvent.New(call))
	m := chat.NewMessage(chat.Tool)
	if t != nil {
		call.Tool, call.Args = t.Name, t.Mend(&r.scope, call.Args)
	}
	called := call.Tool
	if t != nil && t.Forward != nil {
		if to, args := t.Forward(call.Args); to != nil {
			t, call.Tool, call.Args = to, to.Name, to.Mend(&r.scope, args)
		}
	}
	in := hook.Calling{Scope: r.scope, Call: &call}
	in.Workspace = in.Workspace.During(call.Tool, call.ID)
	if t != nil {
		in.Effect = t.Effect
	}

	result, before, failure := tool.Result{Err: veto}, hook.Outcome{}, error(nil)
	if veto == nil {
		result, before, failure = r.execute(ctx, t, &in)
	}
	if result.Err != nil {
		result.Text = strings.TrimSuffix(result.Err.Error()+"\n"+result.Text, "\n")
	}
	mask := in.Workspace.Rights().Mask
	result.Text = mask(result.Text)
	masked := result.Text

	done := hook.Called{Scope: in.Scope, Call: in.Call, Effect: in.Effect, Result: &result}
	after, err := r.chain(ctx, &done)
	if result.Text != masked {
		result.Text = mask(result.Text)
	}
	fill(m, &done)
	m.Result.Tool = called // Gemini pairs a result with its call by name
	events := append([]chat.Event{chat.MessageEvent.New(m)}, result.Events...)
	err = cmp.Or(failure, err, r.Record(append(append(events, before.Events...), after.Events...)...))
	if before.Action == hook.Halt {
		return before, err
	}
	if result.Halt != "" {
		return hook.Outcome{Action: hook.Halt, Reason: result.Halt}, err
	}
	return after, err
}

// execute takes a call through validation, the pre-tool hooks and the gate to the tool.
func (r *run) execute(ctx context.Context, t *tool.Tool, in *hook.Calling) (result tool.Result, out hook.Outcome, err error) {
	call, rights := in.Call, in.Workspace.Rights()
	if t == nil {
		result.Err = fmt.Errorf("there is no tool named %q; use one of: %s", call.Tool, r.offered())
		return result, out, nil
	}
	args := call.Args
	bound, invalid := t.Bind(args)
	if invalid == nil {
		if out, err = r.chain(ctx, in); call.Args != args {
			bound, invalid = t.Bind(call.Args)
		}
	}
	switch {
	case err != nil || invalid != nil:
		result.Err = cmp.Or(err, invalid)
	case out.Action != hook.Proceed:
		result.Err = errors.New(out.Reason)
	default:
		if result.Err = rights.Check(ctx, call.ID, r.needs(t, bound, in)...); result.Err == nil {
			result = r.invoke(ctx, bound, &tool.Call{Scope: in.Scope, ID: call.ID})
		}
	}
	return result, out, err
}

// needs lists what the gate must allow before a tool starts.
func (r *run) needs(t *tool.Tool, bound tool.Bound, in *hook.Calling) []policy.Request {
	if r.granted(t) && in.Ask == "" {
		return nil
	}
	needs := bound.Needs
	// A tool that is wholly denied, or that a hook has doubts about, is judged
	// here even if it would otherwise leave that to the workspace.
	if in.Ask != "" || !in.Workspace.Rights().Offers(t.Name, t.Key) {
		needs = append(needs, policy.Request{Key: t.Key, Target: cmp.Or(in.Call.Subject(), "*"), Ask: in.Ask, Insist: in.Insist})
	}
	if t.Name != t.Key && !in.Workspace.Rights().Offers(t.Name, t.Key) { // the rule may be under its own name
		needs = append(needs, policy.Request{Key: t.Name, Target: "*"})
	}
	for i := range needs {
		needs[i].Tool = t.Name
	}
	return needs
}

// invoke keeps a fault in a tool from taking the session with it.
func (r *run) invoke(ctx context.Context, bound tool.Bound, call *tool.Call) (result tool.Result) {
	defer func() {
		if p := recover(); p != nil {
			r.rt.Logger.Error("tool panicked", "session", r.ID, "panic", p, "stack", string(debug.Stack()))
			result = tool.Result{Err: fmt.Errorf("the tool crashed (%v); try another way", p)}
		}
	}()
	result, err := bound.Run(ctx, call)
	if result.Err = err; err != nil && ctx.Err() != nil {
		result.Err = errors.New(chat.Unknown)
	}
	return result
}

// fill completes a tool message from the call's result.
func fill(m *chat.Message, in *hook.Called) {
	result, mask := in.Result, in.Workspace.Rights().Mask
	m.End = time.Now().UnixMilli()
	m.Parts = []chat.Part{chat.Text(strings.ToValidUTF8(in.Workspace.AsShown(result.Text), "\uFFFD"))}
	for _, file := range result.Files {
		m.Parts = append(m.Parts, chat.Part{Type: chat.FilePart, File: &file})
	}
	m.Result = &chat.Result{
		CallID: in.Call.ID, Tool: in.Call.Tool, Failed: result.Err != nil, Pinned: result.Pinned,
		Title: mask(result.Title), Touched: in.Workspace.Touched(),
	}
	if result.Detail == nil {
		return
	}
	// A detail that masking would break is better left out than shown.
	if detail, err := json.Marshal(result.Detail); err == nil {
		if masked := mask(string(detail)); masked == string(detail) || json.Valid([]byte(masked)) {
			m.Result.Detail = json.RawMessage(masked)
		}
	}
}
