package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// Name is the program's name without its folder; empty for a bare assignment.
func (c Command) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return filepath.Base(c.Words[0].Text)
}

// Stem reduces the names under which a program is installed or fetched to one, without folder,
// version and ending: /usr/bin/pip3.12 and __pip-runner__.py are pip, and npm-cli.js and npm@10 are npm.
func Stem(path string) string {
	name := strings.Trim(filepath.Base(path), "_")
	if end := strings.IndexAny(name, ".@"); end >= 0 {
		name = name[:end]
	}
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-cli"), "-runner__")
	return strings.TrimRight(name, "-0123456789")
}

// Named is the command without its folder.
func (c Command) Named() []Word {
	if len(c.Words) == 0 {
		return nil
	}
	return append([]Word{{Text: c.Name()}}, c.Words[1:]...)
}

// Bare is [Command.Named] without the options before a well-known program's subcommand.
func (c Command) Bare() []Word {
	if len(c.Words) == 0 {
		return nil
	}
	args := c.Words[1:]
	switch c.Name() {
	case "git":
		if git := ParseGit(c.Argv()); git.Verb != "" {
			args = args[len(args)-len(git.Args)-1:]
		} else {
			args = nil
		}
	case "npm", "pnpm", "yarn", "cargo", "go", "docker", "kubectl", "helm", "aws":
		short := "CFHn"
		if c.Name() == "npm" {
			short += "w" // which takes no value in pnpm
		}
		if len(args) > 0 && strings.HasPrefix(args[0].Text, "+") { // cargo's toolchain
			args = args[1:]
		}
		args, _ = skipOptions(args, short, "--prefix --workspace --filter --cwd --registry --host --context --kube-context --kubeconfig --namespace --profile --region")
	}
	return append([]Word{{Text: c.Name()}}, args...)
}

// Prefix is the pattern that approves the command and others like it.
func (c Command) Prefix() string {
	n := 1
	switch pair := Join(c.Words[:min(2, len(c.Words))]); {
	case text.Among(c.Name(), "aws az gcloud gh doctl"), strings.HasSuffix(pair, " run"),
		pair == "docker compose", pair == "git config", pair == "git remote", pair == "git stash", pair == "python -m", pair == "python3 -m":
		n = 3
	case text.Among(c.Name(), "git go npm npx pnpm yarn bun deno node cargo docker podman kubectl helm make pip pip3 uv poetry python python3 terraform mvn gradle brew apt systemctl sh bash sudo"):
		n = 2
	}
	if len(c.Words) < n {
		return Join(c.Words)
	}
	return Join(c.Words[:n]) + " *"
}

// skipOptions drops leading options, of which those in short and long take a value.
func skipOptions(args []Word, short, long string) (rest []Word, values map[string]Word) {
	values = map[string]Word{}
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		option := args[0].Text
		if args = args[1:]; option == "--" {
			break
		}
		name, value, attached := strings.Cut(option, "=")
		takes := text.Among(name, long)
		if i := strings.IndexAny(option, short); i > 0 && !strings.HasPrefix(option, "--") {
			name, value, attached, takes = "-"+option[i:i+1], option[i+1:], i+1 < len(option), true
		}
		if values[name] = (Word{Text: value}); takes && !attached && len(args) > 0 {
			values[name], args = args[0], args[1:]
		}
	}
	return args, values
}

// wrapperSyntax says which of a wrapper's options take a value, and how many operands precede the command.
func wrapperSyntax(name string) (short, long string, skip int, ok bool) {
	switch name {
	case "command", "builtin", "nohup", "setsid", "busybox", "caffeinate":
		return "", "", 0, true
	case "exec":
		return "a", "", 0, true
	case "env":
		return "uCSa", "--unset --chdir --split-string --argv0", 0, true
	case "time":
		return "fo", "--format --output", 0, true
	case "nice", "ionice", "watch":
		return "nc", "--adjustment --class --classdata --interval", 0, true
	case "stdbuf":
		return "ioe", "--input --output --error", 0, true
	case "timeout", "gtimeout":
		return "sk", "--signal --kill-after", 1, true
	case "strace", "ltrace":
		return "eopsuEP", "", 0, true
	case "flock", "taskset", "chrt", "chroot":
		return "wE", "--timeout", 1, true
	case "xargs":
		return "adEIJLnPs", "--arg-file --delimiter --max-args --max-procs --max-chars", 0, true
	case "sudo", "doas":
		return "CDghpRrTtUu", "--user --group --chdir --host --prompt", 0, true
	}
	return "", "", 0, false
}

