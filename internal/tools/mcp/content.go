package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/workspace/charset"
)

const maxImages = 8 // in one result

// page gathers a server's content in the forms that the model takes.
type page struct {
	scope  *tool.Scope
	texts  []string
	images []chat.File
}

func (p *page) addResult(r *sdk.CallToolResult) {
	for _, content := range r.Content {
		p.add(content)
	}
	encoded, _ := r.StructuredContent.(string)
	if encoded == "" {
		return
	}
	// A server that sends both is meant to say the same in each, but some put only a summary in the text.
	const wrapping = 32
	if len(p.texts) == 0 || len(encoded) > 2*len(p.text())+wrapping {
		p.texts = append(p.texts, encoded)
	}
}

func (p *page) add(content sdk.Content) {
	switch c := content.(type) {
	case *sdk.TextContent:
		p.texts = append(p.texts, c.Text)
	case *sdk.ImageContent:
		p.addImage(c.Data)
	case *sdk.AudioContent:
		p.texts = append(p.texts, "(audio left out)")
	case *sdk.ResourceLink:
		p.texts = append(p.texts, strings.TrimSpace(fmt.Sprintf("Resource %s: %s", c.URI, cmp.Or(c.Description, c.Name))))
	case *sdk.EmbeddedResource:
		p.addResource(c.Resource)
	}
}

func (p *page) addResource(r *sdk.ResourceContents) {
	switch {
	case r == nil:
	case len(r.Blob) == 0:
		p.texts = append(p.texts, r.Text)
	case chat.IsImage(r.MIMEType):
		p.addImage(r.Blob)
	case utf8.Valid(r.Blob) && !charset.Binary(r.Blob):
		p.texts = append(p.texts, string(r.Blob))
	default:
		p.texts = append(p.texts, fmt.Sprintf("(%s left out: %d bytes of %s)", r.URI, len(r.Blob), cmp.Or(r.MIMEType, "binary data")))
	}
}

func (p *page) addImage(data []byte) {
	reason := "the model cannot view images"
	if len(p.images) == maxImages {
		reason = "there are too many"
	} else if p.scope.Model.Images {
		picture, err := files.FitImage(data, p.scope.Workspace.Config().Attachment)
		if err == nil {
			p.images = append(p.images, chat.File{MIME: picture.MIME, Data: picture.Data})
			return
		}
		reason = err.Error()
	}
	p.texts = append(p.texts, "(image left out: "+reason+")")
}

func (p *page) text() string { return strings.Join(p.texts, "\n\n") }

// result makes the page a tool's result, with marked segments hidden if it is to be redacted.
func (p *page) result(title string, redacted bool) (r tool.Result, err error) {
	r = tool.Result{Title: title, Text: p.text(), Files: p.images}
	if redacted {
		r.Text, err = redact(p.scope.Workspace, r.Text)
	}
	if strings.TrimSpace(r.Text) == "" && err == nil {
		r.Text = "(no text)"
	}
	return r, err
}
