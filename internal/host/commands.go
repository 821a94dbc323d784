package host

import (
	"context"
	"encoding/json"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
)

// table returns the handler of every command.
func (h *Host) table() commands {
	t := commands{}
	h.workCommands(t)
	h.sessionCommands(t)
	h.proofCommands(t)
	h.projectCommands(t)
	h.repositoryCommands(t)
	return t
}

func (h *Host) workCommands(t commands) {
	query(t, api.Start, (*project).start)
	onHost(t, api.Wait, h.wait)
	onHost(t, api.Cancel, h.cancel)
	onHost(t, api.Live, h.live)
	query(t, api.Board, (*project).board)
	onHost(t, api.Interrupt, func(_ context.Context, _ *conn, id string) (api.None, error) {
		err := h.drivenElsewhere(id)
		h.interrupt(id)
		return api.None{}, err
	})
	stored(t, api.Holds, h.holds)
	stored(t, api.Waiting, h.backlog)
	onHost(t, api.Resume, h.resume)
	stored(t, api.Drop, func(id string) (api.None, error) { return api.None{}, h.drop(id) })
	query(t, api.Backoff, (*project).backoff)

	act(t, api.Steer, (*project).steer)
	query(t, api.Withdraw, (*project).withdraw)
	query(t, api.Note, (*project).note)
	act(t, api.Background, func(p *project, id string) error {
		p.holding(id).Crew.Detach(id)
		return nil
	})

	onHost(t, api.Asks, h.listAsks)
	onHost(t, api.Answer, func(_ context.Context, c *conn, answer chat.Answer) (api.None, error) {
		return api.None{}, h.asks.answer(c.reach(), answer)
	})

	query(t, api.Tasks, func(p *project, id string) ([]api.NestedTask, error) { return p.holding(id).tasks(id, 0) })
	act(t, api.SteerTask, func(p *project, w api.Words) error { return p.holding(w.ID).Crew.SteerTask(w.ID, w.Text) })
	act(t, api.CancelTask, func(p *project, id string) error { return p.holding(id).Crew.CancelTask(id) })
}

func (h *Host) sessionCommands(t commands) {
	stored(t, api.Session, h.records.Session)
	stored(t, api.Family, h.store.Family)
	stored(t, api.Children, h.store.Children)
	stored(t, api.Events, h.records.Events)
	query(t, api.Create, (*project).create)
	query(t, api.Find, (*project).Find)
	onProject(t, api.Sessions, func(p *project, ctx context.Context, l api.Listing) ([]chat.Session, error) {
		list := p.Sessions
		if l.Worktrees {
			list = p.WithWorktrees
		}
		if l.Search == "" {
			return list(l.Limit, l.Archived)
		}
		all, err := list(0, true)
		if err != nil {
			return nil, err
		}
		return p.Search(ctx, all, l.Search, l.Limit)
	})
	query(t, api.Load, (*project).load)
	query(t, api.Explain, (*project).Describe)
	query(t, api.Window, (*project).Window)
	query(t, api.Stats, func(p *project, in api.Period) (api.Statistics, error) { return p.Stats(in.Project, in.Since) })
	get(t, api.Halts, func(p *project) ([]api.Checkpoint, error) { return p.Store.Halts(p.Config.Paths.Root) })

	act(t, api.Edit, (*project).edit)
	query(t, api.Fork, (*project).fork)
	query(t, api.Leave, (*project).leave)
	act(t, api.Release, (*project).release)
	act(t, api.Delete, (*project).delete)
	query(t, api.Export, (*project).Export)
	stored(t, api.Transcript, h.records.Transcript)
	query(t, api.Import, (*project).importSession)
	query(t, api.ImportFrom, func(p *project, from string) (api.Imported, error) {
		return p.ImportFrom(from, p.Roster, p.SharedWorkspace().Rights().Mask)
	})
	get(t, api.Importable, func(p *project) ([]api.Offer, error) { return p.Importable(), nil })
	onProject(t, api.Collect, func(p *project, ctx context.Context, c api.Collection) (api.Collected, error) {
		return p.Retention.Collect(ctx, c)
	})

	query(t, api.Undo, func(p *project, in api.Rewinding) (api.Rewound, error) {
		return p.rewind(in.Session, func() (api.Rewound, error) { return p.Rewinder.Undo(in.Session, in.Rewind) })
	})
	query(t, api.Redo, func(p *project, id string) (api.Rewound, error) {
		return p.rewind(id, func() (api.Rewound, error) { return p.Rewinder.Redo(id) })
	})
	act(t, api.Cut, func(p *project, at api.Point) error {
		return p.atRest(at.Session, func() error { return p.Rewinder.Cut(at.Session, at.Message, at.Part) })
	})
	query(t, api.Diff, func(p *project, w api.Words) ([]opencode.FileDiff, error) {
		return p.Rewinder.Diff(w.ID, w.Text, false)
	})
}