// IsShell reports whether a program runs shell code that it is given.
func IsShell(name string) bool { return text.Among(name, "sh bash zsh dash ksh ash source .") }

// Wrapped is what a wrapper such as env or timeout starts.
type Wrapped struct {
	// Words are the last of the wrapper's arguments.
	Words []Word
	// Code means that they are run as shell code, and not as a program and its arguments.
	Code bool

	env     []string
	options map[string]Word
}

// Unwrap takes apart a program's arguments, if it is a wrapper.
func Unwrap(name string, args []Word) (w Wrapped, ok bool) {
	short, long, skip, ok := wrapperSyntax(name)
	if !ok {
		return w, false
	}
	args, w.options = skipOptions(args, short, long)
	args = args[min(skip, len(args)):]
	for len(args) > 0 && text.Among(name, "env sudo") && strings.Contains(args[0].Text, "=") {
		w.env, args = append(w.env, args[0].Text), args[1:]
	}
	w.Words = args
	w.Code = name == "watch" || name == "env" && w.split().Text != "" || name == "flock" && len(args) > 0 && args[0].Text == "-c"
	return w, true
}

// split returns the text that env is to split into a command.
func (w Wrapped) split() Word { return cmp.Or(w.options["-S"], w.options["--split-string"]) }

// list adds a command to the line, and reports whether the walk may go on.
func (w *walker) list(c Command) bool {
	c.Dir = w.dir
	w.Commands = append(w.Commands, c)
	for _, assignment := range c.Env {
		w.spend(len(assignment))
	}
	return w.spend(len(c.Source))
}

func (w *walker) command(c Command, stdin *Word) {
	if w.depth++; w.depth > maxDepth {
		w.limit = LimitError("16 commands that start each other")
	}
	defer func() { w.depth-- }()
	at := len(w.Commands)
	if !w.list(c) || len(c.Words) == 0 {
		return
	}
	defer func(outer []string) { w.outer = outer }(w.outer)
	w.outer = c.Env
	wraps := w.unwrap(c, stdin)
	w.Commands[at].Wrapper = wraps && (c.Words[0].Text == c.Name() || text.Among(filepath.Dir(c.Words[0].Text), "/bin /usr/bin"))
}

// unwrap lists what c starts and names, and reports whether c does nothing else.
func (w *walker) unwrap(c Command, stdin *Word) bool {
	name, args := c.Name(), c.Words[1:]
	switch name {
	case "cd", "chdir", "pushd":
		w.cd(args)
		return true
	case "popd":
		w.back()
		return true
	case "eval":
		w.code(Word{Join(args), slices.ContainsFunc(args, func(a Word) bool { return a.Unknown })})
		return true
	case "trap", "alias":
		for _, arg := range operands(args)[:min(1, len(operands(args)))] {
			if name == "alias" {
				_, arg.Text, _ = strings.Cut(arg.Text, "=")
			}
			w.apart(func() { w.code(arg) })
		}
	case "su":
		w.su(args, stdin)
	case "find":
		w.find(args)
	default:
		if IsShell(name) {
			return w.shell(args, stdin)
		}
		if wrapped, ok := Unwrap(name, args); ok {
			return w.wrapper(name, wrapped, stdin) && !text.Among(name, "sudo doas chroot strace ltrace")
		}
		w.arguments(c)
	}
	return false
}

// code analyses text that a shell will run.
func (w *walker) code(text Word) {
	if text.Unknown {
		w.list(Command{Words: []Word{text}, Dynamic: true})
	}
	w.script(text.Text)
}

