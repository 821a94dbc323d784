package delegate

import "github.com/reeve/reeve/api"

// CancelTask stops a task and those under it. Its parent is told.
func (c *Crew) CancelTask(id string) error {
	h, err := c.runningTask(id)
	if err == nil {
		h.Cancel()
	}
	return err
}

// SteerTask gives a running child agent more words.
func (c *Crew) SteerTask(id, text string) error {
	h, err := c.runningTask(id)
	if err != nil {
		return err
	}
	return h.Steer(text)
}

func (c *Crew) runningTask(id string) (*Handle, error) {
	if h := c.Running(id); h != nil {
		return h, nil
	}
	return nil, api.Usagef("no task %s is running", id)
}
