package acp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/rpc"
)

const sessionsPerPage = 100

// place is where a request wants its session, and with which of the editor's MCP servers.
type place struct {
	Cwd        string
	MCPServers []mcpServer
}

type mcpServer struct {
	Name, Command, URL string
	Args               []string
	Env, Headers       pairs
}

type pairs []struct{ Name, Value string }

func (p pairs) byName() map[string]string {
	all := map[string]string{}
	for _, pair := range p {
		all[pair.Name] = pair.Value
	}
	return all
}

func (p place) servers() (map[string]api.MCPServer, error) {
	all := map[string]api.MCPServer{}
	for _, m := range p.MCPServers {
		switch {
		case m.Name != "" && m.Command != "":
			all[m.Name] = api.MCPServer{Type: "local", Command: append([]string{m.Command}, m.Args...), Environment: m.Env.byName()}
		case m.Name != "" && m.URL != "":
			all[m.Name] = api.MCPServer{Type: "remote", URL: m.URL, Headers: m.Headers.byName()}
		default:
			return nil, rpc.Errorf(rpc.InvalidParams, "the MCP server %q needs a name, and a command or a url", m.Name)
		}
	}
	return all, nil
}

// connect returns a thread that has its project, and no session yet. Sessions share a project only if they have the same servers.
func (s *server) connect(p place) (t *thread, err error) {
	if p.Cwd != "" && !filepath.IsAbs(p.Cwd) {
		return nil, rpc.Errorf(rpc.InvalidParams, "cwd must be an absolute path, not %q", p.Cwd)
	}
	servers, err := p.servers()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	t = &thread{server: s, client: s.client}
	s.mu.Unlock()
	t.conn = s.open(api.Place{Dir: p.Cwd, MCP: servers})
	if t.paths, err = do(t, api.Locate, api.None{}); err != nil {
		return nil, err
	}
	t.effects, err = do(t, api.Effects, api.None{})
	return t, err
}

// openThread answers session/new, session/load and session/resume.
func (s *server) openThread(ctx context.Context, r *rpc.Request) {
	t, err := s.newThread(r)
	if err == nil && r.Method == "session/load" {
		err = t.replay()
	}
	if err != nil {
		r.Reply(nil, coded(err))
		return
	}
	t.findModels(ctx)
	s.mu.Lock()
	s.threads[t.id] = t
	s.mu.Unlock()
	if r.Method == "session/new" {
		r.Reply(sdk.NewSessionResponse{SessionId: sdk.SessionId(t.id), Modes: t.modes(), ConfigOptions: t.options()}, nil)
	} else {
		r.Reply(sdk.LoadSessionResponse{Modes: t.modes(), ConfigOptions: t.options()}, nil)
	}
	// An editor drops the updates of a session whose id it does not have yet.
	t.update(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: t.commands()}})
}

func (s *server) newThread(r *rpc.Request) (*thread, error) {
	var params struct {
		place
		SessionID string
	}
	if err := r.Decode(&params); err != nil {
		return nil, err
	}
	t, err := s.connect(params.place)
	if err != nil {
		return nil, err
	}
	var info chat.Session
	if r.Method == "session/new" {
		info, err = do(t, api.Create, chat.Session{})
	} else {
		info, err = s.reopen(t, params.SessionID)
	}
	if err != nil {
		return nil, err
	}
	t.id, t.mode, t.title = info.ID, info.Agent, info.Title
	if t.mode == "" {
		usual, err := do(t, api.FindAgent, "")
		if err != nil {
			_, failure := do(t, api.Leave, t.id)
			return nil, errors.Join(err, failure)
		}
		t.mode = usual.Name
	}
	t.warnings, err = do(t, api.Warnings, api.None{})
	return t, err
}

// reopen finds a stored session, and takes it from the thread that has it, if any.
func (s *server) reopen(t *thread, id string) (chat.Session, error) {
	info, err := do(t, api.Session, id)
	if err != nil {
		return info, err
	}
	if info.Project != t.paths.Root {
		return info, api.Usagef("session %s belongs to %s; open it there", id, info.Project)
	}
	return info, s.close(id)
}

// close stops a session's prompt and lets go of it, if it is open.
func (s *server) close(id string) error {
	s.mu.Lock()
	t := s.threads[id]
	delete(s.threads, id)
	s.mu.Unlock()
	if t == nil {
		return nil
	}
	if p := t.running.Load(); p != nil {
		p.cancel()
		<-p.done
	}
	_, err := do(t, api.Release, id)
	return err
}

func (s *server) delete(r *rpc.Request) error {
	var params struct{ SessionID string }
	if err := r.Decode(&params); err != nil {
		return err
	}
	t, err := s.connect(place{})
	if err == nil {
		err = s.close(params.SessionID)
	}
	if err == nil {
		_, err = do(t, api.Delete, params.SessionID)
	}
	if api.KindOf(err) == api.NotFound {
		return nil
	}
	return err
}

func (s *server) list(r *rpc.Request) (*sdk.ListSessionsResponse, error) {
	var params struct{ Cwd, Cursor string }
	if err := r.Decode(&params); err != nil {
		return nil, err
	}
	from, err := strconv.ParseUint("0"+params.Cursor, 10, 24)
	if err != nil {
		return nil, rpc.Errorf(rpc.InvalidParams, "the cursor %q is not one that session/list gave", params.Cursor)
	}
	t, err := s.connect(place{Cwd: params.Cwd})
	if err != nil {
		return nil, err
	}
	to := int(from) + sessionsPerPage
	all, err := do(t, api.Sessions, api.Listing{Limit: to + 1})
	page := &sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	for _, info := range all[min(int(from), len(all)):min(to, len(all))] {
		page.Sessions = append(page.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(info.ID), Cwd: info.Directory, Title: &info.Title,
			UpdatedAt: new(time.UnixMilli(info.Updated).UTC().Format(time.RFC3339)),
		})
	}
	if len(all) > to {
		page.NextCursor = new(fmt.Sprint(to))
	}
	return page, err
}
