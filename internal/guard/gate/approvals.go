package gate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Approvals are kept per project and read at each ask, so revoking one reaches running sessions.
type Approvals struct{ file string }

// shared returns the paths under which approvals are kept: a repository's worktrees have those of its main checkout.
func shared(p api.Paths) api.Paths {
	p.Root = cmp.Or(p.Checkout, p.Root)
	return p
}

// List returns the approvals, oldest first.
func (a *Approvals) List() ([]api.Approval, error) { return filesys.ReadRecords[api.Approval](a.file) }

// add only appends, so that neither a reader nor a failed write finds the earlier approvals gone.
func (a *Approvals) add(approvals []api.Approval) error {
	return locked(a.file, func(f *os.File) error {
		list, err := a.List()
		if err != nil {
			return err
		}
		list = distinct(list)
		return writeApprovals(f, distinct(append(list, approvals...))[len(list):])
	})
}

// Revoke removes the approvals that match, and returns their number.
func (a *Approvals) Revoke(match func(api.Approval) bool) (removed int, err error) {
	err = locked(a.file, func(f *os.File) error {
		list, err := a.List()
		if err != nil {
			return err
		}
		kept := slices.DeleteFunc(list, match)
		removed = len(list) - len(kept)
		if err := f.Truncate(0); err != nil {
			return err
		}
		return writeApprovals(f, kept)
	})
	return removed, err
}

func writeApprovals(f *os.File, list []api.Approval) error {
	lines := bytes.NewBufferString("\n") // a crash may have left a line unfinished
	for _, approval := range list {
		_ = json.NewEncoder(lines).Encode(approval) // strings always encode
	}
	_, err := lines.WriteTo(f)
	return err
}
