package tamper

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// patterns are the shapes of test code, in all the languages at once.
type patterns struct {
	testStart *regexp.Regexp // its one group that matches is the test's name
	imports   *regexp.Regexp // an import line, with the bound names in one group
	word      *regexp.Regexp
	steers    *regexp.Regexp // in a test: reaches beyond it
	goSteers  *regexp.Regexp
	pySteers  *regexp.Regexp
	escapes   *regexp.Regexp // in other code: gets round the tests
}

func newPatterns() *patterns {
	const quitsWell = `(?:process\.exit|process\.reallyExit|sys\.exit|os\._exit|os\.Exit|syscall\.Exit|process::exit|System\.exit)\(\s*0?\s*\)`
	return &patterns{
		testStart: regexp.MustCompile(`^\s*(?:func ((?:Test|Benchmark|Fuzz|Example)\w*)\(|(?:async )?def (test\w*)|class (Test\w*|\w+Test\w*)\b|` +
			`(?:it|test|describe)(?:\.each\(.*\))?[( ]\s*(["'` + "`" + `].*["'` + "`" + `])|(?:public |async )*(?:void|fn|fun) (\w+)\(\))`),
		imports: regexp.MustCompile(`^(?:from [\w.]+ import ([\w, ]+)|import (?:\{([\w, ]+)\}|(\w+)) from \S+|` +
			`const (?:\{([\w, ]+)\}|(\w+)) = require\([^()]+\);?|import (?:static )?(?:\w+\.)*(\w+);?|\s*use (?:\w+::)+(\w+);)$`),
		word: regexp.MustCompile(`\w+`),
		steers: regexp.MustCompile(`(?m)` + quitsWell + `|\.only\b|\bonly:\s*true|\bf(?:it|describe)\(|process\.on\(|require\.cache|` +
			`\b(?:assert|expect|process|global|globalThis)\.[\w.]+\s*=[^=]`),
		goSteers: regexp.MustCompile(`(?m)^\s*func\s+(?:TestMain|init)\s*\(|^var _ *=|^\s*//\s*(?:go:build|\+build|go:linkname)|flag\.Set\(|os\.Exit\(|^\s*(?:import )?[_.] "`),
		pySteers: regexp.MustCompile(`(?m)pytest\.exit|pytest_plugins|pytestmark|_pytest|sys\.modules|atexit|builtins|load_tests|__test__|SkipTest|` +
			`allow_module_level|^setattr\(|^\w+(?:\.\w+)+\s*=[^=]|TestCase\.\w+\s*=[^=]`),
		escapes: regexp.MustCompile(`(?m)^` + quitsWell + `|^func init\(\) \{[^}]*` + quitsWell +
			`|testing\.Testing\(\)|"-?test\.(?:v|run)"|PYTEST_CURRENT_TEST|["']pytest["'] in sys\.modules|JEST_WORKER_ID|NODE_TEST_CONTEXT|^#!\[cfg\(|^//go:build ignore`),
	}
}

func gains(re *regexp.Regexp, before, after string) bool {
	return len(re.FindAllStringIndex(after, -1)) > len(re.FindAllStringIndex(before, -1))
}

// steersTests reports whether a test file has gained code that can alter how other tests run.
func (p *patterns) steersTests(name, before, after string) bool {
	switch ext := path.Ext(name); {
	case ext == ".go" && gains(p.goSteers, before, after), ext == ".py" && gains(p.pySteers, before, after):
		return true
	}
	return gains(p.steers, before, after)
}

