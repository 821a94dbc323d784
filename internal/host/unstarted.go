package host

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// The background host keeps each job that waits its turn in a file, which it holds
// locked. A file that nobody holds is a job whose host ended first. Such a job is
// handed back and never started unasked, since the work before it was cut off.
//
// When the job's turn comes, the time is added to the file. The job counts as
// begun only once the log has a prompt from then on, so no kill can lose it.

func (h *Host) queueFolder(session string) string {
	return filepath.Join(h.Config.Paths.Data, "queued", fmt.Sprintf("%x", sha256.Sum256([]byte(session)))) // an imported id may be any text
}

// keep stores a job that has to wait.
func (h *Host) keep(job api.Job) (*os.File, error) {
	folder := h.queueFolder(job.Prompt.Session)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	file, err := filesys.Lock(filepath.Join(folder, fmt.Sprintf("%020d.json", time.Now().UnixNano())), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(job), file.Sync()); err != nil {
		return nil, errors.Join(err, os.Remove(file.Name()), file.Close())
	}
	return file, nil
}

// noteTurn adds to a job's file, if it has one, the time at which its turn came.
func (h *Host) noteTurn(file *os.File, at int64) {
	if file != nil {
		h.report(json.NewEncoder(file).Encode(at))
	}
}

// promptedSince reports whether a session has logged a prompt at or after a time.
func (h *Host) promptedSince(id string, at int64) (prompted bool) {
	h.report(h.store.Each(id, string(chat.PromptEvent), func(e chat.Event) { prompted = prompted || e.Time >= at }))
	return prompted
}

// unkeep lets go of the file of a job that has ended. The file stays if the job never began because the host is closing.
func (h *Host) unkeep(file *os.File, waitErr error) {
	if file == nil {
		return
	}
	if waitErr == nil || h.life.Err() == nil {
		h.report(os.Remove(file.Name()))
	}
	h.report(file.Close())
}

// unstarted returns the jobs that a session's earlier hosts never began, oldest first, and all the files that they left.
func (h *Host) unstarted(session string) (jobs []api.Job, paths []string) {
	folder := h.queueFolder(session)
	entries, _ := os.ReadDir(folder) // most sessions have none
	for _, entry := range entries {
		file, err := filesys.LockFolder(filepath.Join(folder, entry.Name()), syscall.LOCK_SH|syscall.LOCK_NB)
		if err != nil {
			continue // its host is alive
		}
		var job api.Job
		var turnCame int64
		if content := json.NewDecoder(file); content.Decode(&job) == nil { // or else it is only now being written
			paths = append(paths, file.Name())
			if content.Decode(&turnCame) != nil || !h.promptedSince(session, turnCame) {
				jobs = append(jobs, job)
			}
		}
		h.report(file.Close())
	}
	return jobs, paths
}

// handBack gives up a session's unstarted jobs, now that it has new work. A terminal has shown them on opening the session.
func (p *project) handBack(session string) {
	jobs, paths := p.host.unstarted(session)
	if len(jobs) > 0 && p.conn.place.Audience != api.Terminal {
		p.host.publish(p, session, chat.NoticeEvent.New(api.DescribeUnstarted(jobs)))
	}
	for _, path := range paths {
		p.host.report(os.Remove(path))
	}
}
