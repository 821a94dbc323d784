package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// A shared host keeps each job in a file, which it holds locked until the job has
// ended. A file that nobody holds is a job whose host ended first. Such a job waits
// for the user to resume or drop it, since what came before it may be half done.

// keptJob is the content of such a file: an object, and a second one once the job has begun.
type keptJob struct {
	Place *api.Place `json:"place,omitempty"`
	Job   *api.Job   `json:"job,omitempty"`
	// Variables has a digest of each of [config.Variables] that was set for the job.
	Variables map[string]string `json:"variables,omitempty"`

	Began int64 `json:"began,omitempty"` // epoch milliseconds
	// CostBefore is what the session and its descendants had cost by then, if the job has a cost limit.
	CostBefore float64 `json:"costBefore,omitempty"`
	// Overtaken says that another job has begun since this one was cut off.
	Overtaken bool `json:"overtaken,omitempty"`

	path   string
	cutOff bool // its host has ended
	logged bool // its prompt is in the session's log
}

// keptPrefix starts the path of each of a session's files. An imported id may be any text, so it is hashed.
func (h *Host) keptPrefix(id string) string {
	return filepath.Join(h.Config.Paths.Data, "queued", fmt.Sprintf("%.16x-", sha256.Sum256([]byte(id))))
}

// lockKept keeps every other host, and this one, from changing the files of cut-off jobs.
func (h *Host) lockKept() (unlock func()) {
	folder, err := filesys.LockFolder(filepath.Dir(h.keptPrefix("")), syscall.LOCK_EX)
	if err != nil { // with no folder or no locks, no job counts as cut off
		return func() {}
	}
	return func() { h.report(folder.Close()) }
}

// keep stores a job, with the terms that it was given on.
func (h *Host) keep(t *turn, job api.Job) error {
	if !h.Shared {
		return nil
	}
	path := fmt.Sprintf("%s%020d.json", h.keptPrefix(t.session), t.asked.UnixNano())
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := filesys.Lock(path, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	err = json.NewEncoder(file).Encode(keptJob{Place: &t.project.conn.place, Job: &job, Variables: t.project.variables()})
	if err == nil && t.behind { // any other is about to be in the log
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, os.Remove(path), file.Close())
	}
	t.kept = file
	return nil
}

// markBegun notes that a job has its turn.
func (h *Host) markBegun(t *turn, job api.Job) {
	if slices.ContainsFunc(h.keptJobs(t.session), func(k keptJob) bool { return k.cutOff }) {
		h.overtake(t.session)
	}
	if t.kept == nil {
		return
	}
	begun := keptJob{Began: t.outcome.Began}
	if job.Prompt.Limits.Cost > 0 {
		family, err := h.store.Family(t.session)
		begun.CostBefore = costOf(family)
		h.report(err)
	}
	h.report(json.NewEncoder(t.kept).Encode(begun))
}

// overtake has new work take the place of a job that was cut off half way, which
// the log has. Those that never got that far are still kept.
func (h *Host) overtake(id string) {
	defer h.lockKept()() // a job that was resumed must not rewrite the files of those that follow it
	for _, k := range h.keptJobs(id) {
		if k.logged {
			h.report(forget(k))
		} else if k.cutOff && !k.Overtaken {
			k.Began, k.Overtaken = 0, true // with its time, the new prompt would pass for its own
			data, err := json.Marshal(k)
			h.report(errors.Join(err, filesys.Replace(k.path, data, 0o600)))
		}
	}
}

// unkeep lets go of the file of a job that has ended. The file stays if the job ended because
// the host is closing, or if it was resumed and failed before its prompt was in the log.
func (h *Host) unkeep(t *turn, job api.Job, ending error) {
	if t.kept == nil {
		return
	}
	closing := h.life.Err() != nil
	unbegun := t.resumed && t.ctx.Err() == nil && job.Kind == api.PromptJob && !h.promptedSince(t.session, t.outcome.Began)
	if ending == nil || !closing && !unbegun {
		h.report(errors.Join(os.Remove(t.kept.Name()), t.kept.Truncate(0))) // somebody may have it open
	}
	h.report(t.kept.Close())
}

