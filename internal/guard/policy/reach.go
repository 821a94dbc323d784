package policy

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/text"
)

// OutOfReach says in a phrase, such as "it publishes a package", why a program
// does something that no undo can reach. It returns "" for any other. Line is
// the command that does it, without its folder and whatever launches it.
//
// argv may be a command as it is typed or as the kernel sees it, with an
// interpreter in front. Nothing else is looked at, so what a program is told by
// its settings or its environment goes unseen.
func OutOfReach(argv []string) (line, why string) {
	command, losses := remoteLosses(argv)
	if len(losses) == 0 {
		return "", ""
	}
	return shell.Quote(command), losses[0]
}

// MayBeOutOfReach reports whether [OutOfReach] can have anything to say of the
// executable at a path, whatever its arguments.
func MayBeOutOfReach(program string) bool {
	name := shell.Stem(strings.ToLower(program))
	return name == "git" || name == "git-push" || name == "git-send-pack" ||
		runsTasks(name) || publishingVerbs(name) != "" || launchingVerbs(name) != ""
}

// remoteLosses lists what argv does beyond the reach of undo. It also returns
// the command that does it, without its folder and whatever launches it.
func remoteLosses(argv []string) (command, losses []string) {
	for len(argv) > 0 && MayBeOutOfReach(argv[0]) {
		name, args := shell.Stem(strings.ToLower(argv[0])), argv[1:]
		verb, dashed := strings.CutPrefix(name, "git-")
		if dashed {
			name, args = "git", slices.Concat([]string{verb}, args)
		}
		if command = slices.Concat([]string{name}, args); name == "git" {
			losses = pushLosses(shell.ParseGit(command))
		} else {
			losses = publishLosses(name, args)
		}
		if len(losses) > 0 {
			return command, losses
		}
		argv = launched(name, args)
	}
	return nil, nil
}

// launchingVerbs lists, between commas, the verbs after which a program takes
// the name of another to run. A dash means that it needs no verb.
func launchingVerbs(name string) string {
	switch name {
	case "node", "nodejs", "python", "pypy", "ruby", "sh", "bash", "dash", "zsh", "npx", "pnpx", "bunx", "uvx", "corepack":
		return "-"
	case "npm", "bundle":
		return "exec,x"
	case "pnpm", "bun":
		return "exec,dlx,x,run,-"
	case "yarn":
		return "exec,dlx,run,workspace *,workspaces foreach,-"
	case "uv":
		return "run,tool run"
	case "poetry", "pipx", "pipenv", "pdm", "hatch", "rye":
		return "run"
	case "rustup":
		return "run *"
	}
	return ""
}

// launched returns the command that a program is told to run, if that may be out of reach.
func launched(name string, args []string) []string {
	if name == "python" && len(args) > 0 && len(args[0]) > 2 && strings.HasPrefix(args[0], "-m") {
		return slices.Concat([]string{args[0][2:]}, args[1:])
	}
	for verb := range strings.SplitSeq(launchingVerbs(name), ",") {
		rest, found := args, verb == "-"
		if !found {
			rest, found = afterVerb(args, verb)
		}
		if !found {
			continue
		}
		// The last one counts, since in `uvx --from twine twine upload` the first is an option's value.
		for _, i := range slices.Backward(firstOperands(rest)) {
			if MayBeOutOfReach(rest[i]) {
				return rest[i:]
			}
		}
	}
	return nil
}

// firstOperands returns each position at which the first operand may stand.
// There can be several, because a word after an unfamiliar option may be its value.
func firstOperands(args []string) (positions []int) {
	mayBeValue := false
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+") { // cargo takes a toolchain as +nightly
			mayBeValue = arg[0] == '-' && !strings.Contains(arg, "=") && !takesNoValue(arg)
			continue
		}
		positions = append(positions, i)
		if !mayBeValue {
			break
		}
		mayBeValue = false
	}
	return positions
}

func takesNoValue(option string) bool {
	return text.Among(option, "-- -q -v -vv -g -y --quiet --verbose --silent --global --yes --locked --offline --frozen --recursive")
}

// afterVerb returns the arguments that follow a verb of one or more words, if
// args start with it. In verb, "*" is any word, and "pu[blish]" is "publish" or an abbreviation down to "pu".
func afterVerb(args []string, verb string) (rest []string, found bool) {
	for word := range strings.SplitSeq(verb, " ") {
		shortest, optional, _ := strings.Cut(strings.TrimSuffix(word, "]"), "[")
		positions := firstOperands(args)
		at := slices.IndexFunc(positions, func(i int) bool {
			return word == "*" || strings.HasPrefix(args[i], shortest) && strings.HasPrefix(optional, args[i][len(shortest):])
		})
		if at < 0 || word == "" {
			return nil, false
		}
		args = args[positions[at]+1:]
	}
	return args, true
}
