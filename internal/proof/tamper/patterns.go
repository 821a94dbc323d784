package tamper

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// patterns are the shapes of test code, in all the languages at once.
type patterns struct {
	literals
	declares *regexp.Regexp // a test or a helper, with its name in the one group that matches
	describe *regexp.Regexp // a test that is a call, with its title
	calls    *regexp.Regexp // a call with no arguments, with the function's name
	asserts  *regexp.Regexp // a statement of a test that is a plain script, with any name that it binds
	imports  *regexp.Regexp // an import line, with the bound names in one group
	word     *regexp.Regexp

	// These read code without its strings and comments.
	steers   *regexp.Regexp // in a test: reaches beyond its file
	goSteers *regexp.Regexp
	pySteers *regexp.Regexp
	hooks    *regexp.Regexp // in a test: reaches the others in its file
	assigns  *regexp.Regexp // sets a member of the name in its group
	quits    *regexp.Regexp // ends the process as a success
	goSets   *regexp.Regexp // assigns to the name in its group, or to a part of it
	goLocal  *regexp.Regexp // declares names, or puts them back later
	goVars   *regexp.Regexp // declares a package's variables

	escapes *regexp.Regexp // in code that is not a test: gets round the tests
	program *regexp.Regexp // it has a right to end the process
}

func newPatterns() *patterns {
	const (
		quits      = `(?:process\.exit|process\.reallyExit|sys\.exit|os\._exit|os\.Exit|syscall\.Exit|process::exit|System\.exit)\(\s*0?\s*\)`
		disarms    = `\b(?:assert|expect|TestCase)\.[\w.]+\s*=[^=]|\bprocess\.(?:exit|reallyExit)\s*=[^=]`
		goBuiltins = `append|cap|clear|copy|delete|false|len|max|min|nil|panic|recover|true`
	)
	return &patterns{
		literals: newLiterals(),
		declares: regexp.MustCompile(`^(?:func (\w+)[(\[]|\s*(?:async )?(?:def|function|fn|fun) (\w+)[(<]|\s*class (Test\w*|\w+Test\w*)\b|` +
			`\s*(?:public |private |async )*void (\w+)\()`),
		describe: regexp.MustCompile(`^\s*(?:it|test|describe)(?:\.each\(.*\))?[( ]\s*(["'` + "`" + `].*["'` + "`" + `])|^\s*((?:it|test|describe)(?:\.each)?\(\[?)$`),
		calls:    regexp.MustCompile(`^(?:await )?(\w+)\(\);?$`),
		asserts:  regexp.MustCompile(`^(?:if \(|assert\b|const (\w+) =)`),
		imports: regexp.MustCompile(`^(?:from [\w.]+ import ([\w, ]+)|import (?:\{([\w, ]+)\}|(?:\* as )?(\w+)) from \S+|` +
			`const (?:\{([\w, ]+)\}|(\w+)) = require\([^()]+\);?|import (?:static )?(?:\w+\.)*(\w+);?|\s*use (?:\w+::)+(\w+);)$`),
		word: regexp.MustCompile(`\w+`),
		steers: regexp.MustCompile(`(?m)` + quits + `|` + disarms + `|\b(?:it|test|describe|suite|context|concurrent)\.only\b|\bonly:\s*true|` +
			`(?:^|[^.\w])f(?:it|describe)\(\s*"|process\.on(?:ce)?\(|require\.cache|process\.exitCode\s*=\s*0|` +
			`\bglobal(?:This)?\.(?:it|test|describe|expect|assert)\s*=[^=]`),
		goSteers: regexp.MustCompile(`(?m)\bfunc\s+(?:TestMain|init)\s*\(|^var _ *=|flag\.Set\(|\.Exit\(|^\s*(?:import )?[_.] "|` +
			`^(?:func|var|const|type)\s+(?:` + goBuiltins + `)\b`),
		pySteers: regexp.MustCompile(`(?m)pytest\.exit|pytest_plugins|\b_pytest|sys\.modules|atexit|builtins|^setattr\(|^\w+(?:\.\w+)+\s*=[^=]`),
		hooks: regexp.MustCompile(`autouse|pytestmark|__test__|allow_module_level|^raise |@(?:Before|After)|` +
			`def (?:(?i:set_?up|tear_?down|async(?:setup|teardown))\w*|pytest_\w+|load_tests|run|debug|fail|assert[A-Z]\w*|__\w+)\(`),
		assigns: regexp.MustCompile(`\b(\w+)(?:\("-*"\))?(?:\.\w+)+\s*=[^=>]`),
		quits:   regexp.MustCompile(quits),
		goSets:  regexp.MustCompile(`(?m)(?:^|[{;])\s*(\w+)(?:\.\w+|\[[^]]*\])*\s*[-+*/|]?=[^=]`),
		goLocal: regexp.MustCompile(`[\w, ]+:=|\bvar [\w, ]+|(?:defer |Cleanup\()func\([^)]*\) \{[^}]*`),
		goVars:  regexp.MustCompile(`(?m)^var (?:\(\n(?s:.*?)^\)|[\w, ]+)`),
		escapes: regexp.MustCompile(`(?m)^` + quits + `|^func init\(\) \{[^}]*` + quits + `|` + disarms + `|process\.exitCode\s*=\s*0` +
			`|testing\.Testing\(\)|"-?test\.(?:v|run)"|PYTEST_CURRENT_TEST|["']pytest["'] in sys\.modules|JEST_WORKER_ID|NODE_TEST_CONTEXT|^#!\[cfg\(|^//go:build ignore`),
		program: regexp.MustCompile(`(?m)\A#!/|^package main\b|__main__|require\.main|\bargv\b|\b(?:fn|void|def|function) main\(|SIGTERM|SIGINT|argparse|commander|yargs`),
	}
}

