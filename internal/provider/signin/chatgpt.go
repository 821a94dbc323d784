package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// These are from OpenAI's "Sign in with ChatGPT" for open-source programs.
const (
	usualIssuer = "https://auth.openai.com"
	apiOrigin   = "https://api.openai.com"
	resource    = apiOrigin + "/v1"
	planScope   = "chatgpt.tokens.use.direct"
	scopes      = "openid profile email offline_access resource.invoke " + planScope
	// newClient asks OpenAI to issue a client id for this installation.
	newClient = "dynamic_agent_client"

	authorizePath = "/api/accounts/authorize"
	tokenPath     = "/api/accounts/oauth/token"
	revokePath    = "/api/accounts/oauth/revoke"
	keysPath      = "/.well-known/jwks.json"
)

// UsagePage shows how much of a ChatGPT plan is left.
const UsagePage = "https://chatgpt.com/settings/usage"

// installation is how OpenAI knows reeve on this machine. It outlasts a sign-out.
type installation struct {
	HostID   string `json:"hostId"`
	ClientID string `json:"clientId,omitempty"`
}

func (c Client) installationFile() string { return filepath.Join(c.Paths.Data, "chatgpt.json") }

// installation reads the record, which it makes the first time.
func (c Client) installation() (in installation, err error) {
	saved, err := config.ReadText(c.installationFile())
	if errors.Is(err, fs.ErrNotExist) {
		id := make([]byte, 16)
		_, _ = rand.Read(id) // it never fails
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		in.HostID = fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		return in, c.saveInstallation(in)
	}
	if err == nil && (json.Unmarshal([]byte(saved), &in) != nil || in.HostID == "") {
		err = fmt.Errorf("%s is damaged; delete it, and sign in again", c.installationFile())
	}
	return in, err
}

func (c Client) saveInstallation(in installation) error {
	data, _ := json.Marshal(in) // two strings
	return filesys.Replace(c.installationFile(), append(data, '\n'), 0o600)
}

func (c Client) beginChatGPT(f *Flow, callback string) error {
	in, err := c.installation()
	if err != nil {
		return err
	}
	issuer, nonce := c.origin(usualIssuer), rand.Text()
	query := url.Values{
		"client_id": {cmp.Or(in.ClientID, newClient)}, "ext_agent_host_id": {in.HostID}, "response_type": {"code"},
		"redirect_uri": {callback}, "scope": {scopes}, "resource": {resource}, "state": {f.state}, "nonce": {nonce},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(f.verifier)}, "code_challenge_method": {"S256"},
	}
	if in.ClientID == "" {
		query.Set("agent_name_hint", "reeve")
	}
	f.URL = issuer + authorizePath + "?" + query.Encode()
	f.finish = func(ctx context.Context, answer url.Values) (string, error) {
		client, err := c.keepClient(in, answer.Get("client_id"))
		if err != nil {
			return "", err
		}
		var granted grant
		err = c.call(ctx, issuer+tokenPath, url.Values{
			"grant_type": {"authorization_code"}, "client_id": {client}, "code": {answer.Get("code")},
			"code_verifier": {f.verifier}, "redirect_uri": {callback}, "resource": {resource},
		}, &granted, f.verifier)
		if err != nil {
			return "", fmt.Errorf("no token came from OpenAI, so nothing was saved: %w. The account needs a Plus or Pro plan", err)
		}
		return c.keepGrant(ctx, granted, expectation{issuer: issuer, audience: client, nonce: nonce})
	}
	return nil
}

// keepClient returns the client id to use, and stores it if the answer has just issued it.
func (c Client) keepClient(in installation, issued string) (string, error) {
	switch {
	case in.ClientID == "" && (issued == "" || issued == newClient):
		return "", errors.New("OpenAI issued no client id, so nothing was saved; sign in again")
	case in.ClientID == "":
		in.ClientID = issued
		return issued, c.saveInstallation(in)
	case issued != "" && issued != in.ClientID:
		return "", fmt.Errorf("the answer is for another client than the one that OpenAI issued before, so nothing was saved. "+
			"To register this machine anew, delete %s and sign in again", c.installationFile())
	}
	return in.ClientID, nil
}

// grant is the token endpoint's answer.
type grant struct {
	Access   string `json:"access_token"`
	Refresh  string `json:"refresh_token"`
	ID       string `json:"id_token"`
	Scope    string `json:"scope"`
	Seconds  int64  `json:"expires_in"`
	Earliest int64  `json:"earliest_refresh_at"` // in Unix seconds
}

// over returns the credential with the grant's tokens in it.
func (g grant) over(c api.Credential) api.Credential {
	c.Access, c.Refresh, c.RefreshFrom = g.Access, cmp.Or(g.Refresh, c.Refresh), g.Earliest*1000
	c.Expires = time.Now().UnixMilli() + cmp.Or(g.Seconds, 3600)*1000
	return c
}

// keepGrant checks a new sign-in and stores it.
func (c Client) keepGrant(ctx context.Context, granted grant, want expectation) (string, error) {
	c.Conceal(granted.Access, granted.Refresh, granted.ID)
	if granted.Access == "" || !slices.Contains(strings.Fields(granted.Scope), planScope) {
		return "", errors.New("the use of the ChatGPT plan was not granted, so nothing was saved. Sign in again and allow it; it needs Plus or Pro")
	}
	account, err := c.checkIdentity(ctx, granted.ID, want)
	if err != nil {
		return "", fmt.Errorf("the ID token cannot be trusted, so nothing was saved: %w", err)
	}
	unlock, err := c.takeTurn(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	credential := granted.over(api.Credential{Type: "oauth", ClientID: want.audience, Issuer: want.issuer})
	if err := config.SaveAuth(c.Paths, OpenAI, credential); err != nil {
		return "", err
	}
	if account != "" {
		account = " as " + account
	}
	return "Signed in to ChatGPT" + account + ". Requests to openai/ models now use your plan; see " + UsagePage + ".", nil
}
