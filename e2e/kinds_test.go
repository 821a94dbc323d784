package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestEventKindsHaveOnePayload reads the source, since any package may declare a
// kind: two that share a name would take each other's events for their own.
func TestEventKindsHaveOnePayload(t *testing.T) {
	declaration, payloads := regexp.MustCompile(`Kind\[(\S+)\] += "([^"]+)"`), map[string]string{}
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			payload, name := match[1], match[2]
			if other, taken := payloads[name]; taken && other != payload {
				t.Errorf("%s: the kind %q carries %s here and %s elsewhere", path, name, payload, other)
			}
			payloads[name] = payload
		}
		return err
	})
	if err != nil || payloads["message"] == "" {
		t.Fatalf("found %d kinds: %v", len(payloads), err)
	}
}