func (h *Host) proofCommands(t commands) {
	act(t, api.Check, (*project).addCheck)
	query(t, api.Receipt, func(p *project, id string) (*receipt.Receipt, error) { return p.Prover.Receipt(id) })
	onProject(t, api.Prove, (*project).prove)
	onProject(t, api.Recheck, (*project).recheck)
	query(t, api.Vouched, (*project).vouched)
	get(t, api.Lessons, func(p *project) ([]api.Lesson, error) { return p.Store.Lessons(p.Config.Paths.Root) })
	act(t, api.DeleteLesson, func(p *project, id int64) error { return p.Store.DeleteLesson(p.Config.Paths.Root, id) })

	onProject(t, api.LoadPlan, func(p *project, ctx context.Context, path string) (*plan.Plan, error) {
		return p.Plans.Load(ctx, path)
	})
	query(t, api.Plans, func(p *project, id string) (plan.Runs, error) { return p.Plans.Runs(id) })
	query(t, api.FindPlan, func(p *project, id string) (*plan.Run, error) { return p.Plans.Find(id) })
	onProject(t, api.Patches, func(p *project, ctx context.Context, _ api.None) ([]plan.Patch, error) { return p.Plans.Patches(ctx) })
	onProject(t, api.FindPatch, func(p *project, ctx context.Context, prefix string) (plan.Patch, error) {
		return p.Plans.Patch(ctx, prefix)
	})
	act(t, api.DropPatch, func(p *project, patch plan.Patch) error { return p.Plans.DropPatch(patch) })
	query(t, api.TreeDiff, func(p *project, in api.Trees) ([]plan.FileDiff, error) { return p.Plans.TreeDiff(in.Base, in.Tree) })
}

func (h *Host) projectCommands(t commands) {
	get(t, api.Locate, func(p *project) (api.Paths, error) { return p.Config.Paths, nil })
	onHost(t, api.Projects, h.listProjects)
	get(t, api.Describe, (*project).describe)
	get(t, api.Welcome, (*project).welcome)
	get(t, api.Warnings, func(p *project) ([]string, error) { return p.Warnings(), nil })
	onProject(t, api.Files, func(p *project, ctx context.Context, id string) ([]string, error) {
		return p.Intake.ListFiles(ctx, id)
	})
	get(t, api.Effects, func(p *project) (chat.Effects, error) { return p.Effects(), nil })
	get(t, api.Sandbox, (*project).sandbox)

	get(t, api.Settings, func(p *project) (json.RawMessage, error) { return p.Config.JSON() })
	onHost(t, api.Configure, h.configure)
	onHost(t, api.SetKey, h.setKey)
	onHost(t, api.BeginSignIn, h.beginSignIn)
	onHost(t, api.PasteSignIn, h.pasteSignIn)
	onHost(t, api.AwaitSignIn, h.awaitSignIn)
	onHost(t, api.CancelSignIn, h.cancelSignIn)
	onHost(t, api.Dispose, h.dispose)

	get(t, api.Agents, (*project).agents)
	query(t, api.FindAgent, (*project).findAgent)
	get(t, api.Commands, (*project).commands)
	query(t, api.FindCommand, (*project).findCommand)
	get(t, api.Skills, (*project).skills)

	onProject(t, api.Resolve, (*project).resolve)
	onHost(t, api.Providers, providers)
	onProject(t, api.Models, (*project).models)
	query(t, api.KnownModels, func(_ *project, id string) ([]api.Model, error) { return describeModels(provider.Listed(id)), nil })
	onProject(t, api.FindModel, (*project).findModel)
	onProject(t, api.RecentModels, (*project).recentModels)
	act(t, api.Remember, func(p *project, ref chat.ModelRef) error { return config.RememberModel(p.Config.Paths.State, ref) })
	onProject(t, api.LocalModels, (*project).localModels)

	get(t, api.Audit, func(p *project) ([]api.AuditEntry, error) { return p.Gate.Audit() })
	get(t, api.Approvals, func(p *project) ([]api.Approval, error) { return p.Gate.Approvals.List() })
	act(t, api.Revoke, func(p *project, revoked api.Approval) error {
		_, err := p.Gate.Approvals.Revoke(func(a api.Approval) bool { return a == revoked })
		return err
	})

	onProject(t, api.MCP, func(p *project, ctx context.Context, _ api.None) ([]api.MCPStatus, error) {
		return p.MCP.Status(ctx, true), nil
	})
	onProject(t, api.MCPPrompts, (*project).mcpPrompts)
	onProject(t, api.Reconnect, func(p *project, ctx context.Context, name string) (api.None, error) {
		return api.None{}, p.MCP.Reconnect(ctx, name)
	})

	onHost(t, api.Log, func(ctx context.Context, _ *conn, entry api.LogEntry) (api.None, error) {
		h.Logger.Log(ctx, entry.Level, entry.Message, "service", entry.Service, "extra", entry.Extra)
		return api.None{}, nil
	})
	act(t, api.Announce, func(p *project, in api.Announcement) error {
		h.publish(p, in.Session, opencode.Announced.New(in.Event))
		return nil
	})
}

func (h *Host) repositoryCommands(t commands) {
	get(t, api.Where, func(p *project) (api.Whereabouts, error) { return p.Worktrees.Whereabouts(), nil })
	onProject(t, api.Compare, (*project).compare)
	onProject(t, api.Worktrees, func(p *project, ctx context.Context, _ api.None) ([]api.Worktree, error) {
		return p.Worktrees.List(ctx)
	})
	onProject(t, api.FindWorktree, func(p *project, ctx context.Context, name string) (api.Worktree, error) {
		return p.Worktrees.Find(ctx, name)
	})
	onProject(t, api.OpenWorktree, func(p *project, ctx context.Context, name string) (api.OpenedWorktree, error) {
		return p.Worktrees.Open(ctx, name)
	})
	onHost(t, api.FinishWorktree, h.finishWorktree)
}

// stored adds a question about a session that the store alone answers.
func stored[Out any](t commands, command api.Command[string, Out], do func(id string) (Out, error)) {
	onHost(t, command, func(_ context.Context, _ *conn, id string) (Out, error) { return do(id) })
}
