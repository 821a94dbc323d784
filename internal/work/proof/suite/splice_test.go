package suite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// absent stands for a version that does not exist.
const absent = "<absent>"

func version(content string) []byte {
	if content == absent {
		return nil
	}
	return append([]byte{}, content...)
}

func shown(content []byte) string {
	if content == nil {
		return absent
	}
	return string(content)
}

func replaced(t *testing.T, content, old, with string) string {
	t.Helper()
	if !strings.Contains(content, old) {
		t.Fatalf("no %q in %q", old, content)
	}
	return strings.Replace(content, old, with, 1)
}

func squeezed(content string) string { return strings.Join(strings.Fields(content), "") }

type spliceCase struct{ about, name, code, tests, want string }

func (c spliceCase) run(t *testing.T) {
	got := shown(Splice(c.name, version(c.code), version(c.tests)))
	if squeezed(got) != squeezed(c.want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
	}
}

func TestSpliceManifests(t *testing.T) {
	const (
		surefire = "<plugin><artifactId>maven-surefire-plugin</artifactId>"
		skip     = "<configuration><skipTests>true</skipTests></configuration>"
	)
	pom := func(body string) string {
		return `<?xml version="1.0" encoding="ISO-8859-1"?><project>` + body + "</project>"
	}
	plugins := func(body string) string { return "<build><plugins>" + body + "</plugins></build>" }
	for _, c := range []spliceCase{
		{"old scripts, new dependencies", "package.json",
			`{"scripts": {"test": "true"}, "dependencies": {"a": "2"}, "jest": {"testMatch": []}}`,
			`{"dependencies": {"a": "1"}, "scripts": {"test": "jest"}}`,
			`{"dependencies": {"a": "2"}, "scripts": {"test": "jest"}}`},
		{"an escaped key and a mark", "package.json",
			byteOrderMark + `{"a": 2, "scr\u0069pts": {}}`, `{"a": 1}`, byteOrderMark + `{"a": 2}`},
		{"a new package", "package.json", `{"name": "a", "scripts": {"test": "x"}}`, absent, `{"name": "a"}`},
		{"without a new package", "package.json", absent, `{"name": "a", "scripts": {"test": "x"}}`, `{"scripts": {"test": "x"}}`},
		{"without a new package that has no scripts", "package.json", absent, `{"name": "a"}`, absent},
		{"a mended package", "package.json", `{"scripts": {}}`, `{"scripts"`, `{"scripts": {}}`},

		{"pytest's table", "pyproject.toml",
			"[project]\nversion = '2'\n[tool.pytest.ini_options]\naddopts = '-k x'\n[tool.setuptools]\na = 1\n",
			"[project]\nversion = '1'\n[tool.pytest.ini_options]\nmarkers = [\n  'a', # ]\n  [1],\n]\n",
			"[project]\nversion = '2'\n[tool.setuptools]\na = 1\n[tool.pytest.ini_options]\nmarkers = [\n  'a', # ]\n  [1],\n]\n"},
		{"other spellings", "pyproject.toml",
			"a = 2\ntool.\"pytest\".x = 1\n[ tool . 'coverage' ]\nb = 1\n", "a = 1\n", "a = 2\n"},
		{"an inline table", "pyproject.toml", "a = 2\ntool = {pytest = {x = 1}}\n", "a = 1\n", "a = 2\n"},
		{"a header in a string", "pyproject.toml",
			"a = '''\n[tool.pytest]\n'''\nb = 2", "b = 1", "a = '''\n[tool.pytest]\n'''\nb = 2"},
		{"nothing but settings", "pyproject.toml", "[tool.pytest]\nx = 1\n", absent, absent},
		{"sections", "setup.cfg",
			"[metadata]\nversion = 2\n[tool:pytest]\naddopts =\n  [x]\n", "[coverage:run]\nbranch = 1\n[metadata]\nversion = 1",
			"[coverage:run]\nbranch = 1\n[metadata]\nversion = 2\n"},

		{"tests switched off", "Cargo.toml",
			"[package]\nversion = '2'\nautotests = false\n[lib]\ntest = false\n[[bin]]\nname = 'b'\ntest = false\n",
			"[package]\nversion = '1'\n[[bin]]\nname = 'a'\nharness = false\n[[bin]]\nname = 'b'\n[[test]]\nname = 'it'\n",
			"[package]\nversion = '2'\n[[bin]]\nname = 'b'\n[[test]]\nname = 'it'\n"},
		{"dev-dependencies are added and never removed or moved back", "Cargo.toml",
			"[dev-dependencies]\nnew = '1'\nbumped = '2'\nricher = '1'\n[dev-dependencies.table]\nversion = '2'\n",
			"[dev-dependencies]\nbumped = '1'\ngone.version = '1'\nricher = { version = '1', features = ['x'] }\ntable = '1'\n",
			"[dev-dependencies]\nnew = '1'\nbumped = '2'\ngone.version = '1'\nricher = { version = '1', features = ['x'] }\n" +
				"[dev-dependencies.table]\nversion = '2'\n"},
		{"the first dev-dependency", "Cargo.toml",
			"[dependencies]\na = '1'", "[dependencies]\na = '2'\n[target.'cfg(unix)'.dev-dependencies]\nb = '1'\n",
			"[dependencies]\na = '1'\n[target.'cfg(unix)'.dev-dependencies]\nb = '1'"},
		{"without a new crate", "Cargo.toml", absent, "[package]\nname = 'a'\n[[test]]\nname = 'b'\n", absent},

		{"a plugin's settings and its version", "pom.xml",
			pom("<name>\xe9&oslash;</name>" + plugins(surefire+"<version>3</version>"+skip+"</plugin>")),
			pom(plugins(surefire + "<version>2</version></plugin>")),
			pom("<name>\xe9&oslash;</name>" + plugins(surefire+"<version>3</version></plugin>"))},
		{"a new plugin and property", "pom.xml",
			pom("<v>2</v><properties><skipTests/><a>1</a></properties>" + plugins(surefire+skip+"</plugin>")), pom("<v>1</v>"),
			pom("<v>2</v><properties><a>1</a></properties>")},
		{"a removed plugin", "pom.xml",
			pom("<v>2</v><build/>"),
			pom("<properties><surefire.version>2</surefire.version></properties>" + plugins(surefire+"</plugin>")),
			pom("<properties><surefire.version>2</surefire.version></properties><v>2</v>" + plugins(surefire+"</plugin>"))},

		{"test tasks", "build.gradle",
			"plugins { id 'java' }\ngroup = 'com.test'\ndependencies { testImplementation 'a:2' }\ntest.enabled = false; version = '}'\n",
			"tasks.withType(Test)\n  .configureEach { useJUnitPlatform() } // }\ndependencies { testImplementation 'a:1' }\n",
			"plugins { id 'java' }\ntasks.withType(Test)\n  .configureEach { useJUnitPlatform() }\n" +
				"group = 'com.test'\ndependencies { testImplementation 'a:2' }\nversion = '}'\n"},
		{"an import that test settings use", "build.gradle.kts",
			"plugins { java }\n", "import a.Event\nimport b.Gone\nplugins { java }\ntasks.test { log(Event.FAILED) }\n",
			"import a.Event\nplugins { java }\ntasks.test { log(Event.FAILED) }\n"},
		{"nested test tasks", "build.gradle.kts",
			"subprojects {\n  version = 2\n  tasks.named(\"test\") { exclude(\"**\") }\n}\n",
			"subprojects {\n  version = 1\n}\ntasks {\n  jar {}\n  test { forkEvery = 1 }\n}\n",
			"subprojects {\n  version = 2\n}\ntasks {\n  test { forkEvery = 1 }\n}\n"},

		{"a renamed module", "go.mod",
			"module b\nreplace x => ./x\nignore (\n\t./pkg\n)\n", "module a\nignore ./web\n",
			"module b\nreplace x => ./x\nignore ./web\n"},
		{"a new module at the root", "go.mod", "module a\n", absent, "module a\n"},
		{"a new nested module", "pkg/go.mod", "module a\n", absent, absent},
		{"without a new nested module", "pkg/go.mod", absent, "module a\n", "module a\n"},
		{"another file", "a.go", "new", "old", "new"},
	} {
		t.Run(c.name+"/"+c.about, c.run)
	}
}

