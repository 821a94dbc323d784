package signin

import (
	"context"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/rs256"
	"github.com/reeve/reeve/internal/sys/text"
)

// clockSlack allows for a clock that is a little fast.
const clockSlack = 2 * time.Minute

// expectation is what an ID token must say.
type expectation struct{ issuer, audience, nonce string }

// checkIdentity verifies an ID token, and returns the account's e-mail address if it has one.
func (c Client) checkIdentity(ctx context.Context, token string, want expectation) (string, error) {
	var header struct{ Alg, Kid string }
	var claims struct {
		Iss, Nonce, Email string
		Aud               any // one string, or a list
		Exp               float64
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 || json.Unmarshal(decode(parts[0]), &header) != nil || json.Unmarshal(decode(parts[1]), &claims) != nil {
		return "", errors.New("it is missing or malformed")
	}
	var published struct {
		Keys []struct{ Kid, N, E string }
	}
	if err := c.call(ctx, want.issuer+keysPath, nil, &published); err != nil {
		return "", fmt.Errorf("the keys to check it could not be fetched: %w", err)
	}
	signed := false
	for _, k := range published.Keys {
		key := &rsa.PublicKey{N: new(big.Int).SetBytes(decode(k.N)), E: int(new(big.Int).SetBytes(decode(k.E)).Int64())}
		signed = signed || k.Kid == header.Kid && rs256.Verify(strings.TrimRight(token, "="), key)
	}
	audiences, _ := claims.Aud.([]any)
	switch {
	case header.Alg != "RS256" || !signed:
		return "", errors.New("its signature is not OpenAI's")
	case strings.TrimRight(claims.Iss, "/") != want.issuer:
		return "", errors.New("it has another issuer")
	case claims.Aud != want.audience && !slices.Contains(audiences, any(want.audience)):
		return "", errors.New("it is for another client")
	case claims.Nonce != want.nonce:
		return "", errors.New("it is for another sign-in")
	case time.Since(time.Unix(int64(claims.Exp), 0)) > clockSlack:
		return "", errors.New("it has expired; check this machine's clock")
	}
	return text.Line(claims.Email, 200), nil
}

// decode returns nil for text that is not base64url.
func decode(part string) []byte {
	data, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(part, "="))
	if err != nil {
		return nil
	}
	return data
}
