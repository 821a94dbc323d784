// Package cloud finds AWS and Google credentials and puts them on requests,
// without the vendors' SDKs. It runs no program, and contacts only the token
// endpoint that a credential names.
package cloud

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// AWSKey is an access key.
type AWSKey struct{ ID, Secret, Session string }

// AWS says where to look for AWS credentials.
type AWS struct {
	Env     func(name string) string
	Home    string
	Profile string // from the settings: it outranks keys in the environment
	Given   AWSKey // from the settings: it outranks both
}

// Key returns the given key, the environment's or the profile's. The files are
// read each time, since other programs renew what is in them.
func (a AWS) Key() (AWSKey, error) {
	if a.Given.ID != "" {
		return a.Given, nil
	}
	key := AWSKey{a.Env("AWS_ACCESS_KEY_ID"), a.Env("AWS_SECRET_ACCESS_KEY"), a.Env("AWS_SESSION_TOKEN")}
	if a.Profile == "" && key.ID != "" && key.Secret != "" {
		return key, nil
	}
	values := a.profile()
	key = AWSKey{values["aws_access_key_id"], values["aws_secret_access_key"], values["aws_session_token"]}
	if key.ID == "" || key.Secret == "" {
		return key, fmt.Errorf("the AWS profile %q has no access key. Set AWS_BEARER_TOKEN_BEDROCK, or for SSO and roles run "+
			"`eval \"$(aws configure export-credentials --format env)\"` first", a.name())
	}
	return key, nil
}

// Region returns the region of the environment or the profile, or "".
func (a AWS) Region() string {
	return cmp.Or(a.Env("AWS_REGION"), a.Env("AWS_DEFAULT_REGION"), a.profile()["region"])
}

func (a AWS) name() string { return cmp.Or(a.Profile, a.Env("AWS_PROFILE"), "default") }

func (a AWS) profile() map[string]string {
	values := map[string]string{}
	readSection(cmp.Or(a.Env("AWS_CONFIG_FILE"), filepath.Join(a.Home, ".aws", "config")), a.name(), values)
	readSection(cmp.Or(a.Env("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(a.Home, ".aws", "credentials")), a.name(), values)
	return values
}

// readSection adds a profile's values from an INI file, which need not exist.
func readSection(path, profile string, into map[string]string) {
	data, _ := os.ReadFile(path)
	inside := false
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line, _, _ = strings.Cut(line, " #")
		line, _, _ = strings.Cut(line, " ;")
		line = strings.TrimSpace(line)
		if section, ok := strings.CutPrefix(line, "["); ok {
			inside = strings.TrimSpace(strings.TrimPrefix(strings.Trim(section, "] "), "profile ")) == profile
		} else if name, value, ok := strings.Cut(line, "="); ok && inside {
			into[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
	}
}

// Sign signs a request with Signature Version 4. A body must have a GetBody.
func (k AWSKey) Sign(req *http.Request, service, region string, now time.Time) error {
	payload := sha256.New()
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return err
		}
		defer body.Close()
		if _, err := io.Copy(payload, body); err != nil {
			return err
		}
	}
	stamp := now.UTC().Format("20060102T150405Z")
	req.Header.Set("X-Amz-Date", stamp)
	if k.Session != "" {
		req.Header.Set("X-Amz-Security-Token", k.Session)
	}
	names, headers := signedHeaders(req)
	path := strings.ReplaceAll(Escape(cmp.Or(req.URL.EscapedPath(), "/")), "%2F", "/") // escaped twice, as AWS wants
	query := strings.ReplaceAll(req.URL.Query().Encode(), "+", "%20")
	canonical := sha256.Sum256([]byte(strings.Join([]string{req.Method, path, query, headers, names, hex.EncodeToString(payload.Sum(nil))}, "\n")))

	scope := []string{stamp[:8], region, service, "aws4_request"}
	toSign := "AWS4-HMAC-SHA256\n" + stamp + "\n" + strings.Join(scope, "/") + "\n" + hex.EncodeToString(canonical[:])
	signature := []byte("AWS4" + k.Secret)
	for _, text := range append(scope, toSign) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(text))
		signature = mac.Sum(nil)
	}
	req.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", k.ID, strings.Join(scope, "/"), names, signature))
	return nil
}

func signedHeaders(req *http.Request) (names, canonical string) {
	values := map[string]string{"host": req.URL.Host}
	for name, list := range req.Header {
		if name = strings.ToLower(name); name == "content-type" || strings.HasPrefix(name, "x-amz") {
			values[name] = strings.Join(strings.Fields(strings.Join(list, ",")), " ")
		}
	}
	sorted := slices.Sorted(maps.Keys(values))
	var b strings.Builder
	for _, name := range sorted {
		b.WriteString(name + ":" + values[name] + "\n")
	}
	return strings.Join(sorted, ";"), b.String()
}

// Escape escapes everything but the unreserved characters of a URL.
func Escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
