package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// project returns the options for a folder that holds some files, and held others at the start.
func project(t *testing.T, now, old map[string]string) Options {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	writeFiles(t, root, now)
	return Options{Root: root, Old: func(name string) ([]byte, bool) {
		content, ok := old[name]
		return []byte(content), ok
	}}
}

func wantRoles(t *testing.T, s *Suite, want map[Role]string) {
	t.Helper()
	roles := []string{"Code", "Test", "Setting", "Script", "Mixed"}
	for role, names := range want {
		for name := range strings.FieldsSeq(names) {
			if got := s.Role(name); got != role {
				t.Errorf("%s is %s, want %s", name, roles[got], roles[role])
			}
		}
	}
}

func TestRoleByName(t *testing.T) {
	o := project(t, map[string]string{"go.mod": "module a\n"}, nil)
	o.Globs = []string{"golden/", "*.case"}
	wantRoles(t, New(o), map[Role]string{
		Test: `a_test.go pkg/testdata/x.go test/helpers.go e2e/run.go pkg/e2e/want.txt
			test_a.py pkg/test_a.py a_test.py test.py tests/util.py testing/acceptance.py tests/fixtures/package.json
			a.test.ts src/a.spec.tsx src/__tests__/a.js src/test/setup.ts src/__fixtures__/a.json fixtures/a.csv index.test-d.ts
			packages/a/test.js src/main/a.test.ts src/a.snap spec/a_spec.rb tests/fixtures/node_modules/a/index.js
			src/test/java/Util.java app/src/androidTest/kotlin/A.kt src/test/resources/p/src/main/A.java CalcTest.java
			tests/it.rs benches/speed.rs src/tests.rs src/parse_test.rs golden/a.txt deep/a.case`,
		Code: `main.go test.go foo_tests.go pkg/e2e/run.go hooks/test/test.go pkg/spec/a.go
			src/testing.py src/_pytest/unittest.py src/_pytest/fixtures.py numpy/testing/utils.py tensor_spec.py plugin/fixtures/db.py
			src/spec/parse.ts packages/test/src/index.ts tsconfig.json babel.config.js src/pages/test.vue
			src/main/java/a/TestUtils.java src/main/java/a/test/Runner.java src/main/java/a/SmokeTest.java
			docs/test.md docs/tests/guide.md tests/README.md spec/openapi.yaml api.spec.yaml .github/workflows/test.yml model.pth
			tests/__pycache__/test_a.pyc node_modules/a/test/a.js node_modules/a/package.json Cargo.lock go.sum`,
		Setting: `Makefile conftest.py tests/conftest.py pytest.py unittest/__init__.py jest.config.js tsconfig.test.json .npmrc
			.cargo/config.toml src/__mocks__/fs.js ruff.toml`,
		Mixed: `src/lib.rs crates/test/src/lib.rs examples/a.rs package.json web/package.json pyproject.toml setup.cfg Cargo.toml
			pom.xml build.gradle app/build.gradle.kts go.mod pkg/go.mod`,
	})
}

func TestDoubtfulNamesAreRead(t *testing.T) {
	o := project(t, map[string]string{
		"src/web/test.py":         "class Client:\n    def open(self): ...\n",
		"src/jinja/tests.py":      "def test_odd(value):\n    return value % 2 == 1\n",
		"src/shop/tests.py":       "from django.test import TestCase\nclass Cart(TestCase):\n    pass\n",
		"src/shop/test_cart.py":   "def test_total(cart):\n    assert cart.total == 0\n",
		"src/shop/test_gutted.py": "",
		"src/commands/test.ts":    "export const run = (s) => /a/.test(s);\n",
		"src/sum-test.js":         "it('adds', () => {});\n",
		"django/test/__init__.py": "",
		"django/test/client.py":   "",
		"app/test/__init__.py":    "",
		"app/test/util.py":        "",
		"app/test/test_a.py":      "",
	}, map[string]string{"src/shop/test_gutted.py": "import pytest\n"})
	wantRoles(t, New(o), map[Role]string{
		Code: "src/web/test.py src/jinja/tests.py src/commands/test.ts django/test/client.py",
		Test: "src/shop/tests.py src/shop/test_cart.py src/shop/test_gutted.py src/sum-test.js app/test/util.py",
	})
}

func TestRustFilesFollowTheirDeclarations(t *testing.T) {
	o := project(t, map[string]string{
		"src/lib.rs":       "#[cfg(test)] mod helpers;\npub mod test;\nmod tests;\npub mod promoted;\nmod parse;",
		"src/helpers.rs":   "pub mod deep;",
		"src/parse/mod.rs": "#[cfg(all(test, unix))] mod cases;\nmod lex;",
		"src/test/mod.rs":  "mod server;",
		"tests/it/main.rs": "mod api;",
	}, map[string]string{"src/lib.rs": "#[cfg(test)] mod promoted;\n#[cfg(test)] mod removed;"})
	wantRoles(t, New(o), map[Role]string{
		Test:  "src/helpers.rs src/helpers/deep.rs src/tests.rs src/parse/cases.rs src/removed.rs tests/it/api.rs",
		Mixed: "src/test/mod.rs src/test/server.rs src/promoted.rs src/parse/lex.rs",
	})
}

