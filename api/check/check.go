// Package check says what a check is, and what [Evidence] a run of one leaves.
package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/syntax"
)

// maxTimeout keeps a timeout from overflowing a duration. It is a week, in seconds.
const maxTimeout = 7 * 24 * 3600

// Check is one way to find out whether something is so. Exactly one of Run,
// File, Absent and Judge is set. Written as a string, it is a Run check. It is
// validated as it is decoded, from JSON or by package bind, and is comparable.
type Check struct {
	Run     string  `json:"run,omitempty" short:"true" desc:"A command that must exit 0."`
	Expect  string  `json:"expect,omitempty" desc:"A regular expression that its output must match."`
	Timeout float64 `json:"timeout,omitempty" desc:"Seconds that it may take."`

	File     string `json:"file,omitempty" desc:"A file that must exist and not be empty."`
	Contains string `json:"contains,omitempty" desc:"A regular expression that it must match."`

	Absent string `json:"absent,omitempty" desc:"A regular expression that nothing may match."`
	In     string `json:"in,omitempty" desc:"A glob of the files to search."`

	Judge string `json:"judge,omitempty" desc:"A question that a fresh validator must answer with yes."`
}

// plain is a Check without its decoding methods.
type plain Check

// Validate says what is wrong with the way that a check is written.
func (c Check) Validate() error {
	kinds := 0
	for _, value := range []string{c.Run, c.File, c.Absent, c.Judge} {
		if strings.TrimSpace(value) != "" {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return errors.New("a check needs exactly one of run, file, absent and judge")
	case c.Run == "" && (c.Expect != "" || c.Timeout != 0):
		return errors.New("expect and timeout belong to a run check")
	case c.File == "" && c.Contains != "":
		return errors.New("contains belongs to a file check")
	case (c.Absent == "") != (c.In == ""):
		return errors.New("absent (a regular expression) and in (a glob) go together")
	case !(c.Timeout >= 0 && c.Timeout <= maxTimeout):
		return errors.New("a check's timeout is in seconds, from 0 to a week")
	}
	if c.Expect+c.Contains+c.Absent == "" {
		return nil
	}
	if _, err := c.Pattern(); err != nil {
		return err
	}
	_, err := pathglob.Expand(c.In)
	return err
}

// Pattern compiles the check's one regular expression, in which ^ and $ match at each line.
func (c Check) Pattern() (*regexp.Regexp, error) {
	source := c.Expect + c.Contains + c.Absent
	re, err := regexp.Compile("(?m)" + source)
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression in RE2 syntax: %w", source, err)
	}
	return re, nil
}

// Above returns the check as it is written from this many folders further down.
func (c Check) Above(levels int) Check {
	up := strings.Repeat("../", levels)
	switch {
	case levels == 0:
	case c.Run != "":
		c.Run = "cd " + strings.TrimSuffix(up, "/") + "; " + c.Run
	case c.File != "" && !strings.ContainsAny(c.File[:1], "/~"):
		c.File = up + c.File
	case c.In != "":
		c.In = up + c.In
	}
	return c
}

// String describes the check in one phrase. It is not cleaned for a terminal.
func (c Check) String() string {
	switch {
	case c.Expect != "":
		return fmt.Sprintf("%s (prints /%s/)", c.Run, c.Expect)
	case c.Run != "":
		return c.Run
	case c.Contains != "":
		return fmt.Sprintf("%s contains /%s/", c.File, c.Contains)
	case c.File != "":
		return c.File + " exists"
	case c.Absent != "":
		return fmt.Sprintf("no /%s/ in %s", c.Absent, c.In)
	}
	return "judge: " + c.Judge
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Check) UnmarshalJSON(data []byte) error {
	*c = Check{}
	if json.Unmarshal(data, &c.Run) != nil && json.Unmarshal(data, (*plain)(c)) != nil {
		return errors.New(`a check is a command, or an object such as {"run": "make test", "timeout": 60}`)
	}
	return c.Validate()
}

// DecodeNode implements [bind.Custom].
func (c *Check) DecodeNode(d *bind.Decoder, n *syntax.Node) error {
	for _, member := range n.Members() {
		// Read as absent, the value would leave a check that asks for less.
		if member.Kind == syntax.Null && (member.Key == "expect" || member.Key == "contains") {
			return member.Errorf("put the pattern in quotes, or leave the key out", "%s has no value", member.Key)
		}
	}
	*c = Check{}
	if err := d.Decode(n, (*plain)(c)); err != nil {
		return err
	}
	if *c == (Check{}) && n.Kind == syntax.Object {
		return n.Errorf("if it is a command with a colon in it, put it in quotes", "a check needs one of run, file, absent and judge")
	}
	if err := c.Validate(); err != nil {
		return n.Errorf("", "%v", err)
	}
	return nil
}

// Forms implements [bind.Custom].
func (*Check) Forms() []any { return []any{plain{}} }

// JSONSchema describes a check to a model, in as few bytes as will do.
func (*Check) JSONSchema() json.RawMessage {
	const text = `{"type":"string"}`
	return json.RawMessage(`{"type":"object","properties":{"run":` + text + `,"expect":` + text + `,"file":` + text +
		`,"contains":` + text + `,"absent":` + text + `,"in":` + text + `,"judge":` + text + `}}`)
}

// Accepts reports whether a file check would pass on a file with this content.
func (c Check) Accepts(content []byte) bool {
	re, err := c.Pattern()
	return err == nil && len(bytes.TrimSpace(content)) > 0 && re.Match(content)
}
