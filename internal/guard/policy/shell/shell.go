// Package shell finds every command that a shell line would run and every
// file that it names, looking through lists, functions, substitutions and
// wrappers. It runs nothing, and says so where it cannot know.
package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLength is the longest line that is analysed.
const MaxLength = 256 << 10

const (
	maxDepth = 16 // of wrappers and scripts inside each other
	// maxWork bounds the bytes that a line may expand to, since variables and
	// nesting multiply it. Each word and each name in a path counts as itemCost more.
	maxWork  = 32 << 20
	itemCost = 48
)

// LimitError names the limit that kept a line from being analysed.
type LimitError string

func (e LimitError) Error() string {
	return "the command is over the limit of " + string(e)
}

// Word is one word of a command, expanded and unquoted.
type Word struct {
	// Text keeps the source of whatever could not be expanded.
	Text    string
	Unknown bool
}

// Command is a simple command.
type Command struct {
	// Source is the text as written; empty if a wrapper starts the command.
	Source string
	// Redirected is Source with its redirections, if it has any.
	Redirected string
	// Env holds the assignments before it, its wrappers' included.
	Env   []string
	Words []Word
	// Dynamic means that its name cannot be known before it runs.
	Dynamic bool
	// Wrapper means that it only starts another command, which is listed too.
	Wrapper bool
	Dir     string
}

// Use is what a line does with a file.
type Use int

// The uses of a file.
const (
	Redirect Use = iota // output goes to it
	Stray               // output goes to it if an earlier cd fails
	Change              // a command changes it
	Enter               // a command works in or on it
	Print               // cat or cp reads it
	Scan                // another command probably reads it
	Worktree            // git makes a work tree there
)

// File is an absolute path that a line names.
type File struct {
	Path string
	Use  Use
}

// Line is what a command line does.
type Line struct {
	Commands []Command
	Files    []File
	// Pipes holds every run of stages in its pipelines, spelt "a | b".
	Pipes []string
}

type walker struct {
	Line
	env    func(string) string
	vars   map[string]Word
	source string
	place
	outer []string // assignments made by enclosing wrappers
	piped *Word    // what the stage before this one prints, if that can be guessed
	maybe int      // depth of constructs that may not run
	depth int
	work  int
	err   error // the first syntax error
	limit error // once set, the walk ends
}

// place is where commands run. If a cd fails they run where they were, which
// matters once the && chain that depends on it has ended.
type place struct {
	dir            string
	pending, doubt []string
}

// Analyse takes apart a line that starts in dir. With a syntax error, it also
// returns what it found before that. Any other error is a [LimitError].
func Analyse(line, dir string, env func(string) string) (Line, error) {
	if len(line) > MaxLength {
		return Line{}, LimitError("256 KiB")
	}
	w := &walker{env: env, vars: map[string]Word{}, place: place{dir: dir}}
	w.script(line)
	if w.limit != nil {
		return Line{}, w.limit
	}
	return w.Line, w.err
}

// spend counts work, and reports whether the walk may go on.
func (w *walker) spend(bytes int) bool {
	if w.work += bytes + itemCost; w.work > maxWork {
		w.limit = LimitError("32 MiB once it is expanded")
	}
	return w.limit == nil
}

func (w *walker) script(source string) {
	if !w.spend(len(source)) {
		return
	}
	defer func(outer string) { w.source = outer }(w.source)
	w.source = source
	// A shell runs the statements that come before a syntax error.
	for stmt, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(source), w}) {
		if err != nil {
			w.err = cmp.Or(w.err, err)
			continue
		}
		w.walk(stmt)
		w.settle()
	}
}

// shallow cuts off the input of a parser that has recursed too deeply, since
// the parser has no limit of its own and would exhaust the stack.
type shallow struct {
	*strings.Reader
	w *walker
}

func (s shallow) Read(p []byte) (int, error) {
	const maxFrames, step = 10_000, 1 << 10
	if s.Size() > step && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		s.w.limit = LimitError("several hundred levels of nesting")
		return 0, s.w.limit
	}
	return s.Reader.Read(p[:min(len(p), step)])
}

func (w *walker) settle() {
	const most = 8
	w.doubt = slices.Concat(w.doubt, w.pending)
	w.doubt, w.pending = w.doubt[:min(len(w.doubt), most)], nil
}

func (w *walker) walk(node syntax.Node) { syntax.Walk(node, w.visit) }

func (w *walker) children(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool { return n == node || w.visit(n) })
}

func (w *walker) apart(f func()) {
	defer func(p place) { w.place = p }(w.place)
	f()
}

func (w *walker) visit(node syntax.Node) bool {
	if w.limit != nil {
		return false
	}
	switch n := node.(type) {
	case *syntax.Stmt:
		if n.Background {
			w.apart(func() { w.statement(n) })
		} else {
			w.statement(n)
		}
	case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
		w.apart(func() { w.children(n) })
	case *syntax.BinaryCmd:
		w.binary(n)
	case *syntax.IfClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.ForClause, *syntax.FuncDecl:
		w.maybe++
		w.children(n)
		w.maybe--
	case *syntax.WordIter:
		w.children(n)
		w.vars[n.Name.Value] = Word{"$" + n.Name.Value, true}
	case *syntax.DeclClause:
		w.children(n)
		words := []Word{{Text: n.Variant.Value}}
		for _, a := range n.Args {
			words = append(words, Word{Text: w.assign(a, true)})
		}
		w.list(Command{Source: w.text(n), Words: words})
	default:
		return true
	}
	return false
}

