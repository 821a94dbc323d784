// Package api is the one protocol by which anything drives reeve: commands go
// in, and events come out. The terminal, the command line, the HTTP server and
// the editor bridge all use it, and so can your program.
//
// A [Conn] leads to one project of a host. [NewClient] returns one for a
// running `reeve serve`. Each command is a constant that ties a name to the
// types of its request and its result:
//
//	session, err := api.Create.Do(ctx, conn, chat.Session{Title: "Greeting"})
//
// Work is a [Job]. A session does one job at a time, in the order asked, and a
// job goes on whatever becomes of the connection. [Run] starts one and waits.
//
// On the wire, a command is POST /reeve/v1/NAME with JSON both ways, and events
// are server-sent from GET /reeve/event. Within a [Version], commands, fields
// and kinds of event are only ever added, so ignore those that you do not know.
package api
