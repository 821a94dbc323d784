package host

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// A shared host keeps each job in one file until the job has ended, and holds a claim on the file's number.
// A file that nobody claims is a job whose host ended first. Such a job waits for the user to resume or drop
// it, since what came before it may be half done. Whoever resumes it claims the same file, so it is never two.

// keptJob is the content of such a file, which only grows. A line has the job, or else only its progress.
type keptJob struct {
	Place *api.Place `json:"place,omitempty"`
	Job   *api.Job   `json:"job,omitempty"`
	// Variables has a digest of each of [config.Variables] that was set for the job.
	Variables map[string]string `json:"variables,omitempty"`
	progress

	file   keptFile
	cutOff bool // its host has ended
	logged bool // its prompt is in the session's log
}

// progress is how far a kept job has got.
type progress struct {
	Began int64 `json:"began,omitempty"` // epoch milliseconds
	// CostBefore is what the session and its descendants had cost by then, if the job has a cost limit.
	CostBefore float64 `json:"costBefore,omitempty"`
	// Overtaken says that another job has begun since this one was cut off.
	Overtaken bool `json:"overtaken,omitempty"`
}

// keptFile is the path of a job's file, which ends in its number.
type keptFile string

func (f keptFile) number() int64 {
	n, _ := strconv.ParseInt(string(f[strings.LastIndexByte(string(f), '-')+1:]), 10, 64) // a stray file has no job in it
	return n
}

// add appends a line. The line end comes first, so that a line which a kill cut short spoils no other.
func (f keptFile) add(line keptJob, sync bool) error {
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(append([]byte{'\n'}, data...)); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// remove removes the file, unless another process has just done so.
func (f keptFile) remove() error { return filesys.Remove(string(f)) }

func (h *Host) keptFolder() string { return filepath.Join(h.Config.Paths.Data, "queued") }

// keptPrefix starts the name of each of a session's files. An imported id may be any text, so it is hashed.
func keptPrefix(id string) string { return fmt.Sprintf("%.16x-", sha256.Sum256([]byte(id))) }

// keep stores a job, with the terms that it was given on. One that is resumed has its file already.
func (h *Host) keep(t *turn, job api.Job) error {
	if !h.Shared && !t.resumed {
		return nil
	}
	line := keptJob{Place: &t.project.conn.place, Job: &job, Variables: t.project.variables()}
	if t.resumed {
		return t.kept.add(line, false)
	}
	number := t.asked.UnixMicro()<<10 | rand.Int64N(1<<10) // in order, and unlike any other
	if err := errors.Join(os.MkdirAll(h.keptFolder(), 0o700), h.store.Claim(number)); err != nil {
		return err
	}
	t.kept = keptFile(filepath.Join(h.keptFolder(), fmt.Sprint(keptPrefix(t.session), number)))
	err := t.kept.add(line, t.behind) // any other is about to be in the log
	if err != nil {
		err = errors.Join(err, t.kept.remove())
		h.store.Unclaim(number)
	}
	return err
}

// markBegun notes that a job has its turn. It takes the place of one that was cut off
// half way, which the log has. Those that never got that far are still kept.
func (h *Host) markBegun(t *turn, job api.Job) {
	h.report(h.eachCutOff(t.session, func(k keptJob) error {
		if k.logged {
			return k.file.remove()
		}
		return k.file.add(keptJob{progress: progress{Overtaken: true}}, false)
	}))
	if t.kept == "" {
		return
	}
	begun := progress{Began: t.outcome.Began}
	if job.Prompt.Limits.Cost > 0 {
		family, err := h.store.Family(t.session)
		begun.CostBefore = costOf(family)
		h.report(err)
	}
	h.report(t.kept.add(keptJob{progress: begun}, false))
}

// unkeep lets go of the file of a job that has ended. The file stays if the job ended because
// the host is closing, or if it was resumed and failed before its prompt was in the log.
func (h *Host) unkeep(t *turn, job api.Job, ending error) {
	if t.kept == "" {
		return
	}
	closing := h.life.Err() != nil
	unbegun := t.resumed && t.ctx.Err() == nil && job.Kind == api.PromptJob && !h.promptedSince(t.session, t.outcome.Began)
	if ending == nil || !closing && !unbegun {
		h.report(t.kept.remove())
	}
	h.store.Unclaim(t.kept.number())
}

// promptedSince reports whether a session has logged a prompt at or after a time.
func (h *Host) promptedSince(id string, since int64) (found bool) {
	h.report(h.store.Each(id, string(chat.PromptEvent), func(e chat.Event) { found = e.Time >= since }))
	return found
}

// keptFiles returns the jobs that have not ended, of any host, whose names start with prefix. A session's are oldest first.
func (h *Host) keptFiles(prefix string) (all []keptJob) {
	entries, _ := os.ReadDir(h.keptFolder()) // there is none before the first job
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		file := keptFile(filepath.Join(h.keptFolder(), entry.Name()))
		cutOff := !h.store.Claimed(file.number()) // before it is read, since a job that ends loses its file first
		if k := file.read(); k.Job != nil && k.Place != nil {
			k.file, k.cutOff = file, cutOff
			all = append(all, k)
		}
	}
	return all
}

// read returns the latest job and progress. There is no job in a file that is only now being written, or has just been removed.
func (f keptFile) read() (k keptJob) {
	lines, _ := filesys.ReadRecords[keptJob](string(f))
	for _, line := range lines {
		if line.Job != nil {
			k = line
		} else {
			k.progress = line.progress
		}
	}
	return k
}

// keptJobs returns a session's jobs that have not ended, oldest first.
func (h *Host) keptJobs(id string) []keptJob {
	all := h.keptFiles(keptPrefix(id))
	for i, k := range all {
		all[i].logged = k.cutOff && k.Began != 0 && h.promptedSince(id, k.Began)
	}
	return all
}

// eachCutOff calls do with a session's cut-off jobs, which nobody else can change or claim meanwhile.
func (h *Host) eachCutOff(id string, do func(keptJob) error) (err error) {
	if folder, err := filesys.LockFolder(h.keptFolder(), syscall.LOCK_EX); err == nil { // there is none before the first job
		defer folder.Close()
	}
	for _, k := range h.keptJobs(id) {
		if k.cutOff {
			err = errors.Join(err, do(k))
		}
	}
	return err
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

func (h *Host) drop(id string) error {
	return h.eachCutOff(id, func(k keptJob) error { return k.file.remove() })
}

// sweepKept removes the jobs of sessions that have been collected.
func (h *Host) sweepKept() {
	for _, k := range h.keptFiles("") {
		if _, err := h.store.Session(k.Job.Prompt.Session); k.cutOff && errors.Is(err, store.ErrNotFound) {
			h.report(k.file.remove())
		}
	}
}