func (w *walker) binary(n *syntax.BinaryCmd) {
	// A chain nests to the left, too deeply to recurse.
	piped, chain := isPipe(n), []*syntax.BinaryCmd{n}
	for {
		left, nested := n.X.Cmd.(*syntax.BinaryCmd)
		if !nested || isPipe(left) != piped || len(n.X.Redirs) > 0 {
			break
		}
		chain, n = append(chain, left), left
	}
	slices.Reverse(chain)
	if piped {
		stages := []*syntax.Stmt{n.X}
		for _, link := range chain {
			stages = append(stages, link.Y)
		}
		w.pipeline(stages)
		return
	}
	w.walk(n.X)
	for _, link := range chain {
		if link.Op == syntax.OrStmt {
			w.apart(func() { w.settle(); w.walk(link.Y) })
			continue
		}
		w.maybe++
		w.walk(link.Y)
		w.maybe--
	}
}

func isPipe(n *syntax.BinaryCmd) bool { return n.Op == syntax.Pipe || n.Op == syntax.PipeAll }

// pipeline walks the stages, and notes each run of up to five.
func (w *walker) pipeline(stages []*syntax.Stmt) {
	for i, stage := range stages {
		listed := len(w.Commands)
		w.apart(func() { w.walk(stage) })
		// What echo or printf feeds a shell is a guess, which can only add to what is denied.
		if w.piped = nil; len(w.Commands) > listed && i+1 < len(stages) {
			if last := w.Commands[len(w.Commands)-1]; text.Among(last.Name(), "echo printf") {
				words, _ := skipOptions(last.Words[1:], "", "")
				w.piped = &Word{strings.ReplaceAll(Join(words), `\n`, "\n"), true}
			}
		}
		run := w.stage(stage)
		for _, earlier := range slices.Backward(stages[max(0, i-4):i]) {
			if run = w.stage(earlier) + " | " + run; w.spend(len(run)) {
				w.Pipes = append(w.Pipes, run)
			}
		}
	}
}

func (w *walker) stage(s *syntax.Stmt) string {
	const longest = 1024 // nested pipelines must not be copied at every level
	if s.Cmd == nil {
		return ""
	}
	text := w.text(s.Cmd)
	return text[:min(len(text), longest)]
}

func (w *walker) statement(s *syntax.Stmt) {
	stdin := w.piped
	w.piped = nil
	for _, r := range s.Redirs {
		w.children(r)
		stdin = cmp.Or(w.redirect(r), stdin)
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		if s.Cmd != nil {
			w.walk(s.Cmd)
		}
		return
	}
	w.children(call)
	c := Command{Source: w.text(call), Env: slices.Clone(w.outer)}
	for _, r := range s.Redirs[:min(len(s.Redirs), maxDepth)] {
		c.Redirected = cmp.Or(c.Redirected, c.Source) + " " + w.between(r.Pos(), r.Word.End())
	}
	for _, arg := range call.Args {
		for _, word := range w.fields(arg) {
			if !w.spend(len(word.Text)) {
				return
			}
			c.Words = append(c.Words, word)
		}
	}
	for _, a := range call.Assigns {
		c.Env = append(c.Env, w.assign(a, len(call.Args) == 0))
	}
	c.Dynamic = len(call.Args) > 0 && !w.fixedName(call.Args[0])
	w.command(c, stdin)
}

// redirect notes a redirection's file, or returns the text that it feeds in.
func (w *walker) redirect(r *syntax.Redirect) *Word {
	word := w.word(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return &Word{Text: w.word(r.Hdoc).Text}
	case syntax.WordHdoc:
		return &word
	case syntax.RdrIn, syntax.DplIn:
		w.file(word, Scan)
	default:
		if r.Op == syntax.DplOut && strings.Trim(word.Text, "0123456789-") == "" {
			break
		}
		w.file(word, Redirect)
		for _, dir := range w.doubt {
			if !filepath.IsAbs(word.Text) {
				w.file(Word{Text: dir + "/" + word.Text}, Stray)
			}
		}
	}
	return nil
}

func (w *walker) file(word Word, use Use) {
	if word.Text == "" || len(word.Text) > filesys.MaxPath {
		return
	}
	path := filesys.Anchor(w.dir, word.Text)
	if dir := filepath.Dir(filepath.Clean(path)); w.spend(len(path)+itemCost*strings.Count(path, "/")) && dir != "/dev" && dir != "/dev/fd" {
		w.Files = append(w.Files, File{path, use})
	}
}

func (w *walker) cd(args []Word) {
	to := Word{Text: w.env("HOME")}
	if rest := operands(args); len(rest) > 0 {
		to = rest[0]
	}
	if to.Text == "-" {
		w.back()
		return
	}
	if to.Unknown && !filepath.IsAbs(to.Text) {
		return
	}
	w.file(to, Enter)
	target := filepath.Clean(filesys.Anchor(w.dir, to.Text))
	if _, err := os.Stat(target); err != nil || w.maybe > 0 {
		w.pending = append(slices.Clip(w.pending), w.dir)
	}
	w.vars["OLDPWD"], w.dir = Word{Text: w.dir}, target
}

func (w *walker) back() {
	if old := w.vars["OLDPWD"]; filepath.IsAbs(old.Text) {
		w.vars["OLDPWD"], w.dir = Word{Text: w.dir}, old.Text
	}
}

func (w *walker) text(n syntax.Node) string { return w.between(n.Pos(), n.End()) }

func (w *walker) between(from, to syntax.Pos) string {
	end := min(int(to.Offset()), len(w.source))
	return w.source[min(int(from.Offset()), end):end]
}
