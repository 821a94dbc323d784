package client

import (
	"encoding/json"
	"path/filepath"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Position is a place in a document: a line from 0, and UTF-16 code units into it.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range runs from Start up to End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Location is a range in a file.
type Location struct {
	URI   string `json:"uri"`
	Range Range  `json:"range"`
}

// UnmarshalJSON also takes a LocationLink.
func (l *Location) UnmarshalJSON(data []byte) error {
	var either struct {
		URI, TargetURI              string
		Range, TargetSelectionRange Range
	}
	err := json.Unmarshal(data, &either)
	if *l = (Location{either.URI, either.Range}); either.TargetURI != "" {
		*l = Location{either.TargetURI, either.TargetSelectionRange}
	}
	return err
}

// List is a result that may be one value or many.
type List[T any] []T

// UnmarshalJSON takes both forms.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' || data[0] == 'n' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

// The severities of diagnostics.
const (
	Error = iota + 1
	Warning
	Information
	Hint
)

// Diagnostic is something that a server found in a document.
type Diagnostic struct {
	Range    Range  `json:"range"`
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

// Path returns the file at an address, or "" if it is no file's. Servers escape
// addresses in their own ways, so only paths may be compared.
func Path(uri string) string {
	if path := filesys.FromURI(uri); path != "" {
		return filepath.Clean(path)
	}
	return ""
}

// Identifier returns the parameter that names a document.
func Identifier(path string) map[string]any { return map[string]any{"uri": filesys.URI(path)} }

// capabilities is what this client can do.
const capabilities = `{
	"general": {"positionEncodings": ["utf-16"]},
	"window": {"workDoneProgress": true},
	"workspace": {
		"configuration": true, "workspaceFolders": true, "symbol": {},
		"didChangeWatchedFiles": {"dynamicRegistration": true},
		"workspaceEdit": {"documentChanges": true, "resourceOperations": ["create", "rename", "delete"], "failureHandling": "transactional"}
	},
	"textDocument": {
		"synchronization": {"didSave": true},
		"publishDiagnostics": {"versionSupport": true},
		"diagnostic": {"dynamicRegistration": true},
		"hover": {"contentFormat": ["markdown", "plaintext"]},
		"definition": {"linkSupport": true}, "implementation": {"linkSupport": true}, "references": {},
		"documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
		"rename": {"prepareSupport": true}, "callHierarchy": {}
	}
}`
