package suite

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// longestScript is how much of a script is searched for its helpers.
const longestScript = 64 << 10

// maxFollowed ends the search through a recipe that calls itself in ever deeper folders.
const maxFollowed = 10_000

// runs is what some commands run.
type runs struct {
	programs map[string]standing // by their paths from the root
	git      map[string]bool     // the commands that run git
	// recipes are the files whose lines of shell are run, each with what mutes the linters in its format.
	recipes map[string]func(content string) string
}

// of returns a file's standing. One that no check runs is judged.
func (r runs) of(name string) standing {
	if path.Ext(name) == ".go" && !named(name, "*_test.go") {
		return max(r.programs[name], r.programs[goPackage(path.Dir(name))])
	}
	return r.programs[name]
}

// finder follows one command to the files that it runs. Its folders are absolute.
type finder struct {
	files
	runs                  // what has been found
	check string          // the command
	seen  map[string]bool // the command lines, scripts and make targets that have been followed

	// These describe the command that is being followed.
	observed bool // something else looks at its output
	inScript bool // a shell script of the check runs it
}

func findScripts(project files, dir string, commands []string) runs {
	r := runs{programs: map[string]standing{}, git: map[string]bool{}, recipes: map[string]func(string) string{}}
	for _, command := range commands {
		finder{files: project, runs: r, check: command, seen: map[string]bool{}}.line(command, dir)
	}
	return r
}

// goPackage is the entry that stands for every Go file in a folder.
func goPackage(dir string) string { return path.Join(dir, "*.go") }

// firstVisit reports whether what the words identify is still to be followed.
func (f finder) firstVisit(words ...string) bool {
	key := strings.Join(words, "\x00")
	if f.seen[key] || len(f.seen) > maxFollowed {
		return false
	}
	f.seen[key] = true
	return true
}

// line follows a line of shell. A cd may fail or be undone, so each command is tried in every folder so far.
func (f finder) line(source, dir string) {
	if source == "" || !f.firstVisit(dir, source) {
		return
	}
	line, _ := shell.Analyse(source, dir, os.Getenv) // a line that does not parse does not pass either
	dirs := []string{dir}
	observed := observedCalls(source)
	for _, command := range line.Commands {
		if command.Source != "" { // otherwise the wrapper before it has the place in the line
			i := slices.Index(observed, command.Source)
			f.observed = i >= 0
			if f.observed {
				observed = slices.Delete(observed, i, i+1)
			}
		}
		words := shell.Texts(command.Words)
		if len(words) == 2 && words[0] == "cd" {
			dirs = append(dirs, filesys.Abs(dirs[len(dirs)-1], words[1]))
		}
		if command.Wrapper {
			continue
		}
		for _, from := range dirs {
			f.command(words, from)
		}
	}
}

func (f finder) command(words []string, dir string) {
	if len(words) == 0 {
		return
	}
	if strings.Contains(words[0], "/") {
		f.program(dir, words[0])
	}
	program := path.Base(words[0])
	if named(program, "make npm pnpm yarn bun uv poetry") {
		words, dir = withoutFolder(words, dir)
	}
	args := words[1:]
	operands := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return strings.HasPrefix(word, "-") || word == "run" })
	switch {
	case program == "git":
		f.git[f.check] = true
	case program == "make":
		f.make(dir, args)
	case len(operands) == 0:
	case named(program, "npm pnpm yarn bun"):
		f.packageManager(dir, args, operands)
	case named(program, "uv poetry pipenv npx"):
		if args = afterOptions(args); len(args) > 0 && args[0] == "run" {
			args = afterOptions(args[1:])
		}
		if f.command(args, dir); len(args) > 0 {
			f.sourceProgram(dir, args[0])
		}
	case named(program, "pytest py.test") && slices.Contains(args, "--doctest-modules"),
		program == "node" && slices.Contains(args, "--check"),
		named(program, "sh bash dash zsh") && slices.Contains(args, "-n"):
		// The operands are what is checked.
	case named(program, "pytest py.test mocha bats rspec"), program == "node" && slices.Contains(args, "--test"):
		f.addSources(dir, operands)
	case named(program, "jest vitest"): // these also take the sources whose tests they should find
		f.addSources(dir, slices.DeleteFunc(operands, func(operand string) bool { return judgeName(operand) == notTest }))
	case program == "go" && slices.Contains(args, "run"):
		f.program(dir, operands[0])
		f.program(dir, goPackage(operands[0]))
	case named(program, "sh bash dash zsh . source python* node deno tsx ts-node ruby perl php lua Rscript"):
		f.interpreter(dir, words)
	}
}

