package tamper

import (
	"regexp"
	"slices"
	"strings"
)

// onlyAdds reports whether after is before with whole new tests, helpers and imports
// put in, or assertions appended, none of which takes a name that the old code uses.
func (p *patterns) onlyAdds(name string, before, after []line) bool {
	old, oldImports := p.splitImports(before)
	lines, imports := p.splitImports(after)
	taken, added := map[string]bool{}, map[string]bool{}
	for _, word := range p.word.FindAllString(codeOf(before), -1) {
		taken[word] = true
	}
	for _, l := range old {
		taken[p.declared(l)] = true
	}
	for binding, bound := range imports {
		if _, had := oldImports[binding]; !had && bound != "" && taken[bound] {
			return false
		}
		delete(oldImports, binding)
	}
	for len(lines) > 0 {
		head := max(slices.IndexFunc(lines, func(l line) bool { return !l.isPreamble() }), 0)
		next := head + 1
		switch declared := p.declared(lines[head]); {
		case declared != "" && !taken[declared]:
			if next = blockEnd(name, lines, head); next == 0 || p.hooks.MatchString(codeOf(lines[:head+1])) {
				return false
			}
			added[declared] = true
		case added[firstGroup(p.calls, lines[head].code)]: // a script runs its own new test
		case len(old) == 0 && p.asserts.MatchString(lines[head].code):
			bound := firstGroup(p.asserts, lines[head].code)
			if next = blockEnd(name, lines, head); next == 0 || bound != "" && taken[bound] {
				return false
			}
		case len(old) < next || !slices.Equal(old[:next], lines[:next]):
			return false
		default:
			old = old[next:]
		}
		lines = lines[next:]
	}
	return len(old) == 0 && len(oldImports) == 0
}

// declared returns the name of the function, or the quoted title of the test, that a line starts.
func (p *patterns) declared(l line) string {
	return firstGroup(p.declares, l.code) + firstGroup(p.describe, l.text)
}

// firstGroup returns the one group of re that matches in s, or "".
func firstGroup(re *regexp.Regexp, s string) string {
	if groups := re.FindStringSubmatch(s); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}

// splitImports takes the imports out of lines, and maps each binding to the name
// that it binds. That is empty in Go, which refuses to bind a name twice.
func (p *patterns) splitImports(lines []line) (rest []line, bindings map[string]string) {
	bindings = map[string]string{}
	inGoBlock := false
	for _, l := range lines {
		text := l.text
		if strings.HasPrefix(text, "from ") {
			text = strings.Join(strings.FieldsFunc(l.code, func(r rune) bool { return strings.ContainsRune("() \t\n", r) }), " ")
		}
		switch names := firstGroup(p.imports, text); {
		case text == "import (" || inGoBlock && text == ")":
			inGoBlock = text != ")"
		case inGoBlock || strings.HasPrefix(text, `import "`) && strings.HasSuffix(text, `"`):
			bindings[strings.TrimSpace(strings.TrimPrefix(text, "import "))] = ""
		case names != "":
			at := strings.LastIndex(text, names)
			if !strings.HasPrefix(text, "from ") {
				at = strings.Index(text, names)
			}
			for name := range strings.SplitSeq(names, ",") {
				if fields := strings.Fields(name); len(fields) > 0 {
					bindings[text[:at]+strings.Join(fields, " ")+text[at+len(names):]] = fields[len(fields)-1]
				}
			}
		default:
			rest = append(rest, l)
		}
	}
	return rest, bindings
}

// inlineTests returns the items of a Rust file that exist for testing, with their attributes.
func (p *patterns) inlineTests(name, content string) (kept []line) {
	for lines := p.split(name, content); len(lines) > 0; {
		head := slices.IndexFunc(lines, func(l line) bool { return !l.isPreamble() })
		if head < 0 {
			break
		}
		end := head + 1
		if attributes := codeOf(lines[:end]); strings.Contains(attributes, "cfg(test)") || strings.Contains(attributes, "test]") {
			if end = blockEnd(name, lines, head); end == 0 {
				end = len(lines)
			}
			kept = append(kept, lines[:end]...)
		}
		lines = lines[end:]
	}
	return kept
}