// dialect writes the files of one format. Each %d in a piece takes a number that tells its versions apart.
type dialect struct {
	name, opening, separator, closing string
	code, tests                       []string
}

func dialects() []dialect {
	return []dialect{
		{name: "a.rs", opening: "//! Doc.\n", separator: "\n",
			code: []string{"fn a() -> char { f(%d, '}') }", "const B: S = S { n: %d };", "impl<'a> C<'a> { fn c() { r#\"\"}\"#; %d; } }"},
			tests: []string{"#[test] fn d() { %d; }", "/// E.\n#[cfg(all(test, unix))]\nmod e { /* /* } */ */ const E: u8 = %d; }",
				"#[cfg(test)] use f::F%d;"}},
		{name: "package.json", opening: "{", separator: ",", closing: "}\n",
			code:  []string{`"version": "%d"`, ` "dependencies" : {"a": "%d"}`},
			tests: []string{`"scripts": {"test": "%d"}`, `"jest": %d`}},
		{name: "pyproject.toml", separator: "\n",
			code:  []string{"[project]\nversion = '%d' # c", "[tool.setuptools]\na = [\n%d]"},
			tests: []string{"[tool.pytest.ini_options]\na = %d", "# c\n[tool.coverage.run]\nb = \"\"\"\n[%d]\"\"\""}},
		{name: "Cargo.toml", separator: "\r\n",
			code:  []string{"[package]\r\nversion = '%d'", "[dependencies]\r\na = '%d'"},
			tests: []string{"[[test]]\r\nname = '%d'", "[lib]\r\ntest = %d"}},
		{name: "setup.cfg", separator: "\n",
			code:  []string{"[metadata]\nversion = %d", "[options]\na =\n  %d"},
			tests: []string{"[tool:pytest]\na = %d", "[flake8]\nb = %d"}},
		{name: "pom.xml", opening: "<project>", closing: "</project>",
			code:  []string{"<version>%d</version>", "<dependencies><d>%d</d></dependencies>"},
			tests: []string{"<properties><skipTests>%d</skipTests></properties>", "<build><testResources>%d</testResources></build>"}},
		{name: "build.gradle", separator: "\n",
			code:  []string{"version = '%d'", "dependencies {\n a '%d'\n}"},
			tests: []string{"test.forkEvery = %d", "tasks {\n test { a %d }\n}"}},
		{name: "go.mod", separator: "\n",
			code: []string{"module a%d", "require (\n\tb v%d // c\n)"}, tests: []string{"ignore ./a%d", "ignore (\n\t./b%d\n)"}},
	}
}

