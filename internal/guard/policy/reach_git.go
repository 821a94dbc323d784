package policy

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

const (
	forcesPush = "a forced push can discard commits on the remote"
	leasesPush = "a forced push, even with a lease, can discard commits on the remote"
	deletesRef = "the push can delete branches or tags on the remote"
)

// A gitCall is git's arguments, divided at the verb.
type gitCall struct {
	settings []string // given with -c, as name=value in lower case
	verb     string   // empty if git only prints something about itself
	args     []string
}

func parseGit(args []string) (call gitCall) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case !strings.HasPrefix(arg, "-"):
			call.verb, call.args = arg, args[i+1:]
			return call
		case text.Among(arg, "-h --help -v --version"):
			return gitCall{}
		case arg == "-c" && i+1 < len(args):
			i++
			call.settings = append(call.settings, strings.ToLower(args[i]))
		case text.Among(arg, "-C --git-dir --work-tree --namespace --config-env --super-prefix --attr-source --shallow-file"):
			i++
		}
	}
	return call
}

// gitOptions are a verb's arguments, as git reads them.
type gitOptions struct {
	// given holds the values of each option by its long name, one for each time that it is given.
	given    map[string][]string
	operands []string
}

func (o gitOptions) has(name string) bool { return len(o.given[name]) > 0 }

// rehearses reports whether the verb changes nothing.
func (o gitOptions) rehearses() bool { return o.has("dry-run") || o.has("help") }

// options reads the verb's arguments. known lists the options that matter, each
// as "name" or "name/letter", with a final "=" if it needs a value.
//
// An abbreviation counts for every known option that it fits. Git refuses one
// that fits several, so it makes no difference what is said of those.
func (c gitCall) options(known string) gitOptions {
	o := gitOptions{given: map[string][]string{}}
	known += " help/h"
	for i := 0; i < len(c.args); i++ {
		arg, valueFollows := c.args[i], false
		switch {
		case arg == "--" || arg == "--end-of-options":
			o.operands = append(o.operands, c.args[i+1:]...)
			return o
		case strings.HasPrefix(arg, "--"):
			valueFollows = o.readLong(arg[2:], known)
		case strings.HasPrefix(arg, "-"):
			valueFollows = o.readLetters(arg[1:], known)
		default:
			o.operands = append(o.operands, arg)
		}
		if valueFollows {
			i++
		}
	}
	return o
}

func (o gitOptions) readLong(option, known string) (valueFollows bool) {
	typed, value, attached := strings.Cut(option, "=")
	typed, negated := strings.CutPrefix(typed, "no-")
	var fits []string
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
	for _, name := range fits {
		o.given[name] = append(o.given[name], value)
		if negated {
			delete(o.given, name)
		}
	}
	return valueFollows
}

func (o gitOptions) readLetters(letters, known string) (valueFollows bool) {
	for i := range len(letters) {
		for spec := range strings.FieldsSeq(known) {
			name, letter, _ := strings.Cut(strings.TrimSuffix(spec, "="), "/")
			if letter != letters[i:i+1] {
				continue
			}
			o.given[name] = append(o.given[name], "")
			if strings.HasSuffix(spec, "=") {
				return i+1 == len(letters) // otherwise the other letters are the value
			}
		}
	}
	return false
}

// pushLosses lists what a git command can destroy on a remote.
func pushLosses(call gitCall) (losses []string) {
	if call.verb != "push" && call.verb != "send-pack" {
		return nil
	}
	o := call.options("force/f force-with-lease mirror delete/d prune dry-run/n " +
		"push-option/o= repo= receive-pack= exec= recurse-submodules=")
	if o.rehearses() {
		return nil
	}
	mirrors, refspecs := o.has("mirror"), o.operands
	for _, setting := range call.settings {
		name, value, _ := strings.Cut(setting, "=")
		switch {
		case Match("remote.*.mirror", name):
			mirrors = mirrors || !text.Among(value, "false no off 0")
		case Match("remote.*.push", name):
			refspecs = append(refspecs, value)
		}
	}
	forces := func(refspec string) bool { return strings.HasPrefix(refspec, "+") }
	deletes := func(refspec string) bool { return Match(":?*", strings.TrimPrefix(refspec, "+")) } // a lone colon pushes matching branches
	if mirrors || o.has("force") || slices.ContainsFunc(refspecs, forces) {
		losses = append(losses, forcesPush)
	}
	if o.has("force-with-lease") {
		losses = append(losses, leasesPush)
	}
	if mirrors || o.has("delete") || o.has("prune") || slices.ContainsFunc(refspecs, deletes) {
		losses = append(losses, deletesRef)
	}
	return losses
}
