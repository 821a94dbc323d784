package suite

import "strings"

// parsePyproject takes the tables of test runners, task runners and linters for runner settings.
func parsePyproject(source string) *part {
	return parseTOML(source, []string{
		"tool.pytest", "tool.coverage", "tool.tox", "tool.nox",
		"tool.poe", "tool.taskipy", "tool.pdm.scripts", "tool.rye.scripts", "tool.pixi.tasks", "tool.hatch.envs.*.scripts",
		"tool.ruff", "tool.mypy", "tool.pyright", "tool.pylint", "tool.black", "tool.isort",
	})
}

// parseSetupConfig makes a part of each section of a setup.cfg.
func parseSetupConfig(source string) *part {
	c := cutter{source: source}
	file := &part{kind: scopePart}
	start := nextStatement(source, 0, "#", ";")
	for start < len(source) {
		end := lineEnd(source, start)
		name, _, _ := strings.Cut(strings.TrimPrefix(source[start:end], "["), "]")
		next := nextStatement(source, end, "#", ";")
		for next < len(source) && (source[next] != '[' || source[next-1] != '\n') { // an indented line continues a value
			end = lineEnd(source, next)
			next = nextStatement(source, end, "#", ";")
		}
		section := c.cut(start, end)
		section.key = name
		if named(name, "tool:pytest pytest nosetests coverage:* tox:* testenv* flake8 pycodestyle mypy mypy-* isort pylint*") {
			section.kind = testPart
		}
		file.inner = append(file.inner, section)
		start = next
	}
	file.tail = c.rest()
	return file
}
