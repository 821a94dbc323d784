package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
)

// The limits on a request's body.
const (
	maxBody = 32 << 20
	// maxValues bounds memory, since three bytes of JSON can decode to hundreds.
	maxValues = 100_000
	bodyTime  = 5 * time.Minute
)

func tooLarge(limit int, unit string) error {
	return refusal(http.StatusRequestEntityTooLarge, "BadRequest", fmt.Sprintf("the request body is over the limit of %d %s; send less at a time", limit, unit))
}

func (c *call) decode(into any) error {
	data, err := c.readBody()
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return tooLarge(maxBody>>20, "MiB")
	case err != nil:
		return api.Usagef("the request body did not all arrive: %w", err)
	case countValues(data) > maxValues:
		return tooLarge(maxValues, "JSON values")
	case len(bytes.TrimSpace(data)) == 0:
		return nil
	}
	err = json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return api.Usagef("the request body has a JSON %s where %q needs another type; see GET /doc", mismatch.Value, strings.TrimSuffix("body."+mismatch.Field, "."))
	}
	if err != nil {
		return api.Usagef("the request body is not valid JSON: %w", err)
	}
	return nil
}

func (c *call) readBody() ([]byte, error) {
	if c.r.Body == nil {
		return nil, nil
	}
	control := http.NewResponseController(c.w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTime)) // a caller in this process has none
	data, err := io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if err == nil {
		_ = control.SetReadDeadline(time.Time{}) // or it would cancel a request that waits for a long prompt
	}
	return data, err
}

// countValues is never less than the number of values in valid JSON, and is one more for each empty object or array.
func countValues(data []byte) int {
	count, quoted := 1, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}