// withoutFolder takes out the option that has a runner work in another folder, and returns that folder.
func withoutFolder(words []string, dir string) ([]string, string) {
	for i := 1; i < len(words); i++ {
		option, value, joined := strings.Cut(words[i], "=")
		switch {
		case !slices.Contains([]string{"-C", "--directory", "--dir", "--prefix", "--cwd"}, option):
		case joined:
			return slices.Concat(words[:i], words[i+1:]), filesys.Abs(dir, value)
		case i+1 < len(words):
			return slices.Concat(words[:i], words[i+2:]), filesys.Abs(dir, words[i+1])
		}
	}
	return words, dir
}

// afterOptions skips the options of a launcher such as uv or npx, with the values of those that take the next word.
func afterOptions(words []string) []string {
	const valued = "-C --directory --dir --prefix --cwd --project --package -p --python --from --with --extra --group --only-group -F --filter --workspace"
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if text.Among(words[0], valued) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// interpreter adds the first file among an interpreter's words, and those that it loads before that one.
func (f finder) interpreter(dir string, words []string) {
	python := named(words[0], "python*")
	for i := 1; i < len(words); i++ {
		switch {
		case python && words[i] == "-m" && i+1 < len(words):
			f.pythonModule(dir, words[i+1:])
			return
		case python && words[i] == "-c", named(words[0], "node") && named(words[i], "-e -p --eval --print"):
			return // the files after a program on the command line are its input
		}
		for _, file := range []string{words[i], words[i] + ".js"} {
			name, inside := f.relative(filesys.Abs(dir, file))
			if !inside || !f.exists(name) {
				continue
			}
			if !named(words[i-1], "-r --require --import --loader") {
				f.program(dir, file)
				return
			}
			f.add(dir, file)
		}
	}
}

// pythonModule follows the words after python -m.
func (f finder) pythonModule(dir string, words []string) {
	f.command(words, dir)
	module := strings.ReplaceAll(words[0], ".", "/")
	f.program(dir, module+".py")
	f.program(dir, module+"/__main__.py")
}

// sourceProgram follows a word that is either a source file to run, or the name of something else.
func (f finder) sourceProgram(dir, word string) {
	if IsSource(word) {
		f.program(dir, word)
	}
}

// program records a file that is run, which may be a part of the check or the product.
func (f finder) program(dir, file string) {
	name, inside := f.relative(filesys.Abs(dir, file))
	if !inside {
		return
	}
	s := f.standingOf(name)
	if s == judges {
		f.add(dir, file)
	}
	f.programs[name] = max(f.programs[name], s)
}

// addSources adds the operands that name a source file, or a test in one.
func (f finder) addSources(dir string, operands []string) {
	for _, operand := range operands {
		file, _, _ := strings.Cut(operand, "::")
		if IsSource(file) {
			f.add(dir, file)
		}
	}
}

// add records a part of the check, with the one that it links to and its helpers.
func (f finder) add(dir, file string) {
	written := filesys.Abs(dir, file)
	resolved, _ := filepath.EvalSymlinks(written) // empty, and so outside, for a missing file
	for _, spelling := range []string{written, resolved} {
		name, inside := f.relative(spelling)
		if !inside || !f.firstVisit(name) {
			continue
		}
		f.programs[name] = judges
		if !Installed(name) && (IsSource(name) || path.Ext(name) == "") {
			f.helpers(dir, name)
		}
	}
}

// helpers follows a shell script's commands. It also adds the files that any script mentions
// and that, by their name or folder, serve it. The others are what it tests.
// Paths are often computed, so each is tried from where the script runs, from where it lies and from the root, with ever less of its start.
func (f finder) helpers(dir, script string) {
	origins := []string{dir, filepath.Join(f.root, path.Dir(script)), f.root}
	for _, content := range f.versions(script) {
		if isShell(script, content) && len(content) <= longestScript {
			inner := f
			inner.inScript = true
			f.recipes[script] = MuteLinters
			inner.line(content, dir)
		}
		for _, mention := range pathsIn(content[:min(len(content), longestScript)]) {
			for _, origin := range origins {
				file := filepath.Join(origin, mention)
				name, inside := f.relative(file)
				if inside && isHelper(name) && f.exists(name) {
					f.add(dir, file)
				}
			}
		}
	}
}

// pathsIn returns the words of a script that look like paths, each with all its shorter endings.
func pathsIn(content string) (paths []string) {
	const longestPath = 256
	separates := func(r rune) bool {
		return !strings.ContainsRune("./_-", r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	for word := range strings.FieldsFuncSeq(content, separates) {
		more := len(word) <= longestPath && (IsSource(word) || strings.Contains(word, "/"))
		for more {
			paths = append(paths, word)
			_, word, more = strings.Cut(word, "/")
		}
	}
	return paths
}
