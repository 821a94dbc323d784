package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
)

var (
	// ErrTooDeep is returned when a delegation would pass delegation.max_depth.
	ErrTooDeep = errors.New("delegation is at its depth limit")
	// ErrNoAnswer is the failure of a child that ended without a word.
	ErrNoAnswer = errors.New("the agent ended without an answer")

	errNoPrompt = errors.New("the prompt is empty; say what the agent is to do")
)

const descriptionLength = 120

// Request describes a child agent's work. The caller has checked the parent's
// right to delegate to this agent, where a model chose it.
type Request struct {
	Description string // a few words, for screens and to name the result
	Prompt      string // with Resume, empty carries on from where the child stopped

	// Agent or Category says who does the work. With neither, a resumed child
	// stays what it was, and a new one is the general agent.
	Agent, Category string
	// Resume is the id of an earlier child of the same parent, to be continued.
	Resume string

	Skills []string
	Timing string // fast, standard (the default for a new child) or deep

	// Background queues the task, and has its result given to the parent's model.
	// Only a top session has background tasks.
	Background bool
	// Isolate gives the child a worktree, which is merged once its checks pass. Checks imply it.
	Isolate bool
	Checks  []check.Check
	// Patch is the unmerged work of the child that is resumed. It is found from Resume.
	Patch string
	// Planned work is in a plan of the user's, so delegation.max_agents does not count it.
	Planned bool

	// Input is for the child's run: its model, workspace, and extra tools, hooks
	// and prompt. Message, Agent, Parent and Observe are set here. A child with
	// extra tools may answer through those alone.
	Input session.Input
}

// Run is [Crew.Start], then [Handle.Wait].
func (c *Crew) Run(ctx context.Context, parent *tool.Scope, req Request) (api.Task, error) {
	h, err := c.Start(ctx, parent, req)
	if err != nil {
		return api.Task{}, err
	}
	return h.Wait(ctx)
}

// Start sets a child of a running session to work. It lasts no longer than ctx
// or the parent's run. An error means that nothing was started.
func (c *Crew) Start(ctx context.Context, parent *tool.Scope, req Request) (*Handle, error) {
	above, err := c.parentOf(parent)
	if err != nil {
		return nil, err
	}
	in, err := c.input(ctx, above, &req)
	if err != nil {
		return nil, err
	}
	s, err := c.openChild(parent, req, in.Agent)
	if err != nil {
		return nil, err
	}
	k := &child{
		session: s, in: in, before: s.Info(), earlier: len(s.Log().Events(string(api.TaskEvent))),
		promptID: parent.PromptID, workspace: parent.Workspace, calls: map[string]time.Time{},
	}
	k.handle = &Handle{progress: k.progress, unread: map[string]bool{}, task: api.Task{
		ID: s.ID, Description: req.Description, Agent: in.Agent.Name, Category: req.Category,
		Background: req.Background && parent.Level == 1, Isolated: req.Isolate || len(req.Checks) > 0,
		Checks: req.Checks, Patch: req.Patch,
	}}
	// Work under a background task queues too, or nesting would get round the limits.
	ancestor := c.Running(parent.SessionID)
	spec := job.Spec{Queued: k.handle.task.Background || ancestor != nil && ancestor.queued, Watched: true, Run: k.run}
	if k.handle.task.Isolated {
		spec.Run = k.isolated(*parent, req)
	}
	choice, _ := c.rt.ChooseModel(ctx, in.Model, in.Agent, parent.ModelRef()) // the child will report one that cannot be used
	spec.Model, k.handle.task.Model = choice.Ref, choice.Ref
	if err := c.launch(ctx, above, k.handle, spec, k.conclude); err != nil {
		s.Close()
		return nil, err
	}
	return k.handle, nil
}

// input resolves the names in req, and writes the child's first message.
func (c *Crew) input(ctx context.Context, parent *session.Session, req *Request) (in session.Input, err error) {
	in = req.Input
	in.Parent = parent
	if in.Agent, err = c.agentFor(req); err != nil {
		return in, err
	}
	req.Description = text.Line(cmp.Or(req.Description, in.Agent.Name), descriptionLength)
	if req.Prompt == "" && req.Resume != "" {
		return in, nil
	}
	if strings.TrimSpace(req.Prompt) == "" {
		return in, errNoPrompt
	}
	parts := []chat.Part{chat.Text(req.Prompt)}
	add := func(s string) { parts = append(parts, chat.Note(s)) }
	for _, name := range slices.Compact(slices.Sorted(slices.Values(req.Skills))) {
		skill, err := c.rt.Roster.SkillForModel(name)
		if err != nil {
			return in, err
		}
		rendered, err := handOver(ctx, parent.Scope(), in.Agent, skill)
		if err != nil {
			return in, err
		}
		add(rendered)
		in.Events = append(slices.Clip(in.Events), agent.SkillEvent.New(skill.Name))
	}
	if req.Resume == "" || req.Timing != "" {
		add(scope(req.Timing))
	}
	in.Message = chat.NewMessage(chat.User, parts...)
	return in, nil
}

