package receipt

import (
	"time"

	"github.com/reeve/reeve/api/check"
)

// The modes of algorithm.mode.
const (
	Off    = "off"
	Auto   = "auto"
	Strict = "strict"
)

// Options are what the user asks of one job, beyond the settings.
type Options struct {
	Checks       []check.Check `json:"checks,omitempty"` // run whether or not the tree changed
	Protect      []string      `json:"protect,omitempty"`
	CheckTimeout time.Duration `json:"checkTimeout,omitempty"`
	Mode         string        `json:"mode,omitempty"` // empty for the settings'
	Require      Verdict       `json:"require,omitempty"`
	// MayChangeTests are globs of the tests that the work may weaken or remove.
	MayChangeTests []string `json:"mayChangeTests,omitempty"`
	// Challenge has a fresh agent try to write a test that the finished work fails.
	Challenge bool `json:"challenge,omitempty"`
	// Receipt is the absolute path that the front end will write the receipt to.
	Receipt string `json:"receipt,omitempty"`
}
