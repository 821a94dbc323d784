package cloud

import (
	"encoding/json"
	"net/http"
	"time"
)

// Azure holds the Entra ID token of whoever is signed in to Azure's command
// line. It is safe for concurrent use.
type Azure struct {
	az    *program
	token lease[string]
}

// FindAzure returns nil if that command line is not installed.
func FindAzure(m Machine) *Azure {
	az := m.program("Run `az login`, or set AZURE_API_KEY.",
		"az", "account", "get-access-token", "--resource", "https://cognitiveservices.azure.com", "--output", "json")
	if az == nil {
		return nil
	}
	return &Azure{az: az}
}

// Authorize puts a fresh token on a request.
func (a *Azure) Authorize(req *http.Request) error {
	token, err := a.token.get(req.Context(), func() (_ string, ends time.Time, err error) {
		var answer struct {
			Token string `json:"accessToken"`
			Ends  int64  `json:"expires_on"` // older versions lack it
		}
		err = a.az.run(req.Context(), func(output []byte) bool { return json.Unmarshal(output, &answer) == nil && answer.Token != "" })
		if answer.Ends > 0 {
			ends = time.Unix(answer.Ends, 0)
		}
		return answer.Token, ends, err
	})
	req.Header.Set("Authorization", "Bearer "+token)
	return err
}
