package shell

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// Git is a git command, divided at the verb.
type Git struct {
	Dir      string   // where -C leads, from the command's own folder
	Settings []string // given with -c, as name=value in lower case
	Verb     string   // empty if git only prints something about itself
	Args     []string // what follows the verb
}

// ParseGit reads a command whose first word is git.
func ParseGit(argv []string) Git {
	git := Git{Dir: "."}
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case !strings.HasPrefix(arg, "-"):
			git.Verb, git.Args = arg, argv[i+1:]
			return git
		case text.Among(arg, "-h --help -v --version"), i+1 == len(argv):
			return git
		case arg == "-c":
			i++
			git.Settings = append(git.Settings, strings.ToLower(argv[i]))
		case arg == "-C":
			i++
			git.Dir = filesys.Anchor(git.Dir, argv[i])
		case text.Among(arg, "--git-dir --work-tree --namespace --config-env --super-prefix --attr-source --shallow-file"):
			i++
		}
	}
	return git
}

// GitOptions are a verb's arguments, as git reads them.
type GitOptions struct {
	// Given holds the values of each option by its long name, one for each time that it is given.
	Given map[string][]string
	// Operands come before any "--", and Paths after it.
	Operands, Paths []string
}

// Has reports whether any of some options, with spaces between their long names, is given.
func (o GitOptions) Has(names string) bool {
	for name := range o.Given {
		if text.Among(name, names) {
			return true
		}
	}
	return false
}

// All returns the operands, and then the paths.
func (o GitOptions) All() []string { return slices.Concat(o.Operands, o.Paths) }

// Options reads the verb's arguments. known lists the options that matter, each
// as "name", "name/letter" or "/letter", with a final "=" if it needs a value.
//
// An abbreviation counts for every known option that it fits. Git refuses one
// that fits several, so it makes no difference what is said of those.
func (g Git) Options(known string) GitOptions {
	o, args, ended := GitOptions{Given: map[string][]string{}}, g.Args, false
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for len(args) > 0 {
		switch arg := next(); {
		case arg == "--":
			o.Paths = append(o.Paths, args...)
			return o
		case ended || arg == "-" || !strings.HasPrefix(arg, "-"):
			o.Operands = append(o.Operands, arg)
		case arg == "--end-of-options":
			ended = true
		case strings.HasPrefix(arg, "--"):
			o.readLong(arg[2:], known+" help/h", next)
		default:
			o.readLetters(arg[1:], known+" help/h", next)
		}
	}
	return o
}

func (o GitOptions) readLong(option, known string, next func() string) {
	typed, value, attached := strings.Cut(option, "=")
	typed, negated := strings.CutPrefix(typed, "no-")
	var fits []string
	valueFollows := false
	for spec := range strings.FieldsSeq(known) {
		name, _, _ := strings.Cut(strings.TrimSuffix(spec, "="), "/")
		if typed == "" || !strings.HasPrefix(name, typed) {
			continue
		}
		fits = append(fits, name)
		valueFollows = strings.HasSuffix(spec, "=") && !attached && !negated
		if name == typed {
			fits = []string{name}
			break
		}
	}
	if valueFollows {
		value = next()
	}
	for _, name := range fits {
		o.Given[name] = append(o.Given[name], value)
		if negated {
			delete(o.Given, name)
		}
	}
}

func (o GitOptions) readLetters(letters, known string, next func() string) {
	for i := range len(letters) {
		for spec := range strings.FieldsSeq(known) {
			name, letter, _ := strings.Cut(strings.TrimSuffix(spec, "="), "/")
			if letter != letters[i:i+1] {
				continue
			}
			if !strings.HasSuffix(spec, "=") {
				o.Given[name] = append(o.Given[name], "")
				continue
			}
			value := letters[i+1:]
			if value == "" {
				value = next()
			}
			o.Given[name] = append(o.Given[name], value)
			return
		}
	}
}

// git notes the files that it is asked to print, and the folder of a new work tree.
func (w *walker) git(git Git) {
	switch git.Verb {
	case "show", "cat-file", "blame":
		for _, object := range git.Options("").All() {
			w.file(Word{Text: object[strings.IndexByte(object, ':')+1:]}, Scan)
		}
	case "worktree":
		if args := git.Options("/b= /B= reason=").All(); len(args) > 1 && args[0] == "add" {
			w.file(Word{Text: strings.TrimPrefix(filesys.Anchor(git.Dir, args[1]), "./")}, Worktree)
		}
	}
}
