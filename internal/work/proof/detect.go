package proof

import (
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
)

// TestCommands finds the commands that run the tests in a folder of a project, from the files at
// that folder's top. A Makefile's test target stands alone, since it usually runs the rest.
func TestCommands(root fs.FS, dir string) []string {
	files, err := fs.Sub(root, path.Clean(dir))
	if err != nil {
		return nil
	}
	p := project{FS: files}
	p.top, _ = fs.ReadDir(files, ".") // a folder that cannot be listed shows no tests
	makefile := p.read("GNUmakefile") + "\n" + p.read("Makefile") + "\n" + p.read("makefile")
	target := func(name string) bool {
		return regexp.MustCompile(`(?m)^(?:[\w-]+ +)*` + name + `(?: +[\w-]+)* *::?(?:[^=:]|$)`).MatchString(makefile)
	}
	if target("test") {
		return []string{"make test"}
	}
	commands := slices.DeleteFunc([]string{
		p.first("go.mod", "go test ./..."),
		p.first("Cargo.toml", "cargo test"),
		p.node(root, dir),
		p.python(),
		p.first("mvnw", "./mvnw -B test", "pom.xml", "mvn -B test", "gradlew", "./gradlew test"),
	}, func(command string) bool { return command == "" })
	if len(commands) == 0 && target("check") {
		return []string{"make check"}
	}
	return commands
}

// project is a folder's files. Its top is listed only once.
type project struct {
	fs.FS
	top []fs.DirEntry
}

// ReadDir implements [fs.ReadDirFS].
func (p project) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == "." {
		return slices.Clone(p.top), nil
	}
	return fs.ReadDir(p.FS, name)
}

func (p project) read(name string) string {
	if info, err := fs.Stat(p, name); err != nil || !info.Mode().IsRegular() || info.Size() > 4<<20 {
		return ""
	}
	content, _ := fs.ReadFile(p, name)
	return text.Decode(content)
}

func (p project) has(glob string) bool {
	found, _ := fs.Glob(p, glob)
	return len(found) > 0
}

// first takes pairs of a glob and an answer, and returns the first answer whose glob finds a file.
func (p project) first(pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if p.has(pair[0]) {
			return pair[1]
		}
	}
	return ""
}

func (p project) node(root fs.FS, dir string) string {
	var manifest struct{ Scripts struct{ Test string } }
	_ = json.Unmarshal([]byte(p.read("package.json")), &manifest) // a broken one has no script
	if script := manifest.Scripts.Test; script == "" || strings.Contains(script, "no test specified") {
		return ""
	}
	// The packages of a workspace share the lock file at its top.
	locks := []string{"pnpm-lock.yaml", "pnpm test", "yarn.lock", "yarn test", "bun.lock", "bun run test", "bun.lockb", "bun run test", "package-lock.json", "npm test"}
	for ; ; dir = path.Dir(dir) {
		for pair := range slices.Chunk(locks, 2) {
			if _, err := fs.Stat(root, path.Join(dir, pair[0])); err == nil {
				return pair[1]
			}
		}
		if path.Clean(dir) == "." {
			return "npm test"
		}
	}
}

// pythonFiles lists those at the top and one folder down. It runs before a session's first
// request, so past some folders it enters only those whose names say that they hold tests.
func (p project) pythonFiles() []string {
	const mostFolders = 50
	names, _ := fs.Glob(p, "*.py")
	top, _ := fs.ReadDir(p, ".")
	for i, folder := range slices.DeleteFunc(top, func(e fs.DirEntry) bool { return e.Type().IsRegular() }) {
		if i >= mostFolders && !strings.HasPrefix(folder.Name(), "test") {
			continue
		}
		entries, _ := fs.ReadDir(p, folder.Name())
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), ".py") {
				names = append(names, folder.Name()+"/"+entry.Name())
			}
		}
	}
	return names
}

func (p project) python() string {
	files := p.pythonFiles()
	configured := slices.ContainsFunc(files, func(name string) bool { return path.Base(name) == "conftest.py" })
	deeper, _ := fs.Glob(p, "test*/*/test_*.py")
	tests := append(slices.DeleteFunc(files, func(name string) bool {
		return !strings.HasPrefix(path.Base(name), "test_") && !strings.HasSuffix(name, "_test.py")
	}), deeper...)
	settings := p.read("pyproject.toml") + p.read("setup.cfg") + p.read("tox.ini") + p.read("requirements.txt") + p.read("requirements-dev.txt")
	pytest := strings.Contains(settings, "pytest") || p.has("pytest.ini") || configured
	python := p.first("uv.lock", "uv run python", "poetry.lock", "poetry run python", ".venv/bin/python", ".venv/bin/python", "*", "python3")
	switch {
	case !pytest && p.has("manage.py"):
		return python + " manage.py test"
	case !pytest && len(tests) == 0:
		return ""
	case pytest || !strings.Contains(p.read(tests[0]), "unittest"):
		return python + " -m pytest"
	case strings.HasPrefix(tests[0], "tests/") && !p.has("tests/__init__.py"):
		return python + " -m unittest discover -s tests"
	}
	return python + " -m unittest"
}
