package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/host/daemon"
	"github.com/reeve/reeve/internal/host/machine"
	"github.com/reeve/reeve/internal/sys/text"
)

// background completes a place for the background host, which reads its settings afresh for it.
func (a *app) background(place api.Place, cfg *machine.Setup) api.Place {
	place = a.Place(place)
	place.Dir, place.Visit = cfg.Paths.Dir, chat.NewID("vis")
	return place
}

// detachedJob leaves a job to the background host. It returns once the job has
// begun, so that a mistake in the command is reported here and not later.
func (a *app) detachedJob(ctx context.Context, f *jobFlags) error {
	if err := f.settle(); err != nil {
		return err
	}
	if err := a.enterWorktree(ctx, &f.sessionFlags); err != nil {
		return err
	}
	cfg, err := a.Config()
	if err != nil {
		return err
	}
	hosts, err := a.Hosts()
	if err != nil {
		return err
	}
	f.place.Audience = api.Nobody
	place := a.background(f.place, cfg)
	conn := hosts.Own(place)
	if f.session != "" && !f.fork { // it may be another shell's, or a server's
		conn = hosts.Join(ctx, f.session, place)
	}
	feed, err := conn.Subscribe(ctx, api.Follow{Skip: []string{string(chat.MessageEvent), string(chat.EpochEvent)}})
	if err != nil {
		return err
	}
	defer feed.Close()
	warnings, err := api.Warnings.Do(ctx, conn, api.None{})
	if err != nil {
		return err
	}
	a.Warn(warnings...)
	top, err := f.open(ctx, conn)
	if err != nil {
		return err
	}
	job := f.job(top)
	if _, err = api.Start.Do(ctx, conn, job); err == nil {
		err = a.awaitBeginning(ctx, feed, job)
	}
	if err != nil {
		_, _ = api.Leave.Do(ctx, conn, top.ID) // at worst, an empty session stays
		return err
	}
	if f.format == "json" {
		return a.PrintJSON(map[string]string{"sessionID": top.ID})
	}
	_, err = fmt.Fprintln(a.Stdout, top.ID)
	return err
}

// awaitBeginning returns once a job's prompt is in the log, or it waits behind another, or with the error that ended it.
func (a *app) awaitBeginning(ctx context.Context, feed api.Feed, job api.Job) error {
	for {
		events, err := feed.Next(ctx)
		if err != nil {
			return err
		}
		for _, event := range events {
			own := event.Session == job.Prompt.Session
			if notice, ok := chat.NoticeEvent.Of(event); ok && own {
				a.Warn(notice)
			}
			if state, _ := chat.StateEvent.Of(event); own && state == chat.Executing {
				return nil
			}
			if state, _ := api.JobEvent.Of(event); state.ID == job.ID && state.State != api.Started {
				return state.Err()
			}
			if event.Kind == string(api.ConnectedEvent) {
				return errors.New("the background host ended before the job began; try again")
			}
		}
	}
}

func (a *app) psCommand() *cobra.Command {
	c := &cobra.Command{Use: "ps", Short: "List the sessions that are at work in the background, in every project", Args: cobra.NoArgs}
	show := a.ListingOr(c, "Nothing is at work in the background.")
	c.RunE = func(c *cobra.Command, _ []string) error {
		hosts, err := a.Hosts()
		if err != nil {
			return err
		}
		live, unanswered := hosts.Live(c.Context())
		slices.SortStableFunc(live, func(a, b daemon.Work) int { return a.Compare(b.Activity) })
		return errors.Join(printLive(live, show), unanswered)
	}
	return c
}

func printLive(live []daemon.Work, show kit.Show) error {
	type entry struct {
		ID        string  `json:"id"`
		State     string  `json:"state"`
		Title     string  `json:"title"`
		Directory string  `json:"directory"`
		Branch    string  `json:"branch"`
		Since     int64   `json:"since"`
		Queued    int     `json:"queued"`
		Cost      float64 `json:"cost"`
	}
	entries, rows := []entry{}, [][]string{{"ID", "STATE", "SINCE", "COST", "BRANCH", "FOLDER", "TITLE"}}
	for _, w := range live {
		s := w.Session
		entries = append(entries, entry{s.ID, w.State(), s.Title, s.Directory, w.Branch, w.Since, w.Queued, w.Cost})
		rows = append(rows, []string{s.ID, w.State(), kit.When(w.Since), kit.Dollars(w.Cost), cmp.Or(w.Branch, "-"), s.Directory, s.Title})
	}
	return show(entries, rows)
}

// findWork returns a session's work in the background, or nil.
func (a *app) findWork(ctx context.Context, id string) (*daemon.Work, error) {
	hosts, err := a.Hosts()
	if err != nil {
		return nil, err
	}
	return hosts.Find(ctx, id)
}