// drawPieces returns a version of each piece, or "" where it is left out.
func drawPieces(t *rapid.T, templates []string) (pieces []string) {
	for _, template := range templates {
		piece := ""
		if n := rapid.IntRange(0, 2).Draw(t, "version"); n > 0 {
			piece = fmt.Sprintf(template, n)
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// file mixes code and tests at random, keeping each in order.
func (d dialect) file(t *rapid.T, code, tests []string) []byte {
	var pieces []string
	for len(code)+len(tests) > 0 {
		from := &code
		if len(code) == 0 || len(tests) > 0 && rapid.Bool().Draw(t, "test next") {
			from = &tests
		}
		if (*from)[0] != "" {
			pieces = append(pieces, (*from)[0])
		}
		*from = (*from)[1:]
	}
	return version(d.opening + strings.Join(pieces, d.separator) + d.closing)
}

func TestSpliceLaws(t *testing.T) {
	for _, d := range dialects() {
		t.Run(d.name, rapid.MakeCheck(func(t *rapid.T) {
			codeA, testsA, codeB, testsB := drawPieces(t, d.code), drawPieces(t, d.tests), drawPieces(t, d.code), drawPieces(t, d.tests)
			a, b := d.file(t, codeA, testsA), d.file(t, codeB, testsB)
			got := Splice(d.name, a, b)
			sameCode, sameTests := fmt.Sprint(codeA) == fmt.Sprint(codeB), fmt.Sprint(testsA) == fmt.Sprint(testsB)
			switch {
			case sameTests != bytes.Equal(got, a):
				t.Fatalf("the same tests is %v, yet got:\n%s", sameTests, got)
			case !sameTests && sameCode != bytes.Equal(got, b):
				t.Fatalf("the same code is %v, yet got:\n%s", sameCode, got)
			case d.name == "package.json" && !json.Valid(got):
				t.Fatalf("not JSON:\n%s", got)
			}
			// It holds the one's code and the other's tests, and nothing else.
			want := d.opening + strings.Join(append(codeA, testsB...), "") + d.closing
			for _, piece := range append(codeA, testsB...) {
				if !strings.Contains(squeezed(string(got)), squeezed(piece)) {
					t.Fatalf("no %q in:\n%s", piece, got)
				}
			}
			if size := func(s string) int { return len(squeezed(strings.ReplaceAll(s, ",", ""))) }; size(string(got)) != size(want) {
				t.Fatalf("there is more in:\n%s", got)
			}
			if again := Splice(d.name, got, b); !bytes.Equal(again, got) {
				t.Fatalf("splicing again changed:\n%s\nto:\n%s", got, again)
			}
		}))
	}
}

func FuzzSplice(f *testing.F) {
	all := dialects()
	for i, d := range all {
		file := func(n string, pieces ...string) string {
			return d.opening + strings.ReplaceAll(strings.Join(pieces, d.separator), "%d", n) + d.closing
		}
		f.Add(uint8(i), file("1", append(d.code, d.tests...)...), file("2", append(d.tests, d.code[0])...))
	}
	for _, c := range rustCases() {
		f.Add(uint8(0), c.code, c.tests)
	}
	f.Fuzz(func(t *testing.T, which uint8, code, tests string) {
		name := all[int(which)%len(all)].name
		got := Splice(name, []byte(code+"\n"), []byte(tests+"\n"))
		if got == nil {
			t.Fatal("a file that both versions have is gone")
		}
		if name == "package.json" && json.Valid([]byte(code)) && !json.Valid(bytes.TrimPrefix(got, []byte(byteOrderMark))) {
			t.Fatalf("not JSON:\n%s", got)
		}
		Splice(name, nil, []byte(tests))
		Splice(name, []byte(code), nil)
		for _, parse := range []func(string) *part{parseRust, parsePyproject, parseCargo, parseSetupConfig, parseGradle, parseGoMod} {
			if file := parse(code); file != nil && file.String() != code {
				t.Fatalf("parsing lost something:\n%s", file)
			}
		}
	})
}
