package codex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/reeve/reeve/internal/compat/setup"
)

func FuzzReadSession(f *testing.F) {
	f.Add(`{"timestamp":"2026-01-02T03:04:05Z","type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"Hi"}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"shell","arguments":"{\"command\":[\"ls\"]}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"x"}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		file := filepath.Join(t.TempDir(), "session.jsonl")
		if err := os.WriteFile(file, []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := ReadSession(setup.Stored{ID: "ses_1", Where: file})
		if err != nil {
			return
		}
		if _, err := json.Marshal(c.Events); err != nil {
			t.Fatalf("the session cannot be stored: %v", err)
		}
	})
}