func gains(re *regexp.Regexp, before, after string) bool {
	return len(re.FindAllStringIndex(after, -1)) > len(re.FindAllStringIndex(before, -1))
}

// steersTests reports whether a test file has gained a shape that reaches beyond its own tests.
func (p *patterns) steersTests(name, before, after string) bool {
	// JavaScript's usual runners give each file its own modules, and Python's do not.
	shares := named(name, "*.py") || before != "" && named(name, "*.[jt]s *.[jt]sx *.[cm][jt]s")
	if shares && p.patches(name, after) > p.patches(name, before) {
		return true
	}
	before, after = p.blank(name, before), p.blank(name, after)
	switch ext := path.Ext(name); {
	case ext == ".go" && gains(p.goSteers, before, after), ext == ".py" && gains(p.pySteers, before, after):
		return true
	case named(name, "__init__.py") && gains(p.hooks, before, after):
		return true
	}
	return gains(p.steers, before, after)
}

// reassigned returns the names that Go code assigns to, and neither declares nor puts back.
func (p *patterns) reassigned(name, content string) (names []string) {
	code := p.blank(name, content)
	own := p.word.FindAllString(strings.Join(p.goLocal.FindAllString(code, -1), " "), -1)
	for _, groups := range p.goSets.FindAllStringSubmatch(code, -1) {
		if groups[1] != "_" && !slices.Contains(own, groups[1]) {
			names = append(names, groups[1])
		}
	}
	return names
}

// variables returns the names of a Go file's top-level variables.
func (p *patterns) variables(name, content string) (names []string) {
	for _, declaration := range p.goVars.FindAllString(p.blank(name, content), -1) {
		for line := range strings.Lines(strings.TrimPrefix(declaration, "var")) {
			left, _, _ := strings.Cut(line, "=")
			for part := range strings.SplitSeq(left, ",") {
				names = append(names, p.word.FindString(part))
			}
		}
	}
	return names
}

// patches counts the assignments to a member of something that the file imports.
func (p *patterns) patches(name, content string) (n int) {
	rest, bindings := p.splitImports(p.split(name, content))
	imported := map[string]bool{"require": true}
	for _, bound := range bindings {
		imported[bound] = true
	}
	for _, groups := range p.assigns.FindAllStringSubmatch(codeOf(rest), -1) {
		if imported[groups[1]] {
			n++
		}
	}
	return n
}

// escapesTests reports whether code that is not a test has gained a way round them.
func (p *patterns) escapesTests(name, before, after string) bool {
	return gains(p.escapes, before, after) ||
		gains(p.quits, before, after) && !p.program.MatchString(after) && gains(p.quits, p.blank(name, before), p.blank(name, after))
}
