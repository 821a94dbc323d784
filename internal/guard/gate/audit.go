package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/logfile"
	"github.com/reeve/reeve/internal/sys/text"
)

func projectFile(p api.Paths, folder, ext string) string {
	return filepath.Join(p.Data, folder, filesys.NameFor(p.Root)+ext)
}

func (r *Rights) audit(tool string, d policy.Decision, result, answer string, content []byte) api.AuditEntry {
	g := r.gate
	e := api.AuditEntry{
		Time: time.Now().UTC(), Session: r.session, Agent: r.scope.Agent(), Tool: cmp.Or(tool, d.Key), Key: d.Key,
		Target: text.Head(r.Mask(d.Target), maxTarget), Rule: d.Reason(), Result: result, Answer: answer,
	}
	if d.Source == policy.FromReeve && d.Rule.File != "" {
		e.Role = g.Security.Role
		g.securityLog(d.Key, e.Target, result, e.Rule, content)
	}
	record(g.auditFile(), e)
	return e
}

// AuditAnswer records the answer to an approval that no rule asked for, such as a plan's step.
func (r *Rights) AuditAnswer(a *chat.Approval, allowed bool, answer string) {
	result := "denied"
	if allowed {
		result = "allowed"
	}
	r.audit(a.Tool, policy.Decision{Key: a.Key, Target: strings.Join(a.Targets, ", "), Why: a.Rule}, result, answer, nil)
}

func (g *Gate) auditFile() string { return projectFile(g.Config.Paths, "audit", ".jsonl") }

// noteAllowed records allowed file access where the security file asks for a verbose log.
func (r *Rights) noteAllowed(reqs []policy.Request) {
	if l := r.gate.Security.Top.Logging; l != nil && l.Level == "verbose" {
		for _, req := range reqs {
			if req.Key == policy.Read || req.Key == policy.Edit {
				r.gate.securityLog(req.Key, req.Target, "allowed", "", nil)
			}
		}
	}
}

func (g *Gate) securityLog(key, path, result, rule string, content []byte) {
	if key == policy.Edit {
		key = "write"
	}
	e := api.SecurityEntry{Timestamp: time.Now().UTC(), Role: g.Security.Role, Operation: key, Path: path, Result: result, Rule: rule}
	if content != nil {
		e.ContentHash = fmt.Sprintf("%.8x", sha256.Sum256(content))
	}
	record(g.securityLogFile(), e)
}

// securityLogFile follows logging.path only in a trusted folder, since it could name any file.
func (g *Gate) securityLogFile() string {
	p := g.Config.Paths
	if l := g.Security.Top.Logging; l != nil && l.Path != "" && g.Config.Trusted {
		if path := filesys.Resolve(p.Abs(p.Root, l.Path)); filesys.Within(p.Root, path) {
			return path
		}
	}
	return projectFile(p, "audit", ".security.jsonl")
}

// Audit returns the project's audit log, oldest first.
func (g *Gate) Audit() ([]api.AuditEntry, error) {
	return filesys.ReadRecords[api.AuditEntry](logfile.File(g.auditFile()).Paths()...)
}

// SecurityLog returns the security file's log, oldest first.
func (g *Gate) SecurityLog() ([]api.SecurityEntry, error) {
	return filesys.ReadRecords[api.SecurityEntry](logfile.File(g.securityLogFile()).Paths()...)
}

// record appends to a rotating log. A full disk does not change a verdict.
func record(path string, v any) {
	if err := json.NewEncoder(logfile.File(path)).Encode(v); err != nil {
		slog.Warn("cannot write the audit log", "error", err)
	}
}

// locked opens a file for appending, to the exclusion of other processes.
func locked(path string, use func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := filesys.Lock(path, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}
