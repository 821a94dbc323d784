package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// project writes files in a new folder, and returns a function that runs a shell line there.
func project(t *testing.T, program string, files map[string]string) func(line string) string {
	testenv.Need(t, program)
	t.Parallel()
	dir := t.TempDir()
	for name, text := range files {
		err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
	return func(line string) string {
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir = dir
		output, _ := command.CombinedOutput() // most of these runs are meant to fail
		return string(output)
	}
}

func expect(t *testing.T, output string, want ...string) {
	t.Helper()
	got := sorted(read(output))
	if got != strings.Join(want, "\n")+"\n" {
		t.Errorf("got\n%swant\n%s\nfrom\n%s", got, strings.Join(want, "\n"), output)
	}
}

func TestLiveGo(t *testing.T) {
	sh := project(t, "go", map[string]string{"go.mod": "module m\ngo 1.24\n", "a_test.go": `package m
import "testing"
func TestA(t *testing.T) { t.Log("fine") }
func TestB(t *testing.T) { t.Log("parent"); t.Run("x", func(t *testing.T) { t.Parallel(); t.Error("no") }) }
func TestC(t *testing.T) { t.Skip() }`})
	line, _ := Verbose("go test ./...")
	verbose, plain := sh(line), sh("go test ./...")
	for _, output := range []string{verbose, sh("go test -json ./...")} {
		expect(t, output, `["go test"]: 1 passed, 2 failed, 1 skipped`,
			"pass m::TestA", "fail m::TestB", "fail m::TestB/x", "skip m::TestC")
	}
	expect(t, plain, `["go test"]: 0 passed, 2 failed, 0 skipped, coarse`, "fail m", "fail m::TestB", "fail m::TestB/x")
	for _, line := range []string{"go test -run None", "go test -v -run None", "go test -run None ."} {
		expect(t, sh(line), `["go test"]: 0 passed, 0 failed, 0 skipped`)
	}
	timeAndIndent := regexp.MustCompile(`\d+\.\d+s|(?m)^ +`)
	condensed := condense(t, verbose)
	if timeAndIndent.ReplaceAllString(condensed, "") != timeAndIndent.ReplaceAllString(plain, "") {
		t.Errorf("condensed:\n%splain:\n%s", condensed, plain)
	}
}

func TestLivePytest(t *testing.T) {
	sh := project(t, "pytest", map[string]string{
		"test_a.py": "def test_a(): pass\ndef test_b(): assert 0\n",
		"test_b.py": "import missing\n",
	})
	expect(t, sh("pytest -v --color=yes --continue-on-collection-errors"),
		`["pytest"]: 1 passed, 1 failed, 0 skipped`, "pass test_a.py::test_a", "fail test_a.py::test_b", "unloaded test_b.py")
}

func TestLiveCargo(t *testing.T) {
	sh := project(t, "cargo", map[string]string{
		"Cargo.toml": "[package]\nname = 'calc'\nversion = '0.1.0'\n[lib]\npath = 'lib.rs'\n",
		"lib.rs":     "#[test] fn a() {}\n#[test] fn b() { panic!() }\n",
	})
	expect(t, sh("cargo test --offline --lib --color always --target-dir target"),
		`["cargo test"]: 1 passed, 1 failed, 0 skipped, partial`, "pass calc(lib.rs)::a", "fail calc(lib.rs)::b")
}

func TestLiveNode(t *testing.T) {
	sh := project(t, "node", map[string]string{
		"a.test.js":     "const test = require('node:test'); test('a', () => {}); test('b', () => { throw new Error() })",
		"empty.test.js": "",
	})
	for _, reporter := range []string{"tap", "spec"} {
		expect(t, sh("node --test --test-reporter "+reporter), `["node --test"]: 1 passed, 1 failed, 0 skipped`, "pass a", "fail b")
	}
}