func (w *walker) shell(args []Word, stdin *Word) bool {
	inline, piped := false, false
	for len(args) > 0 && (strings.HasPrefix(args[0].Text, "-") || strings.HasPrefix(args[0].Text, "+")) {
		option := args[0].Text
		short := !strings.HasPrefix(option, "--")
		if option == "--version" || option == "--help" {
			return false
		}
		inline, piped = inline || (short && strings.Contains(option, "c")), piped || (short && strings.Contains(option, "s"))
		if args = args[1:]; len(args) > 0 && ((short && strings.ContainsAny(option, "oO")) || text.Among(option, "--rcfile --init-file")) {
			args = args[1:]
		}
	}
	code := Word{"$STDIN", true}
	switch {
	case inline && len(args) > 0:
		code = args[0]
	case len(args) > 0 && !piped && !strings.HasPrefix(args[0].Text, "/dev/"):
		return false // a script file, which only the sandbox can see into
	case stdin != nil:
		code = *stdin
	}
	w.apart(func() { w.code(code) })
	return true
}

// su takes its options before or after the user's name.
func (w *walker) su(args []Word, stdin *Word) {
	for rest := args; len(rest) > 0; rest = rest[1:] {
		_, options := skipOptions(rest[:min(2, len(rest))], "cgGsw", "--command")
		if code := cmp.Or(options["-c"], options["--command"]); code != (Word{}) {
			w.apart(func() { w.code(code) })
			return
		}
	}
	w.shell(args, stdin)
}

func (w *walker) wrapper(name string, wrapped Wrapped, stdin *Word) bool {
	args, options := wrapped.Words, wrapped.options
	_, lookup := options["-v"]
	if _, verbose := options["-V"]; name == "command" && (lookup || verbose) {
		return false
	}
	inner := Command{Env: slices.Concat(w.outer, wrapped.env)}
	if dir := cmp.Or(options["-C"], options["--chdir"]); name == "env" && dir.Text != "" {
		defer func(p place) { w.place = p }(w.place)
		w.cd([]Word{dir})
	}
	if wrapped.Code && name == "flock" {
		return w.shell(args, stdin)
	}
	if split := wrapped.split(); wrapped.Code {
		w.code(Word{split.Text + " " + Join(args), split.Unknown})
		return true
	}
	if len(args) == 0 {
		return false
	}
	if inner.Words = args; name == "xargs" {
		inner.Words = append(filledIn(args, cmp.Or(options["-I"].Text, "{}")), Word{Unknown: true})
	}
	inner.Dynamic = inner.Words[0].Unknown || strings.ContainsAny(args[0].Text, "*?")
	w.command(inner, stdin)
	return true
}

// filledIn marks the words in which xargs or find will replace a placeholder.
func filledIn(args []Word, placeholder string) []Word {
	args = slices.Clone(args)
	for i := range args {
		args[i].Unknown = args[i].Unknown || strings.Contains(args[i].Text, placeholder)
	}
	return args
}

func (w *walker) find(args []Word) {
	for i := 0; i < len(args); i++ {
		if !text.Among(args[i].Text, "-exec -execdir -ok -okdir") {
			continue
		}
		start := i + 1
		for i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}") {
			i++
		}
		if words := filledIn(args[start:i], "{}"); len(words) > 0 {
			w.apart(func() { w.command(Command{Env: w.outer, Words: words, Dynamic: words[0].Unknown}, nil) })
		}
	}
}

// arguments notes the files that well-known programs are given.
func (w *walker) arguments(c Command) {
	files, use := operands(c.Words[1:]), Scan
	switch c.Name() {
	case "rm", "rmdir", "mv", "touch", "tee":
		use = Change
	case "mkdir", "chmod", "chown":
		use = Enter
	case "cp":
		if n := len(files) - 1; n > 0 {
			w.file(files[n], Change)
			files = files[:n]
		}
		use = Print
	case "cat":
		use = Print
	case "grep", "rg", "sed", "awk":
		files = files[min(1, len(files)):]
	case "less", "more", "head", "tail", "vim", "nano":
	case "git":
		w.git(ParseGit(c.Argv()))
		return
	default:
		return
	}
	for _, file := range files {
		w.file(file, use)
	}
}
