package server

import (
	"encoding/json"
	"errors"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

type words struct {
	Text string `json:"text" required:"true"`
}

func (c *call) nativeSessions() ([]chat.Session, error) {
	limit, err := c.number("limit")
	if err != nil {
		return nil, err
	}
	return list(do(c, api.Sessions, api.Listing{Limit: int(limit), Archived: c.query("archived") == "true"}))
}

func (c *call) nativeSession() (chat.Session, error) { return c.session, nil }
func (c *call) describe() (api.Description, error)   { return do(c, api.Explain, c.session) }
func (c *call) family() ([]chat.Session, error)      { return do(c, api.Family, c.session.ID) }
func (c *call) tasks() (own []api.Task, err error) {
	tasks, err := do(c, api.Tasks, c.session.ID)
	for _, task := range tasks {
		if task.Depth == 0 {
			own = append(own, task.Task)
		}
	}
	return list(own, err)
}
func (c *call) warnings() ([]string, error) { return list(get(c, api.Warnings)) }

func (c *call) steer(in words) (bool, error) {
	return act(c, api.Steer, api.Words{ID: c.session.ID, Text: in.Text})
}

func (c *call) cancelTask() (bool, error) { return act(c, api.CancelTask, c.r.PathValue("taskID")) }

func (c *call) background() (bool, error) { return act(c, api.Background, c.session.ID) }

func (c *call) command(request json.RawMessage) (result json.RawMessage, err error) {
	err = c.conn.Call(c.r.Context(), c.r.PathValue("command"), &request, &result)
	return result, err
}

func (c *call) mcp() (map[string]api.MCPStatus, error) {
	servers := map[string]api.MCPStatus{}
	all, err := get(c, api.MCP)
	for _, status := range all {
		servers[status.Name] = status
	}
	return servers, err
}

func (c *call) audit() ([]api.AuditEntry, error) {
	limit, limitErr := c.number("limit")
	entries, err := get(c, api.Audit)
	if limit > 0 && limit < int64(len(entries)) {
		entries = entries[int64(len(entries))-limit:]
	}
	return list(entries, errors.Join(limitErr, err))
}
