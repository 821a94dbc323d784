// Package files provides the tools that read and change files: read, write, edit
// and apply_patch. Their arguments, text and metadata are OpenCode's.
//
// A model sees UTF-8 text with plain line endings. On disk, a file keeps its
// encoding, byte order mark and line endings. Rules, locks, atomic writes and
// undo are the workspace's job.
package files

import (
	"bufio"
	"cmp"
	"context"
	_ "embed" // for the descriptions
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session/compact"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

//go:embed read.md
var readDoc string

// ReadArgs says what to read. Zero values mean the start, and a full page.
type ReadArgs struct {
	FilePath string `json:"filePath"`
	Offset   int    `json:"offset,omitzero" desc:"First line, from 1"`
	Limit    int    `json:"limit,omitzero"`
}

const (
	previewLines = 20
	// sampleSize is how much of a file decides its encoding, and the most that is held.
	sampleSize = 256 << 10
	maxMedia   = 32 << 20
)

var errNoPath = errors.New("filePath is empty; name a file")

// Read returns the read tool.
func Read() *tool.Tool {
	return tool.New(tool.Spec[ReadArgs]{
		Name: "read", Doc: readDoc, Effect: chat.Reads, Needs: tool.ThroughWorkspace[ReadArgs],
		Run: func(ctx context.Context, call *tool.Call, a ReadArgs) (tool.Result, error) {
			return Render(ctx, &call.Scope, a)
		},
	})
}

// Render shows a file or folder to a model as the read tool does, through the
// gate. It serves attachments too. Images and PDFs come back in Files.
func Render(ctx context.Context, s *tool.Scope, a ReadArgs) (tool.Result, error) {
	switch {
	case a.FilePath == "":
		return tool.Result{}, errNoPath
	case a.Offset < 0 || a.Limit < 0:
		return tool.Result{}, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	a.Offset, a.Limit = max(a.Offset, 1), cmp.Or(a.Limit, defaultLimit)
	w := s.Workspace
	room := max(min(compact.ResultRoom(s.Log, s.Model), w.Config().ToolOutput.MaxBytes), 2*frameSize)
	room = min(room-frameSize, maxPage)
	spelling := respell(w, &a.FilePath)
	f, err := w.Open(ctx, a.FilePath)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, notFound(w, a.FilePath)
	} else if err != nil {
		return tool.Result{}, err
	}
	defer f.Close()
	var result tool.Result
	if f.IsDir {
		result, err = renderFolder(f, a, room)
	} else {
		result, err = renderFile(f, w, s.Model, a, room)
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s: %w", w.Rel(f.Path), err)
	}
	result.Title, result.Text = w.Rel(f.Path), result.Text+spelling
	return result, nil
}

// buffered suits the buffer to the file. A size of zero says nothing, as in /proc.
func buffered(r io.Reader, size int64) *bufio.Reader {
	return bufio.NewReaderSize(r, int(min(cmp.Or(size, sampleSize)+1, sampleSize)))
}

func renderFile(f *workspace.File, w *workspace.Workspace, model *provider.Model, a ReadArgs, room int) (tool.Result, error) {
	r := buffered(f, f.Size)
	head, _ := r.Peek(32) // a lasting error comes back with the next read
	if mime := sniff(head); mime != "" {
		return renderMedia(r, f, mime, w, model)
	}
	decoded, encoding, err := charset.NewReader(r)
	if err != nil {
		return tool.Result{}, err
	}
	if decoded != r {
		r = buffered(decoded, 3*f.Size)
	}
	if head, _ = r.Peek(4096); charset.Binary(head) {
		return tool.Result{}, fmt.Errorf("this is a binary file of %s and cannot be read as text; inspect it with a command", text.Count(int(f.Size), "byte"))
	}
	p, err := readPage(r, a.Offset, a.Limit, room, f.Size <= maxCounted)
	if err != nil {
		return tool.Result{}, err
	}
	var out strings.Builder
	out.Grow(p.size + len(f.Path) + 160)
	out.WriteString("<path>" + f.Path + "</path>\n<type>file</type>\n<content>\n")
	for i, line := range p.lines {
		out.WriteString(strconv.Itoa(p.first + i))
		out.WriteString(": ")
		out.WriteString(line)
		out.WriteByte('\n')
	}
	out.WriteString("\n(" + p.note())
	if p.full {
		out.WriteString(" No more fits in one result.")
	}
	if encoding.Opaque() {
		out.WriteString("; the file is not UTF-8, and \uFFFD stands for bytes that cannot be shown")
	}
	out.WriteString(")\n</content>")
	return tool.Result{Text: out.String(), Detail: p.detail("file", f.Path)}, nil
}

func (p *page) note() string {
	switch {
	case !p.more:
		return fmt.Sprintf("End of file - total %d lines", p.total)
	case p.total == 0:
		return fmt.Sprintf("Showing lines %d-%d. Use offset=%d to continue.", p.first, p.last(), p.last()+1)
	}
	return fmt.Sprintf("Showing lines %d-%d of %d. Use offset=%d to continue.", p.first, p.last(), p.total, p.last()+1)
}

func (p *page) detail(kind, path string) chat.ReadDetail {
	return chat.ReadDetail{
		Preview: strings.Join(p.lines[:min(len(p.lines), previewLines)], "\n"), Truncated: p.more, Loaded: []string{},
		Page: &chat.Page{Type: kind, Path: path, LineStart: p.first, LineEnd: p.last(), Total: p.total},
	}
}

func renderFolder(f *workspace.File, a ReadArgs, room int) (tool.Result, error) {
	entries, err := f.Entries()
	if err != nil {
		return tool.Result{}, err
	}
	if a.Offset > max(len(entries), 1) {
		return tool.Result{}, fmt.Errorf("offset %d is past the end; the folder has %d entries", a.Offset, len(entries))
	}
	p := &page{first: a.Offset, total: len(entries), room: room}
	for _, e := range entries[a.Offset-1:] {
		name := e.Name()
		if strings.ContainsAny(name, "\n\r") {
			name = strconv.Quote(name)
		}
		if e.IsDir() {
			name += "/"
		}
		if !p.add(clip(name), a.Limit) {
			break
		}
	}
	note := fmt.Sprintf("%d entries", p.total)
	if p.more {
		note = fmt.Sprintf("Showing entries %d-%d of %d. Use offset=%d to continue.", p.first, p.last(), p.total, p.last()+1)
	}
	text := fmt.Sprintf("<path>%s</path>\n<type>directory</type>\n<entries>\n%s\n\n(%s)\n</entries>", f.Path, strings.Join(p.lines, "\n"), note)
	return tool.Result{Text: text, Detail: p.detail("directory", f.Path)}, nil
}

func renderMedia(r io.Reader, f *workspace.File, mime string, w *workspace.Workspace, model *provider.Model) (tool.Result, error) {
	switch pdf := mime == chat.PDF; {
	case pdf && !model.PDF:
		return tool.Result{}, errors.New("this is a PDF, which the model cannot view; extract its text with a command such as pdftotext")
	case !pdf && !model.Images:
		return tool.Result{}, errors.New("this is an image, which the model cannot view; it needs a model that takes images")
	case f.Size > maxMedia:
		return tool.Result{}, errors.New("over the limit of 32 MiB for an image or PDF; make a smaller copy with a command")
	}
	data, err := io.ReadAll(io.LimitReader(r, maxMedia))
	if err != nil {
		return tool.Result{}, err
	}
	text := "PDF read successfully"
	if mime == chat.PDF {
		err = checkPDF(data)
	} else {
		var p Picture
		p, err = FitImage(data, w.Config().Attachment)
		mime, data, text = p.MIME, p.Data, "Image read successfully"
		if p.Size != p.Original {
			text += fmt.Sprintf(" (scaled from %dx%d to %dx%d)", p.Original.X, p.Original.Y, p.Size.X, p.Size.Y)
		}
	}
	file := chat.File{Name: filepath.Base(f.Path), MIME: mime, Data: data}
	return tool.Result{Text: text, Files: []chat.File{file}, Detail: chat.ReadDetail{Preview: text, Loaded: []string{}}}, err
}
