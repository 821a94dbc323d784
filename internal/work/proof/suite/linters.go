package suite

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A linter's finding in an old test says nothing of the new code, but it can keep
// that test from running. This file rewrites a check so that no linter stops it.

const (
	linters = "ruff flake8 pylint mypy pyright black isort eslint prettier biome oxlint tsc vue-tsc stylelint " +
		"gofmt gofumpt goimports staticcheck golangci-lint rustfmt shellcheck rubocop"
	// launchers are the words that may come before a program's name, apart from their options.
	launchers = "uv uvx poetry pipenv bundle npm npx pnpm yarn bun bunx python* env timeout xargs run exec [0-9]*"
)

// isLinter reports whether a command reads sources and runs none of them.
func isLinter(words []string) bool {
	for len(words) > 0 && named(words[0], launchers) {
		words = afterOptions(words[1:])
	}
	return len(words) > 0 && named(words[0], linters) ||
		len(words) > 1 && slices.Contains([]string{"go vet", "cargo clippy", "cargo fmt", "cargo check"}, words[0]+" "+words[1])
}

// SteersLinters reports whether a runner's setting or a script may say which linters run, or by what rules.
// A program that sets up tests, such as conftest.py, does not.
func (s *Suite) SteersLinters(name string) bool {
	role := s.Role(name)
	setsUpTests := role == Setting && IsSource(name) && !named(name, "*lint* *prettier* noxfile.py")
	return (role == Setting || role == Script || Dependencies(name)) && !setsUpTests
}

// MuteLinters returns a line of shell in which each linter prints nothing and succeeds.
// It still runs, since a type checker may also build what the tests need.
func MuteLinters(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	source := func(n syntax.Node) string { return line[n.Pos().Offset():n.End().Offset()] }
	var calls []*syntax.CallExpr
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		var words []string
		for _, word := range call.Args {
			// A variable is taken at its name, as in $(PYTHON) -m mypy.
			plain := strings.Trim(source(word), `$(){}"'`)
			if !strings.HasPrefix(plain, "-") {
				plain = strings.ToLower(plain)
			}
			words = append(words, plain)
		}
		if isLinter(words) {
			calls = append(calls, call)
			return false
		}
		return true
	})
	slices.SortFunc(calls, func(a, b *syntax.CallExpr) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })
	var muted strings.Builder
	var done uint
	for _, call := range calls {
		muted.WriteString(line[done:call.Pos().Offset()] + "{ " + source(call) + " >/dev/null 2>&1 || true; }")
		done = call.End().Offset()
	}
	return muted.String() + line[done:]
}

// recipeLine matches a makefile's line of shell, apart from the marks before it.
var recipeLine = lazyPattern(`^(\t[@+\- \t]*)((?:.*\\\n)*.*)`)

func muteMakefile(content string) string {
	return recipeLine().ReplaceAllStringFunc(content, func(line string) string {
		parts := recipeLine().FindStringSubmatch(line)
		// Make hands "$$" to the shell as "$", so the first half is hidden from the parser.
		const escaped = "\uE000$"
		muted := MuteLinters(strings.ReplaceAll(parts[2], "$$", escaped))
		return parts[1] + strings.ReplaceAll(muted, escaped, "$$")
	})
}

func mutePackageScripts(content string) string {
	var manifest map[string]json.RawMessage
	var scripts map[string]string
	if json.Unmarshal([]byte(strings.TrimPrefix(content, byteOrderMark)), &manifest) != nil || json.Unmarshal(manifest["scripts"], &scripts) != nil {
		return content
	}
	muted := map[string]string{}
	for name, line := range scripts {
		muted[name] = MuteLinters(line)
	}
	if maps.Equal(muted, scripts) {
		return content
	}
	manifest["scripts"], _ = json.Marshal(muted) // both were just read as JSON
	rewritten, _ := json.Marshal(manifest)
	return string(rewritten)
}

// Recipes returns the makefiles, manifests and shell scripts whose lines the checks run, sorted.
func (s *Suite) Recipes() []string { return slices.Sorted(maps.Keys(s.runs.recipes)) }

// MuteLintersIn is [MuteLinters] for a version of one of the [Suite.Recipes].
func (s *Suite) MuteLintersIn(name string, content []byte) []byte {
	return []byte(s.runs.recipes[name](string(content)))
}
