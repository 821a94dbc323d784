package api

import (
	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// MCPState is how a server is doing, in OpenCode's words where it has them.
type MCPState string

// The states.
const (
	MCPIdle      MCPState = "idle" // not needed yet
	MCPConnected MCPState = "connected"
	MCPDisabled  MCPState = "disabled"
	MCPFailed    MCPState = "failed"
	MCPNeedsAuth MCPState = "needs_auth"
	// MCPNeedsRegistration is NeedsAuth for a server that fails [Server.CheckRegistration].
	MCPNeedsRegistration MCPState = "needs_client_registration"
)

// MCPStatus is how one server is doing. Its JSON is public.
type MCPStatus struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Status  MCPState `json:"status"`
	Error   string   `json:"error,omitempty"`
	Tools   int      `json:"tools"`
	Prompts int      `json:"prompts"`
}

// MCPServer is an MCP server. Once loaded, Type is set and the server has its Command or URL.
type MCPServer struct {
	Type        string            `json:"type" enum:"local,remote" desc:"local starts a program; remote connects to a URL."`
	Command     []string          `json:"command" desc:"The program and its arguments."`
	Cwd         string            `json:"cwd" desc:"Folder to start it in."`
	Environment map[string]string `json:"environment" desc:"Variables for the program."`
	URL         string            `json:"url" desc:"Address of a remote server."`
	Headers     map[string]string `json:"headers" desc:"Headers for a remote server."`
	OAuth       OAuth             `json:"oauth" desc:"OAuth client, or false."`
	Enabled     *bool             `json:"enabled" desc:"false switches it off."`
	Timeout     int               `json:"timeout" min:"0" desc:"Milliseconds to wait for it."`
}

// On reports whether the server is switched on.
func (m MCPServer) On() bool { return m.Enabled == nil || *m.Enabled }

// OAuth describes the client for a remote MCP server.
type OAuth struct {
	Off          bool   `json:"-"`
	ClientID     string `json:"clientId" desc:"Client id."`
	ClientSecret string `json:"clientSecret" desc:"Client secret."`
	Scope        string `json:"scope" desc:"Scopes to ask for."`
	CallbackPort int    `json:"callbackPort" desc:"Local port for the redirect."`
	RedirectURI  string `json:"redirectUri" desc:"Address for the redirect."`
}

// oauthFields is [OAuth] without its decoder.
type oauthFields OAuth

// DecodeNode implements [bind.Custom].
func (o *OAuth) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	if o.Off = n.False(); n.Kind == syntax.Bool {
		return nil
	}
	return d.Decode(n, (*oauthFields)(o))
}

// Forms implements [bind.Custom].
func (*OAuth) Forms() []any { return []any{false, oauthFields{}} }
