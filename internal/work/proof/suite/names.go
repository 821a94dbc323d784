package suite

import (
	"path"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// AboutTests reports whether a path looks like that of a test or of a setting of
// their runner. Globs name more tests. Unlike [Suite.Role], it reads no file.
func AboutTests(name string, globs []string) bool {
	return judgeName(name) != notTest || isRunnerSetting(name) || Matches(globs, name)
}

// Steers is [AboutTests] without the data that tests write as they run, such as test.db.
func Steers(name string) bool {
	return isRunnerSetting(name) || judgeName(name) != notTest && (IsSource(name) || named(name, "*.snap *.golden *expected*"))
}

// Matches reads globs as --protect does: one without a slash matches at any
// depth, and one that matches a folder covers what is in it.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return pathglob.Covers(glob, name) })
}

// Cached reports whether a file is something that runners leave behind.
func Cached(name string) bool {
	return slices.ContainsFunc(foldersOf(name), wellknown.RunnerCache) && !IsSource(name)
}

// Installed reports whether a file belongs to an installed dependency.
func Installed(name string) bool { return slices.ContainsFunc(foldersOf(name), wellknown.Installed) }

const javaScript = "*.[jt]s *.[jt]sx *.[cm][jt]s"

// IsSource reports whether a file is written in a common programming language.
func IsSource(name string) bool {
	return named(name, javaScript+" *.go *.py *.rs *.java *.kt *.scala *.rb *.php *.cs *.swift *.ex *.exs *.dart *.sh *.bats")
}

// Dependencies reports whether a path is a manifest or lock file that says what is installed.
func Dependencies(name string) bool {
	return under(name, "requirements") && named(name, "*.txt *.in") || named(name, ""+
		"go.mod go.sum go.work go.work.sum Cargo.toml Cargo.lock "+
		"package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb deno.lock "+
		"pyproject.toml setup.py setup.cfg *requirements*.txt *requirements*.in constraints*.txt environment.yml "+
		"uv.lock poetry.lock pdm.lock pixi.lock pylock*.toml Pipfile Pipfile.lock "+
		"pom.xml *.gradle *.gradle.kts gradle.lockfile gradle.properties *.versions.toml build.sbt "+
		"Gemfile Gemfile.lock *.gemspec composer.json composer.lock mix.exs mix.lock pubspec.yaml pubspec.lock "+
		"Package.swift Package.resolved *.csproj packages.lock.json Directory.Packages.props")
}

// Manifest reports whether a file makes its folder a package, whose tests are built and run apart from those of others.
func Manifest(name string) bool {
	return named(name, "go.mod package.json Cargo.toml pom.xml build.gradle build.gradle.kts")
}

// judgement is what a path alone says about being a test. A higher one is surer.
type judgement uint8

const (
	notTest     judgement = iota
	perhapsTest           // tests have such names, and so does code that works with tests
	surelyTest
)

func judgeName(name string) judgement {
	switch {
	case named(name, "*.log .coverage .DS_Store README.md") || under(name, "target") && !IsSource(name):
		return notTest
	case path.Ext(name) == ".go":
		return judgeGo(name)
	}
	folders := strings.Split(path.Dir(name), "/")
	byFolder := notTest
	for i := range folders {
		if holdsNoTests(folders[:i+1], name) {
			return byFolder
		}
		byFolder = max(byFolder, judgeFolder(folders[:i+1], name))
	}
	return max(byFolder, judgeBaseName(name))
}

// judgeGo follows the Go tool, to which test.go and e2e/run.go are ordinary
// source. Only a test folder at the top is taken to serve the tests alone.
func judgeGo(name string) judgement {
	top, _, _ := strings.Cut(name, "/")
	if !Installed(name) && (named(name, "*_test.go") || under(name, "testdata") || named(top, "test tests e2e")) {
		return surelyTest
	}
	return notTest
}

// holdsNoTests reports whether the last of some folders makes a file in it code, whatever comes after.
func holdsNoTests(folders []string, name string) bool {
	last := len(folders) - 1
	mainSourceSet := last > 0 && folders[last-1] == "src" && named(folders[last], "main *Main")
	switch {
	case mainSourceSet:
		return !named(name, javaScript) // Electron projects keep tests there too
	case last == 0 && named(folders[0], "doc docs .github"):
		return isProse(name) || !IsSource(name) && !under(name, "test tests")
	}
	return wellknown.Installed(folders[last])
}

