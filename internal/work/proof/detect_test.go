package proof

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindsTheTestCommand(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"make test":                {"Makefile": "build:\n\tcc a.c\ntest: build\n", "go.mod": ""},
		"make check":               {"Makefile": "test := 1\ncheck:\n"},
		"go test ./...; pnpm test": {"go.mod": "", "package.json": "\uFEFF" + `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": ""},
		"cargo test":               {"Cargo.toml": ""},
		"mvn -B test":              {"pom.xml": ""},
		"python3 -m pytest":        {"tests/test_a.py": "def test_a(): pass"},
		"uv run python -m pytest":  {"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""},
		"python3 -m unittest":      {"test_a.py": "import unittest"},
		"":                         {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
	} {
		project := fstest.MapFS{}
		for name, content := range files {
			project[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := strings.Join(TestCommands(project, "."), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPackageHasTheManagerOfItsWorkspace(t *testing.T) {
	manifest := &fstest.MapFile{Data: []byte(`{"scripts": {"test": "vitest"}}`)}
	project := fstest.MapFS{"pnpm-lock.yaml": {}, "packages/a/package.json": manifest, "apart/package.json": manifest, "apart/package-lock.json": {}}
	for dir, want := range map[string]string{"packages/a": "pnpm test", "apart": "npm test"} {
		if got := strings.Join(TestCommands(project, dir), "; "); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
