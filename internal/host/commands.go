package host

import (
	"context"
	"encoding/json"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/provider"
)

// table returns the handler of every command.
func (h *Host) table() commands {
	t := commands{}
	h.workCommands(t)
	h.sessionCommands(t)
	h.proofCommands(t)
	h.projectCommands(t)
	repositoryCommands(t)
	itself := func(id string) string { return id }
	forward(h, t, api.Interrupt, itself)
	forward(h, t, api.Withdraw, itself)
	forward(h, t, api.Steer, func(w api.Words) string { return w.ID })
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
	stored(t, api.Unstarted, func(id string) ([]api.Job, error) {
		jobs, _ := h.unstarted(id)
		return jobs, nil
	})
	query(t, api.Backoff, (*project).backoff)

	act(t, api.Steer, (*project).steer)
	query(t, api.Withdraw, func(p *project, id string) ([]string, error) { return p.holding(id).Withdraw(id) })
	query(t, api.Note, (*project).note)
	act(t, api.Background, func(p *project, id string) error {
		p.holding(id).SendToBackground(id)
		return nil
	})

	onHost(t, api.Asks, h.listAsks)
	onHost(t, api.Answer, func(_ context.Context, c *conn, answer chat.Answer) (api.None, error) {
		return api.None{}, h.asks.answer(c.reach(), answer)
	})

	query(t, api.Tasks, func(p *project, id string) ([]api.NestedTask, error) { return p.holding(id).tasks(id, 0) })
	act(t, api.SteerTask, func(p *project, w api.Words) error { return p.holding(w.ID).SteerTask(w.ID, w.Text) })
	act(t, api.CancelTask, func(p *project, id string) error { return p.holding(id).CancelTask(id) })
}

func (h *Host) sessionCommands(t commands) {
	stored(t, api.Session, h.records.Session)
	stored(t, api.Family, h.records.Family)
	stored(t, api.Children, h.records.Children)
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
	get(t, api.Halts, (*project).Halts)

	act(t, api.Edit, (*project).edit)
	query(t, api.Fork, func(p *project, w api.Words) (chat.Session, error) { return p.Fork(w.ID, w.Text) })
	query(t, api.Leave, (*project).leave)
	act(t, api.Release, (*project).release)
	act(t, api.Delete, (*project).delete)
	query(t, api.Export, (*project).Export)
	act(t, api.Import, (*project).importSession)
	query(t, api.ImportFrom, (*project).ImportFrom)
	get(t, api.Importable, func(p *project) ([]api.Offer, error) { return p.Importable(), nil })
	onProject(t, api.Collect, (*project).Collect)

	query(t, api.Undo, func(p *project, in api.Rewinding) (api.Rewound, error) {
		return p.rewind(in.Session, func() (api.Rewound, error) { return p.Undo(in.Session, in.Rewind) })
	})
	query(t, api.Redo, func(p *project, id string) (api.Rewound, error) {
		return p.rewind(id, func() (api.Rewound, error) { return p.Redo(id) })
	})
	act(t, api.Cut, func(p *project, at api.Point) error {
		return p.atRest(at.Session, func() error { return p.Cut(at.Session, at.Message, at.Part) })
	})
	query(t, api.Diff, func(p *project, w api.Words) ([]opencode.FileDiff, error) { return p.Diff(w.ID, w.Text) })
}

func (h *Host) proofCommands(t commands) {
	act(t, api.Check, (*project).addCheck)
	query(t, api.Receipt, (*project).Receipt)
	onProject(t, api.Prove, (*project).prove)
	onProject(t, api.Recheck, (*project).recheck)
	query(t, api.Vouched, (*project).vouched)
	get(t, api.Lessons, (*project).Lessons)
	act(t, api.DeleteLesson, (*project).DeleteLesson)

	onProject(t, api.LoadPlan, (*project).LoadPlan)
	query(t, api.Plans, (*project).Plans)
	query(t, api.FindPlan, (*project).FindPlan)
	onProject(t, api.Patches, func(p *project, ctx context.Context, _ api.None) ([]plan.Patch, error) { return p.Patches(ctx) })
	onProject(t, api.FindPatch, (*project).Patch)
	act(t, api.DropPatch, (*project).DropPatch)
	query(t, api.TreeDiff, func(p *project, in api.Trees) ([]plan.FileDiff, error) { return p.TreeDiff(in.Base, in.Tree) })
}

func (h *Host) projectCommands(t commands) {
	get(t, api.Locate, func(p *project) (api.Paths, error) { return p.Config.Paths, nil })
	onHost(t, api.Projects, h.listProjects)
	get(t, api.Describe, (*project).describe)
	get(t, api.Welcome, func(p *project) ([]string, error) { return p.PickedUp(), nil })
	get(t, api.Warnings, func(p *project) ([]string, error) { return p.Warnings(), nil })
	onProject(t, api.Files, (*project).ListFiles)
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
	onProject(t, api.Models, (*project).models)
	query(t, api.KnownModels, func(_ *project, id string) ([]api.Model, error) { return describeModels(provider.Listed(id)), nil })
	onProject(t, api.FindModel, (*project).findModel)
	onProject(t, api.RecentModels, (*project).recentModels)
	act(t, api.Remember, (*project).RememberModel)
	onProject(t, api.LocalModels, (*project).localModels)

	get(t, api.Audit, (*project).Audit)
	get(t, api.Approvals, func(p *project) ([]api.Approval, error) { return p.Approvals().List() })
	act(t, api.Revoke, func(p *project, revoked api.Approval) error {
		_, err := p.Approvals().Revoke(func(a api.Approval) bool { return a == revoked })
		return err
	})

	onProject(t, api.MCP, func(p *project, ctx context.Context, _ api.None) ([]api.MCPStatus, error) {
		return p.MCP(ctx, true), nil
	})
	onProject(t, api.MCPPrompts, func(p *project, ctx context.Context, _ api.None) ([]api.CommandInfo, error) {
		return p.MCPCommands(ctx), nil
	})
	onProject(t, api.Reconnect, func(p *project, ctx context.Context, name string) (api.None, error) {
		return api.None{}, p.ReconnectMCP(ctx, name)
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

func repositoryCommands(t commands) {
	get(t, api.Where, func(p *project) (api.Whereabouts, error) { return p.Whereabouts(), nil })
	onProject(t, api.Compare, (*project).Compare)
	onProject(t, api.Worktrees, (*project).Worktrees)
	onProject(t, api.FindWorktree, (*project).FindWorktree)
	onProject(t, api.OpenWorktree, (*project).OpenWorktree)
	onProject(t, api.FinishWorktree, (*project).FinishWorktree)
}

// stored adds a question about a session that the store alone answers.
func stored[Out any](t commands, command api.Command[string, Out], do func(id string) (Out, error)) {
	onHost(t, command, func(_ context.Context, _ *conn, id string) (Out, error) { return do(id) })
}
