package api

import "time"

// Approval is one answer of "always".
type Approval struct {
	Key     string `json:"key"`
	Pattern string `json:"pattern"`
}

// AuditEntry is one line of the audit log.
type AuditEntry struct {
	Time    time.Time `json:"time"`
	Session string    `json:"session"`
	Agent   string    `json:"agent"`
	Role    string    `json:"role,omitempty"`
	Tool    string    `json:"tool"`
	Key     string    `json:"key"`
	Target  string    `json:"target"`
	Rule    string    `json:"rule"`
	Result  string    `json:"result"`           // allowed or denied
	Answer  string    `json:"answer,omitempty"` // to an ask
}

// SecurityEntry is one line of the security file's own log.
type SecurityEntry struct {
	Timestamp time.Time `json:"timestamp"`
	Role      string    `json:"role"`
	Operation string    `json:"operation"`
	Path      string    `json:"path"`
	Result    string    `json:"result"`
	Rule      string    `json:"ruleTriggered,omitempty"`
	// ContentHash starts the SHA-256 of a file that was refused for its content.
	ContentHash string `json:"contentHash,omitempty"`
}
