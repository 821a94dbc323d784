package report

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Verbose returns a shell line with -v added to each go test that the line runs directly, so that its report
// names every test. It leaves alone a go test that has -v or -json, and one whose output does not go straight
// to the line's own. Nothing else in the line changes.
func Verbose(line string) (verbose string, changed bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line, false
	}
	var offsets []int
	shellRedirected := false
	var visit func(syntax.Node) bool
	visit = func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word, *syntax.FuncDecl, *syntax.CoprocClause:
			// A command inside a word is substituted, and a function's output goes wherever its caller's does.
			return false
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				syntax.Walk(node.Y, visit)
				return false
			}
		case *syntax.Stmt:
			redirected := slices.ContainsFunc(node.Redirs, movesOutput)
			call, isCall := node.Cmd.(*syntax.CallExpr)
			if redirected && isCall && len(call.Args) == 1 && call.Args[0].Lit() == "exec" {
				shellRedirected = true
			}
			// The lines of tests that run in the background would mix with others, and lose their package.
			return !redirected && !shellRedirected && !node.Background
		case *syntax.CallExpr:
			word := wordBeforeFlag(node.Args)
			if word != nil {
				offsets = append(offsets, int(word.End().Offset()))
			}
		}
		return true
	}
	syntax.Walk(file, visit)
	slices.Sort(offsets)
	for _, offset := range slices.Backward(offsets) {
		line = line[:offset] + " -v" + line[offset:]
	}
	return line, len(offsets) > 0
}

func movesOutput(r *syntax.Redirect) bool {
	if r.Op == syntax.DplOut && (r.Word.Lit() == "1" || r.Word.Lit() == "2") {
		return false
	}
	if r.N != nil {
		return r.N.Value == "1"
	}
	return strings.Contains(r.Op.String(), ">")
}

// wordBeforeFlag returns the word that -v should follow, or nil if the command is not a go test that lacks it.
func wordBeforeFlag(args []*syntax.Word) *syntax.Word {
	// go takes -C only as the first flag, before or after "test".
	pastDirectory := func(i int) int {
		if i+1 < len(args) && args[i].Lit() == "-C" {
			return i + 2
		}
		if i < len(args) && strings.HasPrefix(leadingText(args[i]), "-C=") {
			return i + 1
		}
		return i
	}
	verb := pastDirectory(1)
	if verb >= len(args) || path.Base(args[0].Lit()) != "go" || args[verb].Lit() != "test" {
		return nil
	}
	for _, arg := range args[verb:] {
		flag, _, _ := strings.Cut(leadingText(arg), "=")
		if slices.Contains([]string{"-v", "--v", "-json", "--json", "-test.v", "--test.v"}, flag) {
			return nil
		}
	}
	return args[pastDirectory(verb+1)-1]
}

// leadingText returns the start of a word, up to its first quote or expansion.
func leadingText(word *syntax.Word) string {
	return (&syntax.Word{Parts: word.Parts[:1]}).Lit()
}
