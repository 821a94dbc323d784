package agent

import (
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

var errAsCode = errors.New("it could run the arguments as code; pass them as plain words to a named program")

// quoteInto puts the arguments into a shell command, so that each is data
// wherever its placeholder stands: bare, or in either kind of quotes.
func (a arguments) quoteInto(command string) (string, error) {
	places := a.places(command)
	if len(places) == 0 {
		return command, nil
	}
	// With a letter for each dollar sign, the parser sees placeholders as literal text.
	plain := []byte(command)
	for _, at := range places {
		plain[at[0]] = 'x'
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(string(plain)), "")
	if err != nil {
		return "", err
	}
	spans, ok := dataSpans(file, places)
	if !ok {
		return "", errAsCode
	}
	var out strings.Builder
	from := 0
	for _, at := range places {
		i := slices.IndexFunc(spans, func(s span) bool { return covers(s.node, at) })
		if i < 0 {
			return "", errAsCode
		}
		out.WriteString(command[from:at[0]] + a.quoted(command[at[0]:at[1]], spans[i].quote))
		from = at[1]
	}
	return out.String() + command[from:], nil
}

// quoted closes the quotes around a placeholder, gives its value in single
// quotes, and opens them again.
func (a arguments) quoted(p, around string) string {
	if around == "'" && p != allArguments && len(a.values[p]) == 0 { // it may be the program's own, as awk's are
		return p
	}
	words := []string{a.text(p)}
	if around == "" {
		words = slices.Clone(a.values[p])
	}
	for i, w := range words {
		words[i] = text.Quoted(w)
	}
	return around + strings.Join(words, " ") + around
}

// span is literal text in an argument of a program, and the quotes that it is in.
type span struct {
	node  syntax.Node
	quote string
}

func covers(n syntax.Node, at []int) bool {
	return int(n.Pos().Offset()) <= at[0] && at[1] <= int(n.End().Offset())
}

// dataSpans lists where a placeholder may stand. It reports false for a command
// that turns text into code.
func dataSpans(file *syntax.File, places [][]int) (spans []span, ok bool) {
	filled := func(n syntax.Node) bool {
		return slices.ContainsFunc(places, func(at []int) bool { return covers(n, at) })
	}
	ok = true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.ParamExp:
			return false
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				ok = ok && !evaluates(n.Args, filled)
				for _, arg := range n.Args[1:] {
					spans = appendSpans(spans, arg.Parts, "")
				}
			}
		}
		return true
	})
	return spans, ok
}

func appendSpans(spans []span, parts []syntax.WordPart, quote string) []span {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			spans = append(spans, span{part, quote})
		case *syntax.SglQuoted:
			if !part.Dollar {
				spans = append(spans, span{part, "'"})
			}
		case *syntax.DblQuoted:
			spans = appendSpans(spans, part.Parts, `"`)
		}
	}
	return spans
}

// evaluates reports whether a call may take a program's name or code from the arguments.
func evaluates(args []*syntax.Word, filled func(syntax.Node) bool) bool {
	name := literal(args[0])
	if name == "" || filled(args[0]) {
		return true
	}
	switch name = path.Base(name); {
	case name == "eval":
		return true
	case shell.IsShell(name), text.Among(name, "python python3 node perl ruby"):
		return len(args) == 1 || strings.HasPrefix(args[1].Lit(), "-") || filled(args[1])
	}
	wrapped, ok := shell.Unwrap(name, lists.Map(args[1:], func(w *syntax.Word) shell.Word { return shell.Word{Text: literal(w)} }))
	if !ok {
		return false
	}
	// An unknown word among the wrapper's own could move the place where the program's name stands.
	program := len(args) - len(wrapped.Words)
	unknown := slices.ContainsFunc(args[1:program], func(w *syntax.Word) bool { return filled(w) || literal(w) == "" })
	return unknown || wrapped.Code || program < len(args) && evaluates(args[program:], filled)
}

// literal returns the fixed text of a word, without what it expands.
func literal(w *syntax.Word) string {
	var b strings.Builder
	for _, s := range appendSpans(nil, w.Parts, "") {
		if lit, ok := s.node.(*syntax.Lit); ok {
			b.WriteString(lit.Value)
		}
	}
	return b.String()
}
