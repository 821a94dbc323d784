package provider

import (
	"cmp"
	"fmt"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/wire"
)

// The tightest limits among the large providers: 20 images, and 20 MB of base64.
const (
	maxFiles     = 20
	maxFileBytes = 14 << 20
)

// surplusFiles counts the oldest attachments that have to be left out. They go
// in batches, down to half the limits, because each change costs the prompt cache.
func surplusFiles(history []*chat.Message) (dropped int) {
	var sizes []int
	total := 0
	for _, m := range history {
		for i := range m.Parts {
			f := m.Parts[i].File
			if f == nil {
				continue
			}
			sizes, total = append(sizes, len(f.Data)), total+len(f.Data)
			if len(sizes) <= maxFiles && total <= maxFileBytes {
				continue
			}
			for len(sizes) > maxFiles/2 || len(sizes) > 1 && total > maxFileBytes/2 {
				sizes, total, dropped = sizes[1:], total-sizes[0], dropped+1
			}
		}
	}
	return dropped
}

// sendable returns history[i], or a copy without what the model cannot take.
func (c *Cache) sendable(history []*chat.Message, i int) *chat.Message {
	m := history[i]
	unsigned := c.repairs.unsigned[m]
	if !unsigned && len(wire.Files(m)) == 0 {
		return m
	}
	position := 0
	for _, earlier := range history[:i] {
		position += len(wire.Files(earlier))
	}
	sent := *m
	sent.Parts = nil
	for _, p := range m.Parts {
		if unsigned {
			p.Opaque = nil
		}
		if p.File != nil {
			if why := c.withheld(p.File, position); why != "" {
				p = chat.Text(fmt.Sprintf("[%s is not shown: %s.]", cmp.Or(p.File.Name, p.File.MIME), why))
			}
			position++
		}
		sent.Parts = append(sent.Parts, p)
	}
	return &sent
}

// withheld tells the model why it does not get a file, or returns "".
func (c *Cache) withheld(f *chat.File, position int) string {
	switch {
	case !chat.IsMedia(f.MIME): // as an imported session may have
		return "no model reads a file of this type"
	case f.MIME == chat.PDF && !c.model.PDF:
		return "this model cannot read PDFs. Extract the text with a command, or tell the user"
	case f.MIME != chat.PDF && !c.model.Images:
		return "this model cannot see images. Tell the user if you need it"
	case c.repairs.rejected[f] || len(f.Data) == 0:
		return "the provider refused it. Convert or shrink it, or go on without it"
	case position < c.dropped:
		return "there are too many attachments. Read it again if you need it"
	}
	return ""
}
