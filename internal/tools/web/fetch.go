// Package web fetches pages and searches the web for agents.
//
// The rules judge the address of every request, redirects included. A host is
// resolved once, and the addresses that were judged are the ones dialled, so a
// name cannot pass as public and then lead to a private address.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/version"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	maxBody        = 5 << 20
	maxRedirects   = 10
	defaultSeconds = 30
	maxSeconds     = 120
)

type fetchArgs struct {
	URL     string  `json:"url"`
	Format  string  `json:"format,omitempty" enum:"markdown,text,html" schema:"-"`
	Timeout float64 `json:"timeout,omitempty" schema:"-"`
}

// Fetch returns the webfetch tool.
func Fetch() *tool.Tool {
	return tool.New(tool.Spec[fetchArgs]{
		Name: "webfetch", Doc: "Fetch a URL. HTML comes as Markdown.", Effect: chat.Fetches,
		Needs: tool.ThroughWorkspace[fetchArgs], Run: fetch,
	})
}

// answer is a response with its body read.
type answer struct {
	url    *url.URL
	code   int
	header http.Header
	body   []byte
}

// fetcher makes the requests of one call.
type fetcher struct {
	call   *tool.Call
	format string
	limit  time.Duration
	left   time.Duration   // of the limit; waiting for the user uses none
	agreed map[string]bool // the hosts that this call may reach
	// wentOut says that a host other than loopback has been on the way.
	wentOut bool
}

func fetch(ctx context.Context, call *tool.Call, a fetchArgs) (tool.Result, error) {
	limit := wait.Seconds(min(cmp.Or(max(a.Timeout, 0), defaultSeconds), maxSeconds))
	f := fetcher{call: call, format: cmp.Or(a.Format, "markdown"), limit: limit, left: limit, agreed: map[string]bool{}}
	address, err := url.Parse(strings.TrimSpace(a.URL))
	for hops := 0; err == nil; hops++ {
		if hops > maxRedirects {
			return tool.Result{}, fmt.Errorf("gave up after %d redirects; try another address", maxRedirects)
		}
		var got *answer
		if got, err = f.get(ctx, address); err != nil {
			return tool.Result{}, err
		}
		next := got.header.Get("Location")
		if got.code/100 != 3 || next == "" {
			return f.present(ctx, got, hops > 0)
		}
		address, err = address.Parse(next)
	}
	return tool.Result{}, fmt.Errorf("not a valid address: %w", err)
}

// timed runs a step within what is left of the time.
func (f *fetcher) timed(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, f.left)
	defer cancel()
	start := time.Now()
	err := step(ctx)
	if f.left -= time.Since(start); err != nil && ctx.Err() != nil {
		return fmt.Errorf("timed out after %v; try later, or with a timeout of up to %d", f.limit, maxSeconds)
	}
	return err
}

func (f *fetcher) get(ctx context.Context, address *url.URL) (got *answer, err error) {
	req, err := http.NewRequest(http.MethodGet, address.String(), nil)
	if err != nil || req.URL.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("cannot fetch %s: the address must start with http:// or https://", text.Line(address.Redacted(), 200))
	}
	transport, err := f.route(ctx, req)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (compatible; reeve/"+version.String()+")")
	req.Header.Set("Accept", accepts(f.format))
	err = f.timed(ctx, func(ctx context.Context) error {
		got, err = send(direct(transport), req.WithContext(ctx))
		return err
	})
	return got, err
}

// direct returns a client that follows no redirect.
func direct(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func accepts(format string) string {
	if format == "html" {
		return "text/html, */*;q=0.5"
	}
	return "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5"
}

// send makes one request and reads its answer, up to the limit on size.
func send(client *http.Client, req *http.Request) (*answer, error) {
	resp, err := client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, failure.Err)
	} else if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	got := &answer{url: req.URL, code: resp.StatusCode, header: resp.Header}
	if resp.StatusCode/100 == 3 {
		return got, nil
	}
	if resp.ContentLength <= maxBody {
		if got.body, err = io.ReadAll(io.LimitReader(resp.Body, maxBody+1)); err != nil {
			return nil, fmt.Errorf("the answer from %s was cut short: %w", req.URL.Host, err)
		}
	}
	if resp.ContentLength > maxBody || len(got.body) > maxBody {
		return nil, fmt.Errorf("the answer is over the limit of %d MiB; fetch a smaller part, or download it with a command", maxBody>>20)
	}
	return got, nil
}

func (a *answer) failure() error {
	if a.code/100 == 2 {
		return nil
	}
	return fmt.Errorf("%s answered %d %s", a.url.Host, a.code, http.StatusText(a.code))
}