// handOver returns a skill's text if the child may have it. The parent's own right
// to it has been judged, so an ask that both of them have is not put twice.
func handOver(ctx context.Context, parent *tool.Scope, child *agent.Agent, skill *agent.Skill) (string, error) {
	own, need := parent.Workspace.Rights(), policy.Request{Key: "skill", Target: skill.Name}
	rights := own.Child(parent.SessionID, child.Rules)
	if verdict := rights.Judge(need).Action; verdict == config.Deny || verdict != own.Judge(need).Action {
		if err := rights.Check(ctx, "", need); err != nil {
			return "", fmt.Errorf("%s may not have the skill %s, so delegate without it: %w", child.Name, skill.Name, err)
		}
	}
	return rights.Mask(skill.Render()), nil
}

func scope(timing string) string {
	switch timing {
	case "fast":
		return "## Scope\nTake the direct route, and answer in under 500 words."
	case "deep":
		return "## Scope\nBe thorough. There is no limit on the answer's length."
	default:
		return "## Scope\nDo what the task needs, and answer in under 1,500 words."
	}
}

// agentFor finds who does the work. For a resumed child it completes req from the last run.
func (c *Crew) agentFor(req *Request) (*agent.Agent, error) {
	if req.Agent != "" && req.Category != "" {
		return nil, errors.New("give subagent_type or category, not both")
	}
	if req.Resume != "" {
		last, err := c.lastRun(req.Resume)
		if err != nil {
			return nil, err
		}
		req.Description = cmp.Or(req.Description, last.Description)
		if last.Isolated && last.State != api.TaskCompleted { // its work is not in the project, and goes on where it is
			req.Isolate, req.Patch = true, last.Patch
			if len(req.Checks) == 0 {
				req.Checks = last.Checks
			}
		}
		if req.Category == "" && (req.Agent == "" || req.Agent == last.Agent) {
			req.Agent, req.Category = last.Agent, last.Category
		}
	}
	if req.Category != "" {
		req.Agent = ""
		return c.rt.Roster.ForCategory(req.Category)
	}
	return c.rt.Roster.Agent(cmp.Or(req.Agent, agent.General))
}

// lastRun returns the latest record of a child, from its parent's log.
func (c *Crew) lastRun(id string) (api.Task, error) {
	info, err := c.rt.Store.Session(id)
	if err != nil || info.ParentID == "" {
		return api.Task{}, unknownChild(id)
	}
	if parent := c.rt.Live(info.ParentID); parent != nil {
		for _, t := range slices.Backward(api.TaskEvent.All(parent.Log())) {
			if t.ID == id {
				return t, nil
			}
		}
	}
	return api.Task{ID: id, Agent: info.Agent}, nil
}

func unknownChild(id string) error {
	return fmt.Errorf("%q is not an agent that this session started; leave the id out to start a new one", id)
}

// openChild applies the limits, and creates or reopens the child's session.
func (c *Crew) openChild(parent *tool.Scope, req Request, a *agent.Agent) (*session.Session, error) {
	limits := c.rt.Config.Delegation
	if parent.Level > limits.MaxDepth {
		return nil, fmt.Errorf("%w (delegation.max_depth is %d)", ErrTooDeep, limits.MaxDepth)
	}
	if req.Resume != "" {
		if info, err := c.rt.Store.Session(req.Resume); err != nil || info.ParentID != parent.SessionID {
			return nil, unknownChild(req.Resume)
		}
		if c.Running(req.Resume) != nil {
			return nil, session.ErrBusy
		}
		return c.rt.Open(req.Resume)
	}
	c.mu.Lock()
	if !req.Planned {
		c.started[parent.PromptID]++
	}
	over := !req.Planned && c.started[parent.PromptID] > limits.MaxAgents
	c.mu.Unlock()
	if over {
		return nil, fmt.Errorf("this prompt has reached its limit of %s (delegation.max_agents); do the rest yourself", text.Count(limits.MaxAgents, "agent"))
	}
	return c.rt.Create(chat.Session{ParentID: parent.SessionID, Agent: a.Name, Title: fmt.Sprintf("%s (@%s subagent)", req.Description, a.Name)})
}
