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