// atRest returns a session that no background host is at work on, and a connection that can read it.
func (a *app) atRest(ctx context.Context, id string) (s chat.Session, conn api.Conn, err error) {
	cfg, err := a.Machine()
	if err != nil {
		return s, nil, err
	}
	h, err := a.Host(host.Options{Config: cfg.Config})
	if err != nil {
		return s, nil, err
	}
	conn = h.Connect(api.Place{})
	s, err = api.Session.Do(ctx, conn, id)
	if err == nil && s.State == chat.Executing {
		err = api.Errorf(api.Busy, "session %s is at work in a `reeve run` or an editor, and not in the background", id)
	}
	return s, conn, err
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop ID", Short: "Stop a session's work in the background", Args: kit.OneSession,
		RunE: func(c *cobra.Command, args []string) error {
			ctx, id := c.Context(), args[0]
			said, err := a.stop(ctx, id)
			if err == nil {
				fmt.Fprintln(a.Stderr, text.Clean(said))
			}
			return err
		},
	}
}

func (a *app) stop(ctx context.Context, id string) (said string, err error) {
	work, err := a.findWork(ctx, id)
	if err != nil {
		return "", err
	}
	if work != nil {
		_, err = api.Interrupt.Do(ctx, work.Client(), id)
		return "Stopped. To carry on: reeve -s " + id, err
	}
	_, conn, err := a.atRest(ctx, id)
	if err != nil {
		return "", err
	}
	backlog, err := api.Waiting.Do(ctx, conn, id)
	if err != nil || len(backlog.CutOff) == 0 {
		return "It was not at work.", err
	}
	_, err = api.Drop.Do(ctx, conn, id)
	return backlog.ListCutOff() + "\nThey are dropped now.", err
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "resume ID", Short: "Carry on in the background with the jobs that were cut off when their host ended", Args: kit.OneSession,
		RunE: func(c *cobra.Command, args []string) error {
			hosts, err := a.Hosts()
			if err != nil {
				return err
			}
			_, err = api.Resume.Do(c.Context(), hosts.Join(c.Context(), args[0], api.Place{Visit: chat.NewID("vis")}), args[0])
			return err
		},
	}
}

func (a *app) waitCommand() *cobra.Command {
	var f jobFlags
	c := &cobra.Command{
		Use: "wait ID", Short: "Wait for a session's work in the background, print it, and exit as `run` would have", Args: kit.OneSession,
		RunE: func(c *cobra.Command, args []string) error { return a.wait(c.Context(), args[0], &f) },
	}
	eventsFlag(c, &f.format)
	return c
}

func (a *app) wait(ctx context.Context, id string, f *jobFlags) error {
	for {
		work, err := a.findWork(ctx, id)
		if err != nil {
			return err
		}
		if work == nil {
			break
		}
		client := work.Client()
		_, _ = api.Wait.Do(ctx, client, api.JobRef{Session: id}) // the log tells how it ended, even if the host has died
		_ = client.Close()
	}
	top, conn, err := a.atRest(ctx, id)
	if err != nil {
		return err
	}
	events, err := api.Events.Do(ctx, conn, id)
	if err != nil {
		return err
	}
	backlog, err := api.Waiting.Do(ctx, conn, id)
	if err != nil {
		return err
	}
	events, outcome, found := lastJob(events)
	if len(backlog.CutOff) > 0 {
		a.Warn(backlog.ListCutOff())
	}
	switch {
	case len(backlog.CutOff) > 0 && !backlog.Overtaken:
		if outcome.Error != "" && outcome.Kind != api.Interrupted { // a job that was resumed could not begin
			a.Warn(outcome.Error)
		}
		outcome.Ending = api.Ending{Kind: api.Failed, Error: "the work was cut off, because its host ended\nTo carry on: reeve resume " + id}
	case !found && top.State == chat.Interrupted:
		outcome.Ending = api.Ending{Kind: api.Failed, Error: "the work was cut off, because its process ended\nTo carry on: reeve -s " + id}
	case !found:
		return api.Usagef("the last work of session %s was not done in the background, or its host was killed just as it ended; `reeve receipt %s` shows what it proved", id, id)
	}
	f.prompt.Schema = outcome.Reply.Structured
	out := a.newHeadless(f)
	out.encoder.Session, out.progress.top = top, id
	for _, event := range events {
		event.Session = id // a fork's events may name its original
		if r, ok := receipt.Event.Of(event); ok {
			outcome.Reply.Receipt = r
		}
		out.print(event)
	}
	err = outcome.Err()
	if outcome.Kind == api.Interrupted {
		err = kit.Interruption(syscall.SIGINT)
	}
	if outcome.Kind == api.Interrupted || outcome.Kind == api.Halted {
		err = fmt.Errorf("%w\nTo carry on: reeve -s %s", err, id)
	}
	return out.finish(outcome.Reply, deliver(receipt.Options{Require: outcome.Require}, outcome.Reply.Receipt, err))
}

// lastJob returns the events of a session's last job, and its outcome if one was logged.
func lastJob(log []chat.Event) (events []chat.Event, outcome api.Outcome, found bool) {
	for _, event := range log {
		ended, isOutcome := api.OutcomeEvent.Of(event)
		switch {
		case event.Kind == "prompt", isOutcome && found: // a job that failed early logged no prompt
			events, outcome, found = nil, ended, isOutcome
		case isOutcome:
			outcome, found = ended, true
		case !found:
			events = append(events, event)
		}
	}
	return events, outcome, found
}
