package server

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
)

// listed is how many sessions a listing has unless it asks for another number.
const listed = 100

// sessionDetails are what a client can set, at the start or later.
type sessionDetails struct {
	Title      *string                    `json:"title"`
	Metadata   map[string]json.RawMessage `json:"metadata"`
	Permission []api.Rule                 `json:"permission"`
}

type newSession struct {
	sessionDetails
	ParentID string           `json:"parentID"`
	Agent    string           `json:"agent"`
	Model    opencode.ModelID `json:"model"`
}

type sessionPatch struct {
	sessionDetails
	Time struct {
		Archived *int64 `json:"archived"`
	} `json:"time"`
}

func (d *sessionDetails) check() error {
	for i, r := range d.Permission {
		if r.Permission == "" || r.Pattern == "" || !slices.Contains([]string{"allow", "ask", "deny"}, r.Action) {
			return api.Usagef("permission rule %d needs a permission, a pattern, and the action allow, ask or deny", i+1)
		}
	}
	return nil
}

// change returns the details as an edit. Rules are added to those that the session has, as in OpenCode.
func (d *sessionDetails) change() api.Details {
	change := api.Details{Title: d.Title, Extra: map[string]json.RawMessage{}}
	if d.Metadata != nil {
		change.Extra[opencode.MetadataKey] = encoded(d.Metadata)
	}
	if d.Permission != nil {
		change.Append = map[string][]json.RawMessage{opencode.PermissionKey: lists.Map(d.Permission, encoded)}
	}
	return change
}

// encoded returns the JSON of something that was just decoded.
func encoded[T any](v T) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

func (c *call) createSession(in newSession) (opencode.Session, error) {
	if err := in.check(); err != nil {
		return opencode.Session{}, err
	}
	info := chat.Session{
		ParentID: in.ParentID, Agent: in.Agent, Extra: in.change().Extra,
		Model: chat.ModelRef{Provider: in.Model.Provider, Model: in.Model.ID, Variant: in.Model.Variant},
	}
	if in.Title != nil {
		info.Title = *in.Title
	}
	if in.Permission != nil {
		info.Extra[opencode.PermissionKey] = encoded(in.Permission)
	}
	created, err := do(c, api.Create, info)
	return opencode.SessionOf(created), err
}

// sessionsOf returns top-level sessions with all their descendants.
func (c *call) sessionsOf(tops []chat.Session) (all []chat.Session, err error) {
	for _, top := range tops {
		family, err := do(c, api.Family, top.ID)
		if err != nil && errorOf(err).Name != "NotFoundError" {
			return nil, err
		} else if err == nil {
			all = append(all, family...)
		}
	}
	return all, nil
}

func (c *call) listSessions() ([]opencode.Session, error) {
	limit, limitErr := c.number("limit")
	start, startErr := c.number("start")
	search, below := strings.ToLower(c.query("search")), c.query("path")
	tops := int(cmp.Or(limit, listed))
	if search != "" || below != "" {
		tops = 0
	}
	found, err := do(c, api.Sessions, api.Listing{Limit: tops, Archived: true})
	if err == nil && c.query("roots") != "true" {
		found, err = c.sessionsOf(found)
	}
	paths := c.folders
	found = slices.DeleteFunc(found, func(s chat.Session) bool {
		return s.Updated < start || !strings.Contains(strings.ToLower(s.Title), search) ||
			below != "" && !filesys.Within(paths.Abs(paths.Root, below), s.Directory)
	})
	slices.SortStableFunc(found, func(a, b chat.Session) int { return cmp.Compare(b.Updated, a.Updated) })
	return lists.Map(found[:min(int64(len(found)), cmp.Or(limit, listed))], opencode.SessionOf), cmp.Or(limitErr, startErr, err)
}

func atWork(s chat.Session) bool { return s.State == chat.Executing }

func (c *call) statuses() (map[string]opencode.Status, error) {
	statuses, busy := map[string]opencode.Status{}, opencode.Status{Type: "busy"}
	found, listErr := do(c, api.Sessions, api.Listing{Archived: true})
	found = slices.DeleteFunc(found, func(s chat.Session) bool { return !atWork(s) })
	live, liveErr := get(c, api.Live)
	for _, activity := range live { // a client may prompt a child whose parent is idle
		if s := activity.Session; s.Project == c.folders.Root {
			found, statuses[s.ID] = append(found, s), busy
		}
	}
	all, err := c.sessionsOf(found)
	for _, s := range all {
		if b, _ := do(c, api.Backoff, s.ID); b != nil { // without it the session is only busy
			statuses[s.ID] = opencode.Status{Type: "retry", Attempt: b.Attempt, Message: b.Reason, Next: b.Until}
		} else if atWork(s) {
			statuses[s.ID] = busy
		}
	}
	return statuses, cmp.Or(listErr, liveErr, err)
}

func (c *call) getSession() (opencode.Session, error) {
	info, err := do(c, api.Session, c.session.ID)
	return opencode.SessionOf(info), err
}

func (c *call) updateSession(in sessionPatch) (opencode.Session, error) {
	if err := in.check(); err != nil {
		return opencode.Session{}, err
	}
	change := in.change()
	change.Session, change.Archived = c.session.ID, in.Time.Archived
	if _, err := do(c, api.Edit, change); err != nil {
		return opencode.Session{}, err
	}
	return c.getSession()
}

func (c *call) deleteSession() (bool, error) { return act(c, api.Delete, c.session.ID) }

// abort succeeds for a session that another process drives too, as OpenCode's clients expect.
func (c *call) abort() (bool, error) {
	if _, err := do(c, api.Interrupt, c.session.ID); err != nil && api.KindOf(err) != api.Busy {
		return false, err
	}
	return true, nil
}

func (c *call) children() ([]opencode.Session, error) {
	children, err := do(c, api.Children, c.session.ID)
	return lists.Map(children, opencode.SessionOf), err
}
