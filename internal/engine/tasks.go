package engine

import (
	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/work/delegate"
)

// Tasks returns the tasks that a session has started, oldest first. The Result of
// one that is running is its progress.
func (e *Engine) Tasks(sessionID string) ([]api.Task, error) { return e.crew.Tasks(sessionID) }

// CancelTask stops a task and those under it. Its parent is told.
func (e *Engine) CancelTask(id string) error {
	h, err := e.runningTask(id)
	if err == nil {
		h.Cancel()
	}
	return err
}

// SteerTask gives a running child agent more words.
func (e *Engine) SteerTask(id, text string) error {
	h, err := e.runningTask(id)
	if err != nil {
		return err
	}
	return h.Steer(text)
}

func (e *Engine) runningTask(id string) (*delegate.Handle, error) {
	if h := e.crew.Running(id); h != nil {
		return h, nil
	}
	return nil, api.Usagef("no task %s is running", id)
}

// SendToBackground turns the commands and agents that a top session is waiting
// for into background tasks, and lets its model go on.
func (e *Engine) SendToBackground(sessionID string) { e.crew.Detach(sessionID) }

// TaskRunning reports whether a task with this id has yet to end.
func (e *Engine) TaskRunning(id string) bool { return e.crew.Running(id) != nil }
