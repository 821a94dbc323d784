package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	pullCapability = "diagnosticProvider"
	// tsserverRequest is typescript-language-server's way to ask. What it pushes
	// has no version and comes in parts, the first of which is often empty.
	tsserverRequest = "typescript.tsserverRequest"

	maxKept        = 2000 // diagnostics of one document
	maxMessageText = 600

	// A server may push a quick report and then a full one, so reports count once they have stopped.
	settle            = 150 * time.Millisecond
	settleUnversioned = 600 * time.Millisecond

	firstWord   = 3 * time.Second
	loadTimeout = 15 * time.Second
)

var errClosed = errors.New("the file is no longer open")

// Report is what a server finds in a document, worst first.
type Report struct {
	Diagnostics []Diagnostic
	Dropped     int // beyond the limit on those kept
}

func newReport(all []Diagnostic) *Report {
	for i := range all {
		all[i].Severity = min(max(all[i].Severity, Error), Hint)
		all[i].Message = text.Head(all[i].Message, maxMessageText)
	}
	slices.SortStableFunc(all, func(a, b Diagnostic) int {
		return cmp.Or(a.Severity-b.Severity, a.Range.Start.Line-b.Range.Start.Line, a.Range.Start.Character-b.Range.Start.Character)
	})
	kept := slices.Clone(all[:min(len(all), maxKept)])
	return &Report{Diagnostics: kept, Dropped: len(all) - len(kept)}
}

// published keeps a pushed report only if it is of the current version of an open document.
func (c *Client) published(params []byte) {
	var p struct {
		URI         string
		Version     *int
		Diagnostics []Diagnostic
	}
	if json.Unmarshal(params, &p) != nil {
		return
	}
	c.update(func() {
		if d := c.documents[Path(p.URI)]; d != nil && (p.Version == nil || *p.Version == d.version) {
			d.report, d.guessed = newReport(p.Diagnostics), p.Version == nil
		}
	})
}

// Diagnose returns the report on a file as [Client.Sync] left it. It fails
// rather than give one that may be out of date.
func (c *Client) Diagnose(ctx context.Context, path string) (*Report, error) {
	if c.asksTSServer() {
		return c.askTSServer(ctx, path)
	}
	if !c.Can(pullCapability) {
		// A server may register for requests only after its start.
		if report, err := c.pushed(ctx, path); report != nil || err != nil {
			return report, err
		}
	}
	var pulled struct {
		Kind  string
		Items []Diagnostic
	}
	if err := c.Call(ctx, "textDocument/diagnostic", map[string]any{"textDocument": Identifier(path)}, &pulled); err != nil {
		return nil, err
	}
	if pulled.Kind != "full" && pulled.Items == nil {
		return nil, errors.New("it sent no report")
	}
	return newReport(pulled.Items), nil
}

// pushed waits for the server's own report. It returns none if the server turns out to take requests.
func (c *Client) pushed(ctx context.Context, path string) (*Report, error) {
	var d *document
	c.update(func() {
		// Another file has changed, which may bear on this one. A new version gets a new report.
		if d = c.documents[path]; d != nil && d.sentAt != c.changes {
			c.send(path, d)
		}
	})
	if d == nil {
		return nil, errClosed
	}
	var seen document
	for {
		err := c.await(ctx, func() bool {
			seen = *d
			return d.report != nil || string(c.can[pullCapability]) == "true"
		})
		if err != nil || seen.report == nil || seen.settled == seen.report {
			return seen.report, err
		}
		quiet := settle
		if seen.guessed {
			quiet = settleUnversioned
		}
		if !wait.Sleep(ctx, quiet) {
			return seen.report, nil
		}
		c.update(func() { d.settled = seen.report })
	}
}

func (c *Client) asksTSServer() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return bytes.Contains(c.can["executeCommandProvider"], []byte(tsserverRequest))
}

func (c *Client) askTSServer(ctx context.Context, path string) (*Report, error) {
	var all []Diagnostic
	for _, command := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var answer struct {
			Success bool
			Body    []struct {
				Start          struct{ Line, Offset int }
				Text, Category string
			}
		}
		params := map[string]any{"command": tsserverRequest, "arguments": []any{command, map[string]string{"file": filesys.URI(path)}}}
		if err := c.Call(ctx, "workspace/executeCommand", params, &answer); err != nil {
			return nil, err
		}
		if !answer.Success {
			return nil, errors.New("it sent no report")
		}
		for _, d := range answer.Body {
			at := Position{d.Start.Line - 1, d.Start.Offset - 1}
			all = append(all, Diagnostic{Range{at, at}, Error + slices.Index([]string{"error", "warning", "message", "suggestion"}, d.Category), d.Text})
		}
	}
	return newReport(all), nil
}

// AwaitLoaded waits, for a while, until a new server has looked at a file and
// finished what it then began. Before that, it answers from part of the project.
func (c *Client) AwaitLoaded(ctx context.Context, path string) {
	first, cancel := context.WithTimeout(ctx, firstWord)
	defer cancel()
	_, _ = c.Diagnose(first, path)
	rest, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	_ = c.await(rest, func() bool { return len(c.working) == 0 })
}

// Busy reports whether the server says that it is still at work, as on its index.
func (c *Client) Busy() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.working) > 0
}
