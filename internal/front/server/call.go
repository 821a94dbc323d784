package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/lists"
)

// call is one request, with the project and the session that it is about.
type call struct {
	*Server
	w http.ResponseWriter
	r *http.Request

	conn    api.Conn
	folders api.Paths
	session chat.Session // set if the path has an {id}
}

// route is one operation. Its body and reply are zero values that give the OpenAPI document its types.
type route struct {
	pattern, id, summary string
	query                []string
	body, reply          any
	stream               bool
	// direct says that the route is the protocol itself, so the host decides whether a project must be opened.
	direct bool
	handle func(*call) error
}

// noContent is the reply of a route that answers 204.
type noContent struct{}

// plain declares a route that takes no body.
func plain[Out any](pattern, id, summary string, handle func(*call) (Out, error), query ...string) route {
	return route{pattern: pattern, id: id, summary: summary, query: query, reply: *new(Out), handle: func(c *call) error {
		return c.answer(handle(c))
	}}
}

// taking declares a route with a JSON body. A missing body is the zero value.
func taking[In, Out any](pattern, id, summary string, handle func(*call, In) (Out, error)) route {
	return route{pattern: pattern, id: id, summary: summary, body: *new(In), reply: *new(Out), handle: func(c *call) error {
		var in In
		if err := c.decode(&in); err != nil {
			return err
		}
		return c.answer(handle(c, in))
	}}
}

// direct marks a route as the protocol itself.
func direct(r route) route {
	r.direct = true
	return r
}

// do sends a command to the call's project.
func do[In, Out any](c *call, command api.Command[In, Out], in In) (Out, error) {
	return command.Do(c.r.Context(), c.conn, in)
}

// get sends a command that takes no request.
func get[Out any](c *call, command api.Command[api.None, Out]) (Out, error) {
	return do(c, command, api.None{})
}

// act sends a command whose result does not matter. OpenCode's routes answer those with true.
func act[In, Out any](c *call, command api.Command[In, Out], in In) (bool, error) {
	_, err := do(c, command, in)
	return err == nil, err
}

// streaming declares a route that sends server-sent events of one type.
func streaming(pattern, id, summary string, frame any, handle func(*call) error, query ...string) route {
	return route{pattern: pattern, id: id, summary: summary, query: query, reply: frame, stream: true, handle: handle}
}

func (s *Server) handler(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := (&call{Server: s, w: w, r: r}).serve(route)
		if err == nil {
			return
		}
		refused := errorOf(err)
		if route.direct {
			refused.Kind = api.KindOf(err)
		}
		writeError(w, refused)
	}
}

func (c *call) serve(route route) error {
	if c.r.ContentLength > maxBody {
		return tooLarge(maxBody>>20, "MiB")
	}
	place, err := placeOf(c.r)
	if err != nil {
		return err
	}
	c.conn = c.Connect(place)
	if !route.direct {
		if err := c.locate(); err != nil {
			return err
		}
	}
	return route.handle(c)
}

// locate opens the call's project. A session runs in the folder where it began,
// whichever the request names, unless that folder is gone.
func (c *call) locate() (err error) {
	id := c.r.PathValue("id")
	if id != "" {
		if c.session, err = do(c, api.Session, id); err != nil {
			return err
		}
		if filesys.IsDir(c.session.Directory) {
			c.conn = c.Connect(api.Place{Dir: c.session.Directory})
		}
	}
	c.folders, err = get(c, api.Locate)
	if err == nil && id != "" && c.Confined && c.session.Project != c.folders.Root {
		return notFound("session %s belongs to another project", id)
	}
	return err
}

func (c *call) answer(reply any, err error) error {
	if err != nil {
		return err
	}
	if _, empty := reply.(noContent); empty {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return writeJSON(c.w, http.StatusOK, reply)
}

func (c *call) query(name string) string { return c.r.URL.Query().Get(name) }

// number returns a query parameter that is a count or a time, or 0 without one.
func (c *call) number(name string) (int64, error) {
	if c.query(name) == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(c.query(name), 10, 64)
	if err != nil || n < 0 {
		return 0, api.Usagef("the query parameter %s is %q, not a whole number of 0 or more", name, c.query(name))
	}
	return n, nil
}

func writeJSON(w http.ResponseWriter, status int, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(data) // the client has gone
	return nil
}

// Error is a refusal in OpenCode's shape.
type Error struct {
	Status int           `json:"-"`
	Name   string        `json:"name"`
	Kind   api.ErrorKind `json:"kind,omitempty" desc:"Only from the routes of reeve's own protocol."`
	Data   struct {
		Message string `json:"message"`
	} `json:"data"`
}

func (e *Error) Error() string { return e.Data.Message }

func refusal(status int, name, message string) *Error {
	e := &Error{Status: status, Name: name}
	e.Data.Message = message
	return e
}

func notFound(format string, args ...any) *Error {
	return refusal(http.StatusNotFound, "NotFoundError", fmt.Sprintf(format, args...))
}

func errorOf(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	switch api.KindOf(err) {
	case api.NotFound:
		return notFound("%v", err)
	case api.Busy:
		return refusal(http.StatusConflict, "SessionBusyError", err.Error())
	case api.Invalid, api.NothingToDo:
		return refusal(http.StatusBadRequest, "BadRequest", err.Error())
	}
	return refusal(http.StatusInternalServerError, "UnknownError", err.Error())
}

func writeError(w http.ResponseWriter, err error) {
	e := errorOf(err)
	_ = writeJSON(w, e.Status, e) // two strings always encode
}

// list makes sure that a reply is an array, never null.
func list[T any](items []T, err error) ([]T, error) { return lists.NotNil(items), err }
