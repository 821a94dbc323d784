// Package fetch makes the small HTTP requests that the user's settings call for:
// remote instructions, remote skills and hooks that are addresses.
//
// An answer arrives whole or not at all, and no error holds the address, which may
// have a token in it. The deadline is the caller's.
package fetch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
)

// Get returns what is at an address.
func Get(ctx context.Context, address string) ([]byte, error) {
	return send(ctx, http.MethodGet, address, nil, nil)
}

// Post sends JSON to an address, and returns the answer.
func Post(ctx context.Context, address string, headers map[string]string, body []byte) ([]byte, error) {
	return send(ctx, http.MethodPost, address, headers, body)
}

// Name returns an address without its credentials and its query, fit to be shown.
func Name(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "a malformed address"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func send(ctx context.Context, method, address string, headers map[string]string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the address is malformed")
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := httpc.Client(0).Do(request)
	if err != nil {
		return nil, httpc.Cause(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, errors.New(response.Status)
	}
	return filesys.ReadAtMost(response.Body, config.MaxFileSize)
}
