package cloud

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Doer sends HTTP requests.
type Doer interface {
	Do(*http.Request) (*http.Response, error)
}

// Google holds Application Default Credentials and the token that they bought.
// It is safe for concurrent use.
type Google struct {
	Project string // that the credentials name, if any

	source   string // where they came from
	file     googleFile
	key      *rsa.PrivateKey
	metadata string
	gcloud   *program // set if the file is of a kind that only it can use
	token    lease[string]
}

type googleFile struct {
	Type         string `json:"type"`
	Project      string `json:"project_id"`
	QuotaProject string `json:"quota_project_id"`
	TokenURI     string `json:"token_uri"`
	Email        string `json:"client_email"`
	KeyID        string `json:"private_key_id"`
	Key          string `json:"private_key"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	Refresh      string `json:"refresh_token"`
}

// FindGoogle reads GOOGLE_APPLICATION_CREDENTIALS, else gcloud's file. Without
// either it uses a metadata server, if GCE_METADATA_HOST names one.
func FindGoogle(m Machine) (*Google, error) {
	named := m.Env("GOOGLE_APPLICATION_CREDENTIALS")
	gcloud := cmp.Or(m.Env("CLOUDSDK_CONFIG"), filepath.Join(m.Home, ".config", "gcloud"))
	g := &Google{source: cmp.Or(named, filepath.Join(gcloud, "application_default_credentials.json"))}
	if strings.HasPrefix(strings.TrimSpace(named), "{") {
		return nil, errors.New("GOOGLE_APPLICATION_CREDENTIALS holds JSON. Save it to a file, and set the variable to the file's path")
	}
	data, err := os.ReadFile(g.source)
	switch absent := named == "" && errors.Is(err, fs.ErrNotExist); {
	case absent && m.Env("GCE_METADATA_HOST") != "":
		g.source, g.metadata = "the metadata server", m.Env("GCE_METADATA_HOST")
		return g, nil
	case absent:
		return nil, errors.New("there are no Google credentials. Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS")
	case err == nil:
		err = g.parse(m, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w. Use a service account's key file, or run `gcloud auth application-default login`", g.source, err)
	}
	return g, nil
}

func (g *Google) parse(m Machine, data []byte) error {
	if json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &g.file) != nil {
		return errors.New("this is not a JSON credentials file")
	}
	g.Project = cmp.Or(g.file.Project, g.file.QuotaProject)
	g.file.TokenURI = cmp.Or(g.file.TokenURI, "https://oauth2.googleapis.com/token")
	switch g.file.Type {
	case "authorized_user":
		return nil
	case "service_account":
		if block, _ := pem.Decode([]byte(g.file.Key)); block != nil {
			parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
			g.key, _ = parsed.(*rsa.PrivateKey)
		}
		if g.key == nil {
			return errors.New("private_key is not an RSA key")
		}
		return nil
	}
	if g.gcloud = m.program(g.remedy(), "gcloud", "auth", "application-default", "print-access-token"); g.gcloud == nil {
		return fmt.Errorf("credentials of type %q need gcloud, which is not installed", g.file.Type)
	}
	return nil
}

func (g *Google) remedy() string {
	return "Renew " + g.source + ", as with `gcloud auth application-default login`."
}

// Authorize puts a fresh token on a request.
func (g *Google) Authorize(req *http.Request, client Doer) error {
	token, err := g.token.get(req.Context(), func() (string, time.Time, error) { return g.renew(req.Context(), client) })
	req.Header.Set("Authorization", "Bearer "+token)
	if g.file.QuotaProject != "" {
		req.Header.Set("X-Goog-User-Project", g.file.QuotaProject)
	}
	return err
}

func (g *Google) renew(ctx context.Context, client Doer) (token string, ends time.Time, err error) {
	if g.gcloud != nil {
		err = g.gcloud.run(ctx, func(output []byte) bool { token = string(output); return len(strings.Fields(token)) == 1 })
		return token, ends, err
	}
	req, err := g.tokenRequest(ctx)
	if err != nil {
		return "", ends, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", ends, err
	}
	defer resp.Body.Close()
	var answer struct {
		Token   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
		Error   string `json:"error"`
		Why     string `json:"error_description"`
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&answer) // the status says enough
	switch {
	case resp.StatusCode/100 == 4 && resp.StatusCode != http.StatusTooManyRequests:
		err = &RefusedError{strings.TrimSpace("Google refused the credentials: " + cmp.Or(answer.Error, resp.Status) + " " + answer.Why), g.remedy()}
	case answer.Token == "":
		err = errors.New("no token came from Google: " + resp.Status)
	}
	return answer.Token, time.Now().Add(time.Duration(answer.Seconds) * time.Second), err
}

func (g *Google) tokenRequest(ctx context.Context) (*http.Request, error) {
	method, address := http.MethodPost, g.file.TokenURI
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	var form url.Values
	switch {
	case g.metadata != "":
		method, address = http.MethodGet, "http://"+g.metadata+"/computeMetadata/v1/instance/service-accounts/default/token"
		header = http.Header{"Metadata-Flavor": {"Google"}}
	case g.key != nil:
		assertion, err := g.assertion(time.Now())
		if err != nil {
			return nil, err
		}
		form = url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {assertion}}
	default:
		form = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.file.Refresh}, "client_id": {g.file.ClientID}, "client_secret": {g.file.ClientSecret}}
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(form.Encode()))
	if err == nil {
		req.Header = header
	}
	return req, err
}

// assertion returns the signed JWT with which a service account asks for a token.
func (g *Google) assertion(now time.Time) (string, error) {
	encode := func(members map[string]any) string {
		data, _ := json.Marshal(members) // strings and numbers
		return base64.RawURLEncoding.EncodeToString(data)
	}
	text := encode(map[string]any{"alg": "RS256", "typ": "JWT", "kid": g.file.KeyID}) + "." + encode(map[string]any{
		"iss": g.file.Email, "aud": g.file.TokenURI, "scope": "https://www.googleapis.com/auth/cloud-platform",
		"iat": now.Unix() - 10, "exp": now.Unix() + 3000,
	})
	sum := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, g.key, crypto.SHA256, sum[:])
	return text + "." + base64.RawURLEncoding.EncodeToString(signature), err
}
