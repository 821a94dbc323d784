package client

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	maxOpen = 64
	// maxOpenedByChange is how many files that changed on disk are opened. Servers
	// read closed files in their own time, and would answer from the old text.
	maxOpenedByChange = 32

	fileCreated = 1
	fileChanged = 2
	fileDeleted = 3
)

// Stamp changes when a file does.
type Stamp struct {
	filesys.Stamp
	// Ignored files are not opened when they change, which would make a build's output part of the project.
	Ignored bool
}

// document is a file that the server has open. Client.mu guards it.
type document struct {
	text    string
	version int
	sentAt  int // Client.changes when this version was sent
	used    time.Time

	report  *Report // of this version; nil until there is one
	settled *Report // the last report that no other followed at once
	guessed bool    // the report named no version
}

// Sync tells the server of every file that has changed since the last call,
// given the stamps of all that it cares about, and opens the file at path.
func (c *Client) Sync(stamps map[string]Stamp, path string) error {
	c.syncing.Lock()
	defer c.syncing.Unlock()
	wanted := c.announce(stamps)
	c.mu.Lock()
	wanted = slices.AppendSeq(wanted, maps.Keys(c.documents))
	c.mu.Unlock()
	for _, other := range wanted {
		if other != path {
			_ = c.refresh(other) // one that is gone is closed
		}
	}
	err := c.refresh(path)
	c.update(func() {
		if d := c.documents[path]; d != nil {
			d.used = time.Now()
		}
		for len(c.documents) > maxOpen {
			c.closeDocument(slices.MinFunc(slices.Collect(maps.Keys(c.documents)), func(a, b string) int {
				return c.documents[a].used.Compare(c.documents[b].used)
			}))
		}
	})
	return err
}

// announce sends the changes on disk, and returns the files to open for them.
func (c *Client) announce(stamps map[string]Stamp) (open []string) {
	last := c.stamps
	if c.stamps = stamps; last == nil {
		return nil
	}
	var events []map[string]any
	for path, stamp := range stamps {
		old, known := last[path]
		if known && old == stamp {
			continue
		}
		kind := fileCreated
		if known {
			kind = fileChanged
		}
		events = append(events, map[string]any{"uri": filesys.URI(path), "type": kind})
		if c.Language(path) != "" && !stamp.Ignored && len(open) < maxOpenedByChange {
			open = append(open, path)
		}
	}
	for path := range last {
		if _, kept := stamps[path]; !kept {
			events = append(events, map[string]any{"uri": filesys.URI(path), "type": fileDeleted})
		}
	}
	if len(events) > 0 {
		c.update(func() { c.changes++ })
		c.notify("workspace/didChangeWatchedFiles", map[string]any{"changes": events})
	}
	return open
}

// refresh makes the server's copy of a file equal to the one on disk.
func (c *Client) refresh(path string) error {
	content, err := c.Read(path)
	c.update(func() {
		switch d := c.documents[path]; {
		case err != nil && d != nil:
			c.changes++
			c.closeDocument(path)
		case err != nil:
		case d == nil:
			// Versions go on rising when a file is opened again.
			d = &document{text: content, version: c.closed + 1, sentAt: c.changes, used: time.Now()}
			c.documents[path] = d
			c.notify("textDocument/didOpen", map[string]any{"textDocument": map[string]any{
				"uri": filesys.URI(path), "languageId": cmp.Or(c.Language(path), "plaintext"), "version": d.version, "text": content,
			}})
		case d.text != content:
			c.changes++
			d.text = content
			c.send(path, d)
		}
	})
	return err
}

// send gives the server a new version. The caller holds c.mu.
func (c *Client) send(path string, d *document) {
	d.version, d.sentAt, d.report = d.version+1, c.changes, nil
	c.notify("textDocument/didChange", map[string]any{
		"textDocument": map[string]any{"uri": filesys.URI(path), "version": d.version}, "contentChanges": []map[string]string{{"text": d.text}},
	})
	c.notify("textDocument/didSave", map[string]any{"textDocument": Identifier(path)})
}

func (c *Client) closeDocument(path string) {
	c.closed = max(c.closed, c.documents[path].version)
	delete(c.documents, path)
	c.notify("textDocument/didClose", map[string]any{"textDocument": Identifier(path)})
}