// promptedSince reports whether a session has logged a prompt at or after a time.
func (h *Host) promptedSince(id string, since int64) (found bool) {
	h.report(h.store.Each(id, string(chat.PromptEvent), func(e chat.Event) { found = e.Time >= since }))
	return found
}

// keptJobs returns a session's jobs that have not ended, of any host, oldest first.
func (h *Host) keptJobs(id string) (all []keptJob) {
	folder, prefix := filepath.Split(h.keptPrefix(id))
	entries, _ := os.ReadDir(folder) // there is none before the first job
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		k := readKept(folder + entry.Name())
		if k.Job == nil || k.Place == nil { // it is only now being written, or has just ended
			continue
		}
		k.logged = k.cutOff && k.Began != 0 && h.promptedSince(id, k.Began)
		all = append(all, k)
	}
	return all
}

func readKept(path string) keptJob {
	k := keptJob{path: path}
	file, err := os.Open(path)
	if err != nil {
		return k
	}
	defer file.Close()
	k.cutOff = filesys.Flock(file, syscall.LOCK_SH|syscall.LOCK_NB) == nil
	decoder := json.NewDecoder(file)
	_, _ = decoder.Decode(&k), decoder.Decode(&k) // what is missing stays zero
	return k
}

// repeatable reports whether a cut-off job can go on. A command of the user's own may have run in part, so that one cannot.
func (k keptJob) repeatable() bool { return k.cutOff && (!k.logged || k.Job.Kind != api.ShellJob) }

func (h *Host) backlog(id string) (b api.Backlog, err error) {
	for _, k := range h.keptJobs(id) {
		line := api.Words{ID: k.Job.ID, Text: describeJob(*k.Job)}
		if k.repeatable() {
			b.CutOff, b.Overtaken = append(b.CutOff, line), k.Overtaken
		} else if !k.cutOff && k.Began == 0 {
			b.Queued = append(b.Queued, line)
		}
	}
	items, err := h.store.Inbox(id)
	_, b.Steers = session.Steers(items)
	return b, err
}

// describeJob returns a job as a user would type it, and then what goes with it.
func describeJob(job api.Job) string {
	p := job.Prompt
	typed := cmp.Or(p.Text, p.Plan.File, "a plan")
	if job.Kind == api.ShellJob {
		typed = "!" + p.Text
	} else if command := cmp.Or(string(job.Kind), p.Command); command != "" {
		typed = "/" + command + " " + p.Text
	}
	parts := []string{text.Line(typed, 200)}
	if p.Agent != "" {
		parts = append(parts, "agent "+p.Agent)
	}
	for _, check := range p.Proof.Checks {
		parts = append(parts, "check "+text.Line(check.Run, 200))
	}
	if n := len(p.Files) + len(p.Media) + len(p.Excerpts); n > 0 {
		parts = append(parts, text.Count(n, "attachment"))
	}
	return strings.Join(parts, " · ")
}

func (h *Host) drop(id string) (err error) {
	defer h.lockKept()()
	for _, k := range h.keptJobs(id) {
		if k.cutOff {
			err = errors.Join(err, forget(k))
		}
	}
	return err
}

// sweepKept removes the jobs of sessions that have been collected.
func (h *Host) sweepKept() {
	folder := filepath.Dir(h.keptPrefix(""))
	entries, _ := os.ReadDir(folder) // there is none before the first job
	for _, entry := range entries {
		if k := readKept(filepath.Join(folder, entry.Name())); k.cutOff && k.Job != nil {
			if _, err := h.store.Session(k.Job.Prompt.Session); errors.Is(err, store.ErrNotFound) {
				h.report(forget(k))
			}
		}
	}
}

// forget removes a job's file, unless another process has just done so.
func forget(k keptJob) error {
	if err := os.Remove(k.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
