package check

import "github.com/reeve/reeve/internal/sys/report"

// The types of evidence.
const (
	TestOutput  = "test_output"
	FileContent = "file_content"
	ToolResult  = "tool_result"
	Screenshot  = "screenshot"
	ManualCheck = "manual_check"
)

// Evidence is what was seen. Type, Source and Content are never empty.
type Evidence struct {
	Type    string `json:"type" enum:"test_output,file_content,tool_result,screenshot,manual_check"`
	Source  string `json:"source" desc:"The check, or the tool that was quoted."`
	Content string `json:"content" desc:"What it printed or found."`

	Passed  bool    `json:"passed"`
	Reason  string  `json:"reason,omitempty" desc:"Why it failed."`
	Exit    *int    `json:"exit,omitempty"`
	Time    int64   `json:"time" desc:"When it began, in epoch milliseconds."`
	Seconds float64 `json:"seconds"`
	Tree    string  `json:"tree,omitempty" desc:"The fingerprint of the tree that it holds for."`

	// The rest is known only of a command that this process ran.

	// Report is what its test runner said.
	Report report.Report `json:"-"`
	// TimedOut says that it was stopped.
	TimedOut bool `json:"-"`
	// Hindered says that the sandbox seems to have got in its way.
	Hindered bool `json:"-"`
}
