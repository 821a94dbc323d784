package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/workspace"
)

// project is a scratch project in a folder named "app".
type project struct {
	t testing.TB
	w *workspace.Workspace
}

// newProject takes "-> x" for a link to x. With yes, every ask is approved.
func newProject(t testing.TB, files map[string]string, yes bool) project {
	p, root, home := project{t: t}, filepath.Join(t.TempDir(), "app"), t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		p.must(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			p.must(os.Symlink(target, path))
		} else {
			p.must(os.WriteFile(path, []byte(content), 0o644))
		}
	}
	env := func(name string) string { return map[string]string{"HOME": home}[name] }
	paths, err := config.FindPaths(root, env)
	p.must(err)
	cfg, err := config.Load(config.Options{Paths: paths, Env: env, Trust: true})
	p.must(err)
	o := gate.Options{Config: cfg}
	if yes {
		o.Ask = func(context.Context, chat.Ask) chat.Answer { return chat.Answer{Reply: chat.Once} }
	}
	g, err := gate.Open(o)
	p.must(err)
	p.w = workspace.NewProject(workspace.Options{Config: cfg}).For(g.For("ses", policy.Agent{Name: "build"}), nil).During("grep", "call")
	return p
}

func (p project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// call runs a tool and the truncator, and returns the text with short paths.
func (p project) call(t *tool.Tool, args string) string {
	p.t.Helper()
	bound, err := t.Bind(strings.ReplaceAll(args, "$ROOT", p.w.Root()))
	p.must(err)
	result, err := bound.Run(p.t.Context(), &tool.Call{Scope: tool.Scope{Workspace: p.w}})
	if err != nil {
		return "error: " + err.Error()
	}
	_, err = Truncator().Called(p.t.Context(), &hook.Called{Result: &result})
	p.must(err)
	return strings.NewReplacer(p.w.Root()+"/", "", filepath.Dir(p.w.Root()), "..").Replace(result.Text)
}

// expect takes "..." at the end of a text for any further text.
func (p project) expect(t *tool.Tool, cases map[string]string) {
	p.t.Helper()
	for args, want := range cases {
		got := p.call(t, args)
		if start, open := strings.CutSuffix(want, "..."); got != want && (!open || !strings.HasPrefix(got, start)) {
			p.t.Errorf("%s %s gave\n%s\nwant\n%s", t.Name, args, got, want)
		}
	}
}

func TestArguments(t *testing.T) {
	p := newProject(t, map[string]string{
		".gitignore": "out\n", "out/gen.go": "word", ".ci/x.go": "", "a.go": "one\nWord\ntwo", "src/b.go": "swords", "src/c.py": "word(",
		"link.go": "-> a.go", "dangling.go": "-> none", "src/up": "-> ../.ci", "odd\nname.txt": "",
	}, false)
	p.expect(Glob(), map[string]string{
		`{"pattern":"*.go"}`: ".ci/x.go\na.go\nlink.go\nsrc/b.go",
		`{"pattern":"*.go","hidden":false,"noIgnore":true}`: "a.go\nlink.go\nout/gen.go\nsrc/b.go",
		`{"pattern":"**/*.go","maxDepth":1}`:                "a.go\nlink.go",
		`{"pattern":"*.go","path":"src","follow":true}`:     "src/b.go\nsrc/up/x.go",
		`{"pattern":"$ROOT/src/*.py"}`:                      "src/c.py",
		`{"pattern":"../*.go","path":"src"}`:                "a.go\nlink.go",
		`{"pattern":"src/"}`:                                "src/b.go\nsrc/c.py",
		`{"pattern":"!*.go","path":"src"}`:                  "src/c.py\n(Linked folders were not entered: src/up. Give one as path to search it.)",
		`{"pattern":"*.txt"}`:                               `"odd\nname.txt"`,
		`{"pattern":"out/*"}`:                               "out/gen.go",
		`{"pattern":"gen.*"}`:                               "No files found\n(Linked folders were not entered: src/up. Give one as path to search it.)\n(Ignored, so not searched: out. Give...",
		`{"pattern":"src/up/*"}`:                            "src/up/x.go",
		`{"pattern":"src"}`:                                 "No files found\n(That is a folder. Use src/**...",
		`{"pattern":"{a"}`:                                  `error: bad glob "{a"...`,
		`{"pattern":"*","path":"none"}`:                     "error: none: file does not exist. Give a path...",
	})
	p.expect(Grep(), map[string]string{
		`{"pattern":"word","exclude":"*.py"}`:                   "Found 2 matches\na.go:\n  Line 2: Word\n\nsrc/b.go:\n  Line 1: swords",
		`{"pattern":"word","wholeWord":true,"include":"src/*"}`: "Found 1 matches\nsrc/c.py:\n  Line 1: word(",
		`{"pattern":"word","fileType":"python"}`:                "Found 1 matches\nsrc/c.py:...",
		`{"pattern":"word(","fixedStrings":true}`:               "Found 1 matches\nsrc/c.py:...",
		`{"pattern":"Word","context":1,"path":"link.go"}`:       "Found 1 matches\na.go:\n  1- one\n  2: Word\n  3- two",
		`{"pattern":"word","path":"out"}`:                       "Found 1 matches\nout/gen.go:...",
		`{"pattern":"word","maxCount":1}`:                       "Found 3 matches\na.go:\n  Line 2: Word\n\n(Showing the first 1 of 3 matches...",
		`{"pattern":"word("}`:                                   "error: error parsing regexp: missing closing ): `word(`. Escape...",
		`{"pattern":"word","fileType":"cobalt"}`:                `error: unknown fileType "cobalt"...`,
	})
	if touched := p.w.Touched(); len(touched) > 0 {
		t.Errorf("a search counted as reading %v", touched)
	}
}

func TestRulesHold(t *testing.T) {
	files := map[string]string{
		"opencode.json": `{"permission":{"external_directory":{"*/out/*":"ask"},"read":{"*":"allow","secrets/*":"deny"}}}`,
		"a.js":          "key shown\n", ".env": "key=1", "secrets/p": "key", "../out/o": "key outside",
		"links/dir": "-> ../secrets", "links/file": "-> ../secrets/p", "links/out": "-> ../../out", "links/o": "-> ../../out/o",
	}
	p := newProject(t, files, false)
	p.expect(Grep(), map[string]string{
		`{"pattern":"key"}`:                     "Found 1 matches\n(The read rules left out 4 of the paths.)\n(Linked folders were not entered: links/out. Give one as path to search it.)\na.js:\n  Line 1: key shown",
		`{"pattern":"key","path":"links/dir"}`:  "No files found...",
		`{"pattern":"key","path":"links/file"}`: "error: ...",
		`{"pattern":"key","path":".env"}`:       "error: ...",
		`{"pattern":"key","path":"links/out"}`:  "error: ...",
		`{"pattern":"key","include":"../*/o"}`:  "No files found...",
	})
	p.expect(Glob(), map[string]string{`{"pattern":"*","path":"links","follow":true}`: "No files found\n(The read rules left out 4 of the paths.)"})

	p = newProject(t, files, true)
	p.expect(Grep(), map[string]string{`{"pattern":"key","path":"../out"}`: "Found 1 matches\n../out/o:\n  Line 1: key outside"})
}

func TestWhatCannotBeSearchedGivesAWarning(t *testing.T) {
	p := newProject(t, map[string]string{"a": "x\ny", "big": strings.Repeat("z", maxWhole+1)}, false)
	p.expect(Grep(), map[string]string{
		`{"pattern":"x\\ny"}`: "Found 1 matches\n(Warning: the results are partial. Could not search 1 of the paths, such as big: over 16 MiB...",
	})
}

func TestTheFirstResultsAreShownWithTheTotal(t *testing.T) {
	files := map[string]string{}
	for i := range 600 {
		files[fmt.Sprintf("d%d/f%03d", i/100, i)] = "before\nneedle\nafter\nfar\nbefore\nneedle\n"
	}
	p := newProject(t, files, false)
	for args, end := range map[string]string{
		`{"pattern":"needle","context":1}`:    "d0/f024:\n  1- before\n  2: needle\n  3- after\n  --\n  5- before\n  6: needle\n" + moreMatches(50, 1200),
		`{"pattern":"needle","maxCount":301}`: "d1/f150:\n  Line 2: needle\n" + moreMatches(301, 1200),
	} {
		if got := p.call(Grep(), args); !strings.HasPrefix(got, "Found 1200 matches\nd0/f000:") || !strings.HasSuffix(got, end) {
			t.Errorf("%s gave\n%s", args, got)
		}
	}
	if got := p.call(Glob(), `{"pattern":"f*"}`); !strings.Contains(got, "d0/f099\n\n(Showing the first 100 of 600 files.") ||
		!strings.HasSuffix(got, ": d0/ 100, d1/ 100, d2/ 100, d3/ 100, d4/ 100, d5/ 100)") {
		t.Errorf("glob gave\n%s", got)
	}
}

func TestDescriptionsAreShort(t *testing.T) {
	size := 0
	for _, tl := range []*tool.Tool{Glob(), Grep()} {
		spec := tl.Spec(nil)
		size += len(spec.Description) + len(spec.Schema)
	}
	if size > 1500 {
		t.Errorf("descriptions and schemas take %d bytes", size)
	}
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// BenchmarkGrep searches 5,000 files of 1 KB for what one of them holds.
func BenchmarkGrep(b *testing.B) {
	words, random := strings.Fields("func return the Token of if err != nil { } value := make(type) // to a line\n next\n"), rand.New(rand.NewPCG(1, 2))
	files := map[string]string{}
	for i := range 5000 {
		text := fmt.Sprintf("token_%04d\n", i)
		for len(text) < 1000 {
			text += words[random.IntN(len(words))] + []string{" ", " ", " ", " ", " ", "\n"}[random.IntN(6)]
		}
		files[fmt.Sprintf("pkg%02d/file%04d.txt", i/100, i)] = text
	}
	p := newProject(b, files, false)
	for name, pattern := range map[string]string{"literal": "token_4999", "no literal": `[s-u]\\w{5}[4-4x][9x]{3}`} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime()
			for b.Loop() {
				if got := p.call(Grep(), `{"pattern":"`+pattern+`"}`); !strings.HasPrefix(got, "Found 1 matches") {
					b.Fatal(got)
				}
			}
			b.ReportMetric((cpuTime()-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
