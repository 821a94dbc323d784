package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"unicode/utf8"

	htmlcharset "golang.org/x/net/html/charset"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tools/files"
	"github.com/reeve/reeve/internal/workspace/charset"
)

const maxErrorPage = 500

// present turns an answer into what the model asked for.
func (f *fetcher) present(ctx context.Context, got *answer, moved bool) (tool.Result, error) {
	result := tool.Result{Title: spellings(got.url)[0]}
	sniffed := http.DetectContentType(got.body)
	if chat.IsImage(sniffed) && got.failure() == nil {
		return f.picture(result, got)
	}
	kind, _, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
	body := decode(got)
	var err error
	switch isHTML := kind == "text/html" || kind == "application/xhtml+xml" || kind == "" && strings.HasPrefix(sniffed, "text/html"); {
	case sniffed == chat.PDF || charset.Binary([]byte(text.Head(body, 4096))):
		body, err = "", fmt.Errorf("this is not text but %d bytes of %s; download it with a command", len(got.body), sniffed)
	case isHTML && f.format != "html":
		body, err = convert(ctx, body, got.url.String(), f.format)
	}
	if failure := got.failure(); failure != nil {
		result.Text = text.Head(body, maxErrorPage)
		return result, failure
	}
	if result.Text = body; err == nil && strings.TrimSpace(body) == "" {
		result.Text = "(the page has no text; it may need JavaScript)"
	}
	if moved {
		result.Text = "Redirected to " + result.Title + "\n\n" + result.Text
	}
	return result, err
}

func (f *fetcher) picture(result tool.Result, got *answer) (tool.Result, error) {
	if !f.call.Model.Images {
		return result, errors.New("this is an image, which the model cannot view")
	}
	p, err := files.FitImage(got.body, f.call.Workspace.Config().Attachment)
	if err == nil {
		result.Text, result.Files = "Image fetched", []chat.File{{Name: path.Base(got.url.Path), MIME: p.MIME, Data: p.Data}}
	}
	return result, err
}

// decode returns the body as UTF-8, going by its mark, its header or its meta tag.
func decode(got *answer) string {
	body := got.body
	encoding, name, certain := htmlcharset.DetermineEncoding(body, got.header.Get("Content-Type"))
	// The last resort, windows-1252, is a guess from the first kilobyte.
	if guessed := !certain && name == "windows-1252"; !guessed || !utf8.Valid(body) {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return string(bytes.TrimPrefix(body, []byte(charset.BOM)))
}
