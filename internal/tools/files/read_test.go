package files

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/workspace"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func project(t *testing.T, files map[string]string) *workspace.Workspace {
	t.Helper()
	root, home := t.TempDir(), t.TempDir()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths, err := config.FindPaths(root, env)
	must(t, err)
	cfg, err := config.Load(config.Options{Paths: paths, Env: env})
	must(t, err)
	g, err := gate.Open(gate.Options{Config: cfg})
	must(t, err)
	return workspace.NewProject(workspace.Options{Config: cfg}).For(g.For("ses", policy.Agent{Name: "build"}), nil)
}

func pngOf(t *testing.T, width, height int) string {
	t.Helper()
	img := image.NewGray(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		img.Pix[i] = uint8(i % 2 * 200)
	}
	var out bytes.Buffer
	must(t, png.Encode(&out, img))
	return out.String()
}

func TestRender(t *testing.T) {
	picture := pngOf(t, 40, 40)
	w := project(t, map[string]string{
		"a.txt": "one\r\ntwo\nthree", "empty": "", "dir/b": "", "dir/sub/c": "", "mac": "a\rb\r",
		"long": strings.Repeat("é", 300_000) + "\nnext\n", "wide": strings.Repeat(strings.Repeat("x", 99)+"\n", 1000),
		"blob": "ELF\x00\x01", "late": strings.Repeat("x\n", 3000) + "\x00\n", "photo.jpeg": "<html>\n",
		"ok.png": picture, "cut.png": picture[:len(picture)-20], "ok.pdf": "%PDF-1.4\n%%EOF\n", "cut.pdf": "%PDF-1.4\n",
	})
	for args, want := range map[ReadArgs]string{
		{"a.txt", 0, 0}:      "<path>" + w.Abs("a.txt") + "</path>\n<type>file</type>\n<content>\n1: one\n2: two\n3: three\n\n(End of file - total 3 lines)\n</content>",
		{"a.txt", 2, 1}:      "<content>\n2: two\n\n(Showing lines 2-2 of 3. Use offset=3 to continue.)",
		{"a.txt", 4, 0}:      "offset 4 is past the end; the file has 3 lines",
		{"a.txt", -1, 0}:     "cannot be negative",
		{"empty", 0, 0}:      "total 0 lines",
		{"mac", 0, 0}:        "1: a\n2: b\n\n",
		{"dir", 0, 0}:        "<type>directory</type>\n<entries>\nb\nsub/\n\n(2 entries)\n</entries>",
		{"dir", 1, 1}:        "b\n\n(Showing entries 1-1 of 2. Use offset=2",
		{"long", 0, 0}:       "1: " + strings.Repeat("é", 2000) + "... (line truncated to 2000 chars)\n2: next\n",
		{"wide", 0, 0}:       "of 1000. Use offset=",
		{"blob", 0, 0}:       "binary file of 5 bytes",
		{"late", 3001, 0}:    "3001: \uFFFD\n",
		{"A.text", 0, 0}:     "Did you mean a.txt?",
		{"dirs/b", 0, 0}:     "Did you mean dir/b?",
		{"dirs/x", 0, 0}:     "Did you mean dir?",
		{"photo.jpeg", 0, 0}: "1: <html>",
		{"ok.png", 0, 0}:     "Image read successfully",
		{"cut.png", 0, 0}:    "damaged",
		{"ok.pdf", 0, 0}:     "PDF read successfully",
		{"cut.pdf", 0, 0}:    "damaged",
	} {
		result, err := Render(t.Context(), &tool.Scope{Workspace: w, Log: &chat.Log{}, Model: &provider.Model{Images: true, PDF: true}}, args)
		got := result.Text
		if err != nil {
			got = err.Error()
		}
		if attached := len(result.Files) == 1; !strings.Contains(got, want) || len(got) > 50_000 || attached != strings.HasPrefix(args.FilePath, "ok.") {
			t.Errorf("%v: %d files and %.300q", args, len(result.Files), got)
		}
	}
	for _, name := range []string{"ok.png", "ok.pdf"} {
		if _, err := Render(t.Context(), &tool.Scope{Workspace: w, Log: &chat.Log{}, Model: &provider.Model{}}, ReadArgs{FilePath: name}); err == nil || !strings.Contains(err.Error(), "cannot view") {
			t.Errorf("%s, for a model that takes only text: %v", name, err)
		}
	}
}

func TestPagesAreTheFilesLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.StringMatching(`(x{0,9}\r?\n){1,20}y?`).Draw(t, "content")
		lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(content, "\r", ""), "\n"), "\n")
		first, limit := rapid.IntRange(1, len(lines)).Draw(t, "first"), rapid.IntRange(1, 25).Draw(t, "limit")
		p, err := readPage(bufio.NewReaderSize(strings.NewReader(content), 16), first, limit, maxPage, true)
		end := min(len(lines), first-1+limit)
		if err != nil || !slices.Equal(p.lines, lines[first-1:end]) || p.total != len(lines) || p.more != (end < len(lines)) {
			t.Fatalf("got %+v, %v", p, err)
		}
	})
}

func TestAHugeFileIsPagedInConstantMemory(t *testing.T) {
	w := project(t, nil)
	f, err := os.Create(w.Abs("huge"))
	must(t, err)
	_, err = f.WriteString(strings.Repeat("x", 5000))
	must(t, err)
	_, err = f.WriteAt([]byte("\nlast\n"), 2*workspace.MaxFile)
	must(t, err)
	must(t, f.Close())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := Render(t.Context(), &tool.Scope{Workspace: w, Log: &chat.Log{}, Model: &provider.Model{}}, ReadArgs{FilePath: "huge"})
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err != nil || !strings.Contains(result.Text, "\n2: last\n") || used > 2<<20 {
		t.Errorf("allocated %d bytes; error %v", used, err)
	}
}

func TestALargeImageIsShrunk(t *testing.T) {
	limits := config.Defaults().Attachment
	limits.Image.MaxWidth = 200
	p, err := FitImage([]byte(pngOf(t, 400, 100)), limits)
	must(t, err)
	img, err := png.Decode(bytes.NewReader(p.Data))
	must(t, err)
	if got := fmt.Sprint(img.Bounds().Size(), color.GrayModel.Convert(img.At(199, 49))); got != "(200,50) {100}" {
		t.Errorf("size and shade: %s", got)
	}
	limits.Image.AutoResize = false
	if _, err := FitImage([]byte(pngOf(t, 400, 100)), limits); err == nil {
		t.Error("an image over the limit passed with auto_resize off")
	}
	if _, err := FitAttachment(chat.File{Data: []byte(pngOf(t, 400, 100))}, limits); err == nil {
		t.Error("an attachment over the limit passed with auto_resize off")
	}
	if got, err := FitAttachment(chat.File{MIME: "image/heic", Data: []byte("ftypheic")}, limits); err != nil || string(got.Data) != "ftypheic" {
		t.Errorf("a kind that only a provider reads became %q, %v", got.Data, err)
	}
}

func TestTheDescriptionsStaySmall(t *testing.T) {
	size := 0
	for _, each := range []*tool.Tool{Read(), Write(), Edit()} {
		spec := each.Spec(nil)
		size += len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	if t.Logf("%d bytes", size); size > 1700 {
		t.Fail()
	}
}