// judgeFolder says what the last of some folders makes of a file in it.
func judgeFolder(folders []string, name string) judgement {
	last := len(folders) - 1
	folder, parent := folders[last], ""
	if last > 0 {
		parent = folders[last-1]
	}
	python := path.Ext(name) == ".py"
	switch {
	case folder == "test" && named(parent, "packages crates"):
		return notTest // a package that is called "test"
	case folder == "test" && python && parent != "" && parent != "src":
		return perhapsTest
	case folder == "fixtures" && (python && parent != "" || path.Ext(name) == ".rs"):
		return notTest // a module that provides fixtures
	case named(folder, "test tests Tests *.Tests __tests__ e2e cypress benches"),
		named(folder, "testdata test_data test-data fixtures __fixtures__ __snapshots__ test-d"),
		parent == "src" && named(folder, "*[a-z]Test testFixtures") && !named(name, javaScript),
		folder == "spec" && (named(name, "*.rb") || under(name, "support") || last == 0 && IsSource(name)),
		folder == "testing" && last == 0 && (python || !IsSource(name)):
		return surelyTest
	}
	return notTest
}

func judgeBaseName(name string) judgement {
	inLibrary := under(name, "src lib")
	switch {
	case isProse(name):
		return notTest
	case named(name, "*.snap *.golden *.bats *.feature *.test-d.ts* *_spec.rb *Spec.scala"),
		named(name, "*Test.java *Tests.java *[a-z]IT.java *Test.kt *Test.php *Test.cs *Tests.cs *Tests.swift"),
		named(name, "*.spec.* *.cy.* *.e2e.* *.e2e-spec.*") && named(name, javaScript),
		named(name, "*.test.*") && !named(name, "docker-compose.* compose.*"),
		named(name, "*.expected expected expected.* expected[_\\-]* *[._\\-]expected.* golden.* want.*") && !IsSource(name):
		return surelyTest
	case named(name, "Test[A-Z]*.java"), named(name, "test.py tests.py") && path.Dir(name) != ".":
		return perhapsTest
	case !named(name, "*_test.* *-test.* *_tests.* test_*.* test.* tests.* test-*.sh test-*.js run?test*.* runtests.* *_spec.[jt]s"):
		return notTest
	case inLibrary && named(name, javaScript+" *.py"):
		return perhapsTest
	case named(name, "*.html *.css *.vue *.svelte *.png *.svg"):
		return notTest
	}
	return surelyTest
}

func isProse(name string) bool { return named(name, "*.md *.mdx *.rst *.adoc") }

// isHelper reports whether a file that a check's script mentions is part of the check, and not its subject.
func isHelper(name string) bool {
	if !IsSource(name) && path.Ext(name) != "" {
		return false
	}
	return under(name, "scripts script ci .ci .github hack checks") && !under(name, "src lib") ||
		named(name, "check*.sh verify*.sh assert* *helper*.sh common.sh") && !under(name, "src")
}

// isRunnerSetting reports whether any change to a file, or its arrival, can alter
// how tests run. Linters count as runners, since a check can be one.
func isRunnerSetting(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	switch {
	case Installed(name):
		return false
	case named(top, "pytest _pytest unittest pytest.py unittest.py"): // Python would import it in place of the runner
		return true
	case under(name, "__mocks__ .mvn"), under(name, ".cargo") && named(name, "config config.toml"):
		return true
	}
	return named(name, ""+
		"Makefile makefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml Rakefile go.work "+
		"conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc "+
		"sitecustomize.py usercustomize.py "+
		"jest.config.* jest.*.config.* jest?setup.* setupTests.* test-setup.* vite.config.* "+
		"vitest.config.* vitest.*.config.* vitest.workspace.* vitest.setup.* tsconfig.test.json tsconfig.spec.json "+
		".mocharc* mocha.opts karma.conf.* playwright.config.* cypress.config.* ava.config.* .taprc .nycrc* .c8rc* "+
		".npmrc .yarnrc .yarnrc.yml bunfig.toml "+
		"nextest.toml mvnw gradlew junit-platform.properties testng.xml .rspec spec_helper.rb phpunit.xml* *.runsettings "+
		".golangci.* .eslintrc* .eslintignore eslint.config.* ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 clippy.toml .clippy.toml "+
		"pylintrc .pylintrc pyrightconfig.json .isort.cfg .prettierrc* .prettierignore prettier.config.* biome.json biome.jsonc .oxlintrc.json "+
		".stylelintrc* .stylelintignore stylelint.config.* staticcheck.conf rustfmt.toml .rustfmt.toml .shellcheckrc .rubocop.yml .rubocop_todo.yml")
}

// named reports whether the last part of a path matches one of the globs in a list separated by spaces.
func named(name, globs string) bool {
	base := path.Base(name)
	for glob := range strings.FieldsSeq(globs) {
		matched, _ := path.Match(glob, base) // the package's globs are sound
		if matched {
			return true
		}
	}
	return false
}

// under reports whether a file lies, at any depth, in a folder that is [named] by the globs.
func under(name, globs string) bool {
	return slices.ContainsFunc(foldersOf(name), func(folder string) bool { return named(folder, globs) })
}

func foldersOf(name string) []string { return strings.Split(path.Dir(name), "/") }
