package machine

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// The names of the security file and of a role token, at a project's root.
const (
	SecurityFile = protect.FileName
	TokenFile    = protect.TokenName
)

// SecurityTemplate is a first security file.
const SecurityTemplate = `{
  "version": "1.0",
  "roles": [{"name": "admin", "level": 100}, {"name": "developer", "level": 50}, {"name": "viewer", "level": 10}],
  "rules": [
    {"pattern": "secrets/**", "type": "directory", "deniedOperations": ["read", "write"], "allowedRoles": ["admin"]}
  ],
  "segments": {"markers": [
    {"start": "SECURITY-START", "end": "SECURITY-END", "deniedOperations": ["read", "write"], "allowedRoles": ["admin"]}
  ]}
}
`

// SigningKey is the private key's file. It lies in the data folder, where no agent can read it.
func (g Rules) SigningKey() string { return filepath.Join(g.Config.Paths.Data, "keys", "role.pem") }

// NewKeys makes the key pair that signs role tokens.
func (Rules) NewKeys(passphrase string) (private, public []byte, err error) {
	return protect.NewKeys(passphrase)
}

// IssueToken signs a token for a role, and returns it with its id.
func (g Rules) IssueToken(role, passphrase string, days int) (token, id string, err error) {
	if !g.Security.HasRole(role) {
		return "", "", &syntax.Error{Problem: fmt.Sprintf("the security file has no role %q", role), Remedy: "name one with --role"}
	}
	private, err := os.ReadFile(g.SigningKey())
	if err != nil {
		return "", "", fmt.Errorf("%w; run reeve security init-keys", err)
	}
	claims := protect.Claims{Role: role, Expires: time.Now().AddDate(0, 0, days).Unix(), ID: chat.NewID("tok")}
	token, err = protect.Sign(private, passphrase, claims)
	return token, claims.ID, err
}

// Verdicts says, for reading and then for writing, what the security files make of a path.
func (g Rules) Verdicts(name string) [][]string {
	path := filesys.Resolve(g.Config.Paths.Abs(g.Config.Paths.Dir, name))
	content, _ := os.ReadFile(path) // a path need not exist to be judged
	var rows [][]string
	for _, op := range []protect.Op{protect.Read, protect.Write} {
		verdict := fmt.Sprintf("allowed; protected segments: %d", len(g.Security.Spans(op, path, content)))
		if denial, denied := g.Security.Denies(op, path); denied {
			verdict = "denied: " + denial.Why
		}
		rows = append(rows, []string{string(op), verdict})
	}
	return rows
}
