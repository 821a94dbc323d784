package api

import (
	"strings"
	"unicode"
)

// MaxKeySize is far more than any provider's key.
const MaxKeySize = 16 << 10

// IsKey reports whether a text could be an API key: one word of printable ASCII.
func IsKey(key string) bool {
	return key != "" && len(key) <= MaxKeySize && !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII })
}

// Credential is an entry of auth.json.
type Credential struct {
	Type     string            `json:"type"` // api, oauth or wellknown
	Key      string            `json:"key,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Access   string            `json:"access,omitempty"`
	Refresh  string            `json:"refresh,omitempty"`
	Token    string            `json:"token,omitempty"`
	Source   string            `json:"-"` // the file or variable that holds it

	// Only reeve's own sign-in has a ClientID and an Issuer.
	ClientID string `json:"clientId,omitempty"`
	Issuer   string `json:"issuer,omitempty"`
	// Access ends at Expires, and may be refreshed from RefreshFrom. Both are epoch milliseconds.
	Expires     int64 `json:"expires,omitempty"`
	RefreshFrom int64 `json:"refreshFrom,omitempty"`
}

// SignedIn reports whether the credential is a sign-in that reeve made, and so may use and refresh.
func (c Credential) SignedIn(p Paths) bool {
	return c.Type == "oauth" && c.ClientID != "" && c.Source == p.AuthFile()
}
