package policy

import (
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	forcesPush = "a forced push can discard commits on the remote"
	leasesPush = "a forced push, even with a lease, can discard commits on the remote"
	deletesRef = "the push can delete branches or tags on the remote"
)

// pushLosses lists what a git command can destroy on a remote.
func pushLosses(call shell.Git) (losses []string) {
	if call.Verb != "push" && call.Verb != "send-pack" {
		return nil
	}
	o := call.Options("force/f force-with-lease mirror delete/d prune dry-run/n " +
		"push-option/o= repo= receive-pack= exec= recurse-submodules=")
	if o.Has("dry-run help") {
		return nil
	}
	mirrors, refspecs := o.Has("mirror"), o.All()
	for _, setting := range call.Settings {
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
	if mirrors || o.Has("force") || slices.ContainsFunc(refspecs, forces) {
		losses = append(losses, forcesPush)
	}
	if o.Has("force-with-lease") {
		losses = append(losses, leasesPush)
	}
	if mirrors || o.Has("delete prune") || slices.ContainsFunc(refspecs, deletes) {
		losses = append(losses, deletesRef)
	}
	return losses
}
