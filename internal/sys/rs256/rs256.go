// Package rs256 makes and checks the signatures of JSON Web Tokens. It knows one
// algorithm, so a token's header has no say in how the token is checked.
package rs256

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// Sign returns a token that holds claims, which are JSON.
func Sign(claims []byte, key *rsa.PrivateKey) (string, error) {
	encode := base64.RawURLEncoding.EncodeToString
	body := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(body))
	signature, err := rsa.SignPKCS1v15(rand.Reader, key, crypto.SHA256, digest[:])
	return body + "." + encode(signature), err
}

// Verify reports whether the owner of a key signed a token. The claims are the caller's to judge.
func Verify(token string, key *rsa.PublicKey) bool {
	dot := strings.LastIndexByte(token, '.')
	digest := sha256.Sum256([]byte(token[:max(dot, 0)]))
	signature, err := base64.RawURLEncoding.DecodeString(token[dot+1:])
	return err == nil && rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) == nil
}