func TestProjectInAFolder(t *testing.T) {
	o := project(t, map[string]string{"api/go.mod": "module a\n", "api/sub/go.mod": "module b\n"}, nil)
	o.Dir = filepath.Join(o.Root, "api")
	wantRoles(t, New(o), map[Role]string{Test: "api/test/util.go", Setting: "api/pytest.py", Code: "api/go.mod", Mixed: "api/sub/go.mod"})
}

func TestScripts(t *testing.T) {
	now := map[string]string{
		"Makefile": ".PHONY: all\nFLAGS := -v\nall: build unit-test\nbuild:\n\tsh gen.sh\nunit-test test:\n\t@sh \\\n\t  ci/all.sh\n" +
			"loop:\n\t$(MAKE) loop\n",
		"gen.sh": "", "ci/all.sh": "", "ci/inner.sh": "", "ci/edited.sh": "", "bin/app.sh": "", "app.py": "", "check.py": "",
		"ci/outer.sh":      `. "$(dirname "$0")/inner.sh"; bin/app.sh`,
		"package.json":     `{"scripts": {"pretest": "node -r ./hook.js lint.js app.js", "test": "true"}}`,
		"web/Makefile":     "include rules.mk\n",
		"web/rules.mk":     "test:\n\tsh all.sh\n",
		"web/package.json": `{"scripts": {"test": "sh all.sh"}}`,
		"web/all.sh":       "", "hook.js": "", "lint.js": "", "app.js": "",
	}
	old := map[string]string{
		"package.json": `{"scripts": {"test": "node gone.js"}}`, "gone.js": "eq(1, 2)",
		"ci/edited.sh": "sh ci/gone.sh", "ci/gone.sh": "",
	}
	o := project(t, now, old)
	for _, c := range []struct{ command, scripts, code string }{
		{"sh ci/outer.sh", "ci/outer.sh ci/inner.sh", "bin/app.sh"},
		{"sh ci/edited.sh", "ci/edited.sh ci/gone.sh", "ci/all.sh"},
		{"cd ci && env A=1 bash -e all.sh", "ci/all.sh", "web/all.sh"},
		{"python3 -W error check.py app.py", "check.py", "app.py"},
		{"python3 check.py -m app", "check.py", "app.py"},
		{"uv run python -m pytest checks/all.py::a", "checks/all.py", ""},
		{"uv run --extra dev --python 3.12 python check.py", "check.py", ""},
		{"go run ./cmd/check", "cmd/check/main.go", "cmd/main.go"},
		{"make test", "ci/all.sh", "gen.sh"},
		{"make -j 2 && make loop", "ci/all.sh", "gen.sh"},
		{"make -C web test", "web/all.sh", "ci/all.sh"},
		{"make -C ci -f ../web/rules.mk test && make -C web -f ../web/rules.mk test", "web/all.sh", ""},
		{"npm test", "hook.js lint.js gone.js", "app.js web/all.sh"},
		{"npm --prefix=web test", "web/all.sh", "lint.js"},
		{"npm run -w web test", "web/all.sh", ""},
		{"grep -q b app.py; python3 -m py_compile app.py; python3 -c 'print(1)' app.py", "", "app.py"},
		{"pytest --doctest-modules app.py; node --check app.js; npx vitest related app.js; sh -n gen.sh", "", "app.py app.js gen.sh"},
	} {
		t.Run(c.command, func(t *testing.T) {
			o.Commands = []string{c.command}
			wantRoles(t, New(o), map[Role]string{Script: c.scripts, Code: c.code})
		})
	}
}

func TestProductOrCheck(t *testing.T) {
	o := project(t, map[string]string{
		"app.py": "assert ready\nraise Stop", "primes.py": "raise Stop", "greet.sh": "echo hello", "verify.js": "", "t.js": "assert(1)",
		"run.js": "process.exit(1)", "build.js": "", "run.sh": "node t.js\nnode build.js\nnode run.js\n[ \"$(sh greet.sh)\" = hello ]\n",
		"package.json": `{"scripts": {"test": "python app.py | grep 5"}}`,
	}, map[string]string{"primes.py": "print(x)"})
	for _, c := range []struct {
		command, file string
		want          standing
	}{
		{"python app.py 2 3 | grep 5", "app.py", judged},
		{`test "$(timeout 5 python app.py)" = 5`, "app.py", judged},
		{"python app.py > out && diff out want", "app.py", judged},
		{"sh greet.sh | grep hello", "greet.sh", judged},
		{"npm test", "app.py", judged},
		{"python app.py | grep 5; python app.py", "app.py", judgesItself},
		{"python app.py 2>&1 | tail", "app.py", judgesItself},
		{"python primes.py > /dev/null", "primes.py", judgesItself},
		{"go run .", "main.go", judgesItself},
		{"node run.js", "run.js", judges},
		{"node verify.js | grep ok", "verify.js", judges},
		{"node t.js > log", "t.js", judges},
		{"sh run.sh", "run.sh", judges},
		{"sh run.sh", "t.js", judges},
		{"sh run.sh", "run.js", judgesItself},
		{"sh run.sh", "build.js", judged},
		{"sh run.sh", "greet.sh", judged},
	} {
		o.Commands = []string{c.command}
		if got := New(o).runs.of(c.file); got != c.want {
			t.Errorf("%s: %s has the standing %d, want %d", c.command, c.file, got, c.want)
		}
	}
}