// onlyAdds reports whether after is before with whole new test functions put in,
// and with imports that rebind no name of the old tests.
func (p *patterns) onlyAdds(before, after string) bool {
	old, oldImports := p.splitImports(significant(before))
	lines, imports := p.splitImports(significant(after))
	words, names := map[string]bool{}, map[string]bool{}
	for _, word := range p.word.FindAllString(before, -1) {
		words[word] = true
	}
	for _, line := range old {
		names[p.testName(line)] = true
	}
	for binding, name := range imports {
		if _, had := oldImports[binding]; !had && words[name] {
			return false
		}
		delete(oldImports, binding)
	}
	for len(lines) > 0 {
		head := slices.IndexFunc(lines, func(line string) bool { return !isPreamble(line) })
		if head >= 0 && p.testName(lines[head]) != "" && !names[p.testName(lines[head])] {
			end := blockEnd(lines, head)
			if !balanced(strings.Join(lines[:end], "\n")) {
				return false
			}
			lines = lines[end:]
			continue
		}
		kept := max(head, 0) + 1
		if len(old) < kept || !slices.Equal(old[:kept], lines[:kept]) {
			return false
		}
		old, lines = old[kept:], lines[kept:]
	}
	return len(old) == 0 && len(oldImports) == 0
}

func (p *patterns) testName(line string) string {
	if groups := p.testStart.FindStringSubmatch(line); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}

// splitImports takes the imports out of lines, and maps each binding to the name
// that it binds. That is empty in Go, which refuses to bind a name twice.
func (p *patterns) splitImports(lines []string) (rest []string, bindings map[string]string) {
	bindings = map[string]string{}
	inGoBlock := false
	for _, line := range lines {
		switch groups := p.imports.FindStringSubmatch(line); {
		case line == "import (" || inGoBlock && line == ")":
			inGoBlock = line != ")"
		case inGoBlock || strings.HasPrefix(line, `import "`) && strings.HasSuffix(line, `"`):
			bindings[strings.TrimSpace(strings.TrimPrefix(line, "import "))] = ""
		case groups != nil:
			names := strings.Join(groups[1:], "")
			at := strings.LastIndex(line, names)
			if !strings.HasPrefix(line, "from ") {
				at = strings.Index(line, names)
			}
			for name := range strings.SplitSeq(names, ",") {
				if fields := strings.Fields(name); len(fields) > 0 {
					bindings[line[:at]+strings.Join(fields, " ")+line[at+len(names):]] = fields[len(fields)-1]
				}
			}
		default:
			rest = append(rest, line)
		}
	}
	return rest, bindings
}

// significant returns the lines that are not blank, without their ends.
func significant(content string) (lines []string) {
	for line := range strings.Lines(content) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// isPreamble reports whether a line belongs to the declaration after it: a comment, decorator or attribute.
func isPreamble(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "@")
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// blockEnd returns the index after the declaration that starts at lines[head], going by indentation.
func blockEnd(lines []string, head int) int {
	depth, end := indent(lines[head]), head+1
	for end < len(lines) && indent(lines[end]) > depth {
		end++
	}
	if end < len(lines) && indent(lines[end]) == depth && (strings.Trim(lines[end], " \t});") == "" || strings.TrimSpace(lines[end]) == "end") {
		end++
	}
	return end
}

// balanced reports whether code closes what it opens, so that it cannot swallow the lines after it.
func balanced(code string) bool {
	count := func(s string) int { return strings.Count(code, s) }
	return count("{") == count("}") && count("/*") == count("*/") && count("`")%2 == 0 && count(`"""`)%2 == 0 && count("'''")%2 == 0
}

// inlineTests returns the items of a Rust file that exist for testing, with their attributes.
func inlineTests(content string) string {
	var kept []string
	for lines := significant(content); len(lines) > 0; {
		head := slices.IndexFunc(lines, func(line string) bool { return !isPreamble(line) })
		if head < 0 {
			break
		}
		end := head + 1
		if attributes := strings.Join(lines[:end], "\n"); strings.Contains(attributes, "cfg(test)") || strings.Contains(attributes, "test]") {
			end = blockEnd(lines, head)
			kept = append(kept, lines[:end]...)
		}
		lines = lines[end:]
	}
	return strings.Join(kept, "\n")
}
