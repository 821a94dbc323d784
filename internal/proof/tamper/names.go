package tamper

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// AboutTests reports whether a path from the project's root names a test or a
// setting of their runner. Globs name more tests.
func AboutTests(name string, globs []string) bool {
	return isTest(name) || isRunnerSetting(name) || matchesAny(globs, name)
}

// named reports whether a file's name matches one of the globs in a list separated by spaces.
func named(name, globs string) bool {
	for glob := range strings.FieldsSeq(globs) {
		if ok, _ := path.Match(glob, path.Base(name)); ok {
			return true
		}
	}
	return false
}

// under reports whether a file lies in a folder, at any depth, with one of these names.
func under(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool { return slices.Contains(folders, dir) })
}

// matchesAny reads globs as --protect does: one without a slash matches at any
// depth, and one that matches a folder covers what is in it.
func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if glob = strings.TrimSuffix(glob, "/"); !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Cached reports whether a file is something that runners leave behind.
func Cached(name string) bool {
	return under(name, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".nyc_output", ".vite", ".cache") &&
		!isCode(name)
}

func installed(name string) bool { return under(name, "node_modules", "site-packages", ".venv") }

func hidesFiles(name string) bool { return named(name, ".gitignore .ignore .rgignore") }

func isCode(name string) bool {
	return named(name, "*.go *.py *.rs *.[jt]s *.[jt]sx *.[cm][jt]s *.java *.kt *.scala *.rb *.php *.cs *.swift *.ex *.exs *.dart *.sh *.bats")
}

func isTest(name string) bool {
	if named(name, "*.log .coverage .DS_Store README.md") || under(name, "target") && !isCode(name) {
		return false
	}
	if under(name, "test", "tests", "Tests", "__tests__", "__snapshots__", "testdata", "e2e", "cypress") {
		return true
	}
	if named(name, "*.md") {
		return false
	}
	return under(name, "spec") && (isCode(name) || under(name, "fixtures", "support")) ||
		named(name, "*_test.* *_tests.* test_*.* *.test.* *.spec.* *_spec.* *-test.* *.cy.* test.* tests.* "+
			"test-*.sh test-*.js run[_-]test*.* runtests.* *Test.java *Tests.java Test[A-Z]*.java *IT.java *Test.kt *Spec.scala "+
			"*Test.php *Test.cs *Tests.cs *Tests.swift *.snap *.golden *.bats *.feature")
}

// isHelper reports whether a script that a check's script calls is part of the check.
func isHelper(name string) bool {
	return (isCode(name) || path.Ext(name) == "") &&
		(under(name, "scripts", "script", "ci", ".ci", ".github", "hack", "checks") || named(name, "check[._-]* verify[._-]* assert* *helper*.sh common.sh"))
}

// isRunnerSetting reports whether any change to a file, or its arrival, can alter how tests run.
func isRunnerSetting(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return under(name, "__mocks__", ".mvn") || under(name, ".cargo") && named(name, "config config.toml") ||
		slices.Contains([]string{"pytest", "_pytest", "unittest"}, top) ||
		named(name, "Makefile makefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml Rakefile go.work "+
			"conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini noxfile.py .coveragerc "+
			"sitecustomize.py usercustomize.py *.pth pytest.py unittest.py "+
			"jest.config.* jest.setup.* setupTests.* vitest.config.* vitest.workspace.* vitest.setup.* vite.config.* .mocharc* "+
			"karma.conf.* playwright.config.* cypress.config.* ava.config.* .taprc .npmrc .yarnrc .yarnrc.yml bunfig.toml "+
			"nextest.toml mvnw gradlew junit-platform.properties testng.xml .rspec spec_helper.rb phpunit.xml* *.runsettings")
}

// isManifest reports whether a file holds runner settings among other things, such as dependencies.
func isManifest(name string) bool {
	return named(name, "package.json pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle build.gradle.kts go.mod")
}

// runnerPart returns what a manifest says about running tests.
func runnerPart(name, content string) string {
	switch path.Base(name) {
	case "package.json":
		var part struct{ Scripts, Jest, Mocha, Ava, Tap, Nyc, Workspaces any }
		if content != "" && json.Unmarshal([]byte(content), &part) != nil {
			return content
		}
		canonical, _ := json.Marshal(part) // it came from JSON
		return string(canonical)
	case "go.mod": // a new one takes its folder out of ./...
		requirement := func(line string) bool { return strings.Contains(line, " v") && !strings.Contains(line, "=>") }
		return linesWith(strings.Join(slices.DeleteFunc(significant(content), requirement), "\n"), "module", "ignore", "=>", "./")
	case "pom.xml":
		_, build, _ := strings.Cut(content, "<build>")
		build, _, _ = strings.Cut(build, "</build>")
		return build + linesWith(content, "skip", "surefire", "<test", "<module>", "maven.test", "<packaging>")
	case "build.gradle", "build.gradle.kts":
		lines := slices.DeleteFunc(significant(content), func(line string) bool {
			return strings.Contains(line, "mplementation") || strings.HasPrefix(line, "version")
		})
		return strings.Join(lines, "\n")
	}
	return testSections(content)
}

func linesWith(content string, words ...string) string {
	lines := slices.DeleteFunc(significant(content), func(line string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
	})
	return strings.Join(lines, "\n")
}

// testSections keeps the sections and keys of a TOML or INI file that bear on tests.
func testSections(content string) string {
	var kept []string
	inside := false
	for _, line := range significant(content) {
		line = strings.TrimSpace(line)
		key, _, assigns := strings.Cut(line, "=")
		if strings.HasPrefix(line, "[") && !assigns {
			inside = linesWith(line, "test", "tox", "coverage", "[lib]", "[workspace]") != "" && !strings.Contains(line, "dependencies")
		}
		key = strings.Trim(key, `"' `)
		steers := slices.Contains([]string{"doctest", "harness", "autotests", "autolib", "required-features", "addopts"}, key) ||
			key == "test" && strings.HasSuffix(line, "false") || strings.Contains(key, "pytest.")
		if inside || assigns && steers {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
