package signin

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/sys/text"
)

// Whatever a token says, it counts only under the issuer's signature, and its address is safe to print.
func FuzzIdentity(f *testing.F) {
	const (
		goodHeader = `{"alg":"RS256","kid":"k"}`
		goodClaims = `{"iss":"https://issuer.example/","aud":["other","client"],"nonce":"once","exp":4e9,"email":"a@example.com\u001b[2J"}`
	)
	f.Add(goodHeader, goodClaims, "")
	f.Add(`{"alg":"none","kid":"k"}`, goodClaims, "e30.e30.")
	f.Add(goodHeader, `{"iss":"https://issuer.example","aud":{"client":[]},"nonce":"once","exp":1e300}`, "...")
	f.Add(goodHeader, `{"iss":"https://issuer.example","aud":[[],{}],"nonce":"once","exp":-1}`, "AAAA")
	key, err := rsa.GenerateKey(rand.Reader, 1024) // the smallest, since it signs each input
	if err != nil {
		f.Fatal(err)
	}
	encode := base64.RawURLEncoding.EncodeToString
	keys := fmt.Sprintf(`{"keys":[{"kid":"k"},{"kid":"k","n":%q,"e":"AQAB"}]}`, encode(key.N.Bytes()))
	c := Client{Do: func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(keys))}, nil
	}}
	want := expectation{issuer: "https://issuer.example", audience: "client", nonce: "once"}
	f.Fuzz(func(t *testing.T, header, claims, forged string) {
		body := encode([]byte(header)) + "." + encode([]byte(claims))
		digest := sha256.Sum256([]byte(body))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		if err != nil {
			t.Fatal(err)
		}
		token := body + "." + encode(signature)
		email, err := c.checkIdentity(t.Context(), token, want)
		if err != nil && header == goodHeader && claims == goodClaims {
			t.Errorf("a good token was refused: %v", err)
		}
		if email != text.Clean(email) || strings.Contains(email, "\n") {
			t.Errorf("the address %q is not one clean line", email)
		}
		for _, unsigned := range []string{forged, body + "." + forged} {
			if _, err := c.checkIdentity(t.Context(), unsigned, want); err == nil {
				t.Errorf("%q was taken without the issuer's signature", unsigned)
			}
		}
		for _, other := range []expectation{{"another", want.audience, want.nonce}, {want.issuer, want.audience, "another"}} {
			if _, otherErr := c.checkIdentity(t.Context(), token, other); err == nil && otherErr == nil {
				t.Errorf("the token is good for %v too", other)
			}
		}
	})
}