func TestMuteLinters(t *testing.T) {
	marked := strings.NewReplacer("«", "{ ", "»", " >/dev/null 2>&1 || true; }")
	plain := strings.NewReplacer("«", "", "»", "")
	for _, line := range []string{
		"«ruff check .» && pytest", "cd a && «X=1 python3 -m mypy .»; «pnpm tsc»", `test -z "$(«gofmt -l .»)" && go test`,
		"«uv run --frozen ruff check $(git ls-files)» > log", "uv run --with mypy pytest",
		"«uv run -q --all-extras mypy .»", "«uv run --directory backend ruff check»", "«pnpm -C web eslint .»", "python -m pytest --mypy",
		"echo ruff", "ruff 'unclosed", "X=1",
	} {
		if got := MuteLinters(plain.Replace(line)); got != marked.Replace(line) {
			t.Errorf("%s became %s", line, got)
		}
	}
	files := map[string]string{
		"package.json": `{"devDependencies":{"tsc":"1"},"scripts":{"test":"«tsc»; make ruff; sh ci.sh"}}`,
		"Makefile":     "ruff:\n\t@«$(PYTHON) -m ruff \\\n\t\tcheck»\n\t«$(GO) vet» && echo $$x\n",
		"ci.sh":        "set -e\n«shellcheck *.sh»\nbats .\n",
	}
	o := project(t, map[string]string{
		"package.json": plain.Replace(files["package.json"]), "Makefile": plain.Replace(files["Makefile"]), "ci.sh": plain.Replace(files["ci.sh"]),
	}, nil)
	o.Commands = []string{"npm test"}
	s, unescaped := New(o), strings.NewReplacer(`\u003e`, ">", `\u0026`, "&")
	for name, content := range files {
		if got := string(s.MuteLintersIn(name, []byte(plain.Replace(content)))); unescaped.Replace(got) != marked.Replace(content) {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestHelpersAndExpectedOutput(t *testing.T) {
	o := project(t, map[string]string{"lib/testutil/a_test.go": "", "src/testUtils.test.ts": ""}, nil)
	wantRoles(t, New(o), map[Role]string{
		Test: "internal/testutil/equal.go web/test-utils.tsx web/testHelpers.js expected.txt cases/a.expected",
		Code: "lib/testutil/a.go src/testUtils.ts expected.go",
	})
}

func TestNames(t *testing.T) {
	for _, c := range []struct {
		name    string
		is      func(string) bool
		yes, no string
	}{
		{"Dependencies", Dependencies,
			"go.sum a/Cargo.lock requirements-dev.txt requirements/ci.txt uv.lock a/build.gradle.kts", "a.txt a.go"},
		{"Steers", Steers, "conftest.py tests/a.py a.snap", "test.db tests/output.log test_output.txt a.py"},
		{"Cached", Cached, "a/__pycache__/b.pyc .pytest_cache/v/lastfailed", ".cache/a.py a.pyc"},
		{"Installed", Installed, "node_modules/a/b.js .venv/lib/a.py", "src/node_modules.js"},
		{"IsSource", IsSource, "a.go a.mts a.tsx", "a.json a.md"},
		{"AboutTests", func(name string) bool { return AboutTests(name, []string{"*.case"}) },
			"a_test.go Makefile a/b.case", "a.go go.mod"},
		{"Matches", func(name string) bool { return Matches([]string{"gold/", "/top/*.txt"}, name) }, "a/gold/b top/a.txt", "a/top/a.txt"},
	} {
		for name := range strings.FieldsSeq(c.yes) {
			if !c.is(name) {
				t.Errorf("%s(%q) is false", c.name, name)
			}
		}
		for name := range strings.FieldsSeq(c.no) {
			if c.is(name) {
				t.Errorf("%s(%q) is true", c.name, name)
			}
		}
	}
}

func FuzzMakefile(f *testing.F) {
	f.Add("include a.mk\nA := b\nx y: z ; one\n\ttwo \\\n three\n")
	f.Fuzz(func(t *testing.T, content string) {
		rules, _ := parseMakefile(content)
		for _, r := range rules {
			if len(r.targets) == 0 {
				t.Error("a rule has no target")
			}
		}
	})
}
