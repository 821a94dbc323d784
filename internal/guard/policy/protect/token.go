package protect

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/rs256"
)

// TokenName is the name of the role token at a project's root.
const TokenName = ".opencode-role.token"

// Claims are the content of a role token.
type Claims struct {
	Role    string `json:"role"`
	Expires int64  `json:"exp,omitempty"`
	ID      string `json:"jti,omitempty"`
}

// chooseRole takes the role from a valid token, and otherwise the lowest.
func (g *Guard) chooseRole(paths api.Paths) {
	g.Role = "viewer"
	for i, role := range g.Top.Roles {
		if g.levels[role.Name] = role.Level; i == 0 || role.Level < g.levels[g.Role] {
			g.Role = role.Name
		}
	}
	if g.Top.Authentication.PublicKey == "" {
		return
	}
	for _, path := range []string{filepath.Join(g.root, TokenName), filepath.Join(paths.OpenCodeConfig, "role.token")} {
		token, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		if role, err := g.verify(strings.TrimSpace(string(token))); err != nil {
			g.Warnings = append(g.Warnings, fmt.Sprintf("%s: %v, so the role is %s", path, err, g.Role))
		} else {
			g.Role = role
		}
		return
	}
}

// verify accepts only RS256, whatever the token's header claims.
func (g *Guard) verify(token string) (string, error) {
	key, err := publicKey(g.Top.Authentication.PublicKey)
	if err != nil {
		return "", err
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return "", errors.New("the token is not a JWT")
	}
	if !rs256.Verify(token, key) {
		return "", errors.New("the token's signature is wrong")
	}
	var c Claims
	if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err != nil || json.Unmarshal(payload, &c) != nil {
		return "", errors.New("the token's claims cannot be read")
	}
	switch {
	case c.Expires != 0 && c.Expires <= time.Now().Unix():
		return "", errors.New("the token has expired")
	case slices.Contains(g.Top.Authentication.RevokedTokens, c.ID):
		return "", errors.New("the token is revoked")
	case !g.HasRole(c.Role):
		return "", fmt.Errorf("the token's role %q is not in the security file", c.Role)
	}
	return c.Role, nil
}

func publicKey(text string) (*rsa.PublicKey, error) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("not a PEM key")
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // on failure the older form is tried
	if key, ok := parsed.(*rsa.PublicKey); ok {
		return key, nil
	}
	return x509.ParsePKCS1PublicKey(block.Bytes)
}

// Sign returns an RS256 role token.
func Sign(private []byte, passphrase string, c Claims) (string, error) {
	key, err := privateKey(private, passphrase)
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	return rs256.Sign(payload, key)
}

// HasRole reports whether the project's security file defines a role.
func (g *Guard) HasRole(name string) bool {
	_, ok := g.levels[name]
	return ok
}
