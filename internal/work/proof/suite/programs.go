package suite

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// standing is what a program that a check runs is to that check. A higher one has more say in the result.
type standing uint8

const (
	judged       standing = iota // the product, whose output something else looks at
	judgesItself                 // the product, perhaps, but only its exit code is looked at
	judges                       // a part of the check
)

var (
	// asserts matches a program that compares results with what they should be.
	asserts = lazyPattern(`(?i:\bassert)`, `\bexpect\(`, `\b(?:eq|\w*[eE]qual)\(`, `\b(?:PASS|FAIL)(?:ED)?\b`, `["']OK["']`)
	// canFail matches a program that chooses to end in failure.
	canFail = lazyPattern(`(?i:exit)[( ]\s*[1-9]`, `\bexitCode\b`, `\b(?:throw|raise|die)\b`)
)

// standingOf tells a check's own script from the product, as in "python app.py 2 3 | grep 5".
// It reads the starting version, so that the change has no say in how it is judged.
func (f finder) standingOf(name string) standing {
	source := ""
	if versions := f.versions(name); len(versions) > 0 {
		source = versions[len(versions)-1]
	}
	isEntry := named(name, "main.* app.* cli.* index.* server.* __main__.py manage.py") || path.Ext(name) == ".go" || under(name, "src lib")
	switch {
	case isNamedAsCheck(name), !isEntry && asserts().MatchString(source):
		return judges
	case f.observed:
		return judged
	case f.inScript && !isEntry && canFail().MatchString(source):
		return judgesItself
	case f.inScript:
		return judged
	case !isEntry && (isShell(name, source) || canFail().MatchString(source)):
		return judges
	}
	return judgesItself
}

// isNamedAsCheck reports whether a program's name or folder says that it checks something.
func isNamedAsCheck(name string) bool {
	own := strings.ToLower(name)
	if named(name, "*.go __main__.py") {
		own = path.Dir(own)
	}
	return isHelper(name) || named(own, "*test* *check* *verif* *validate* *lint* *smoke* *assert* *accept* *e2e* *spec.* ci ci.* ci-*")
}

func isShell(name, source string) bool {
	first, _, _ := strings.Cut(source, "\n")
	return named(name, "*.sh *.bash") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
}

// observedCalls returns the text of the commands in a line of shell whose output is
// piped, substituted or saved, so that something else can judge it.
func observedCalls(source string) (calls []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	collect := func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			calls = append(calls, source[call.Pos().Offset():call.End().Offset()])
		}
		return true
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			syntax.Walk(node, collect)
			return false
		case *syntax.BinaryCmd:
			if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && !onlyShows(node.Y) {
				syntax.Walk(node.X, collect)
			}
		case *syntax.Stmt:
			if node.Cmd != nil && slices.ContainsFunc(node.Redirs, savesOutput) {
				syntax.Walk(node.Cmd, collect)
			}
		}
		return true
	})
	return calls
}

func onlyShows(stage *syntax.Stmt) bool {
	call, ok := stage.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && named(call.Args[0].Lit(), "tee cat head tail")
}

func savesOutput(r *syntax.Redirect) bool {
	return r.Op == syntax.RdrOut && (r.N == nil || r.N.Value == "1") && r.Word.Lit() != "/dev/null"
}
