package gate

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
)

// Approval is one answer of "always".
type Approval struct {
	Key     string `json:"key"`
	Pattern string `json:"pattern"`
}

// Approvals are kept per project and read at each ask, so revoking one reaches running sessions.
type Approvals struct{ file string }

// List returns the approvals, oldest first.
func (a *Approvals) List() ([]Approval, error) { return readLog[Approval](a.file) }

// Revoke removes the approvals that match, and returns their number.
func (a *Approvals) Revoke(match func(Approval) bool) (removed int, err error) {
	err = a.edit(func(list []Approval) []Approval {
		kept := slices.DeleteFunc(list, match)
		removed = len(list) - len(kept)
		return kept
	})
	return removed, err
}

func (a *Approvals) edit(change func([]Approval) []Approval) error {
	return locked(a.file, func(f *os.File) error {
		list, err := a.List()
		if err != nil {
			return err
		}
		var lines bytes.Buffer
		for _, approval := range change(list) {
			_ = json.NewEncoder(&lines).Encode(approval) // strings always encode
		}
		if err = f.Truncate(0); err == nil {
			_, err = lines.WriteTo(f)
		}
		return err
	})
}
