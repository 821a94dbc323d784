package codex

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	starlark "go.starlark.net/syntax"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// maxWork bounds the values, loop turns and patterns of one file of rules.
const maxWork = 200_000

// readRules reads the command rules in a folder's rules/*.rules.
func (r *reader) readRules(folder file) {
	paths, _ := filepath.Glob(pathglob.Escape(folder.dir) + "/rules/*") // the pattern is valid
	for _, path := range paths {
		if filepath.Ext(path) != ".rules" {
			r.Ignore(syntax.Pos{File: path}, "", "Codex reads only the .rules files here")
			continue
		}
		source, err := r.at.Read(path, setup.MaxFile)
		if errors.Is(err, fs.ErrNotExist) {
			r.Warn(syntax.Pos{File: path}, "", "it is a link that leads nowhere")
			continue
		}
		r.Check(err)
		rules, err := parseRules(path, source)
		r.Check(err)
		r.Add(path, folder.project).Rules = rules
		r.Use(syntax.Pos{File: path}, "", "%s", text.Count(len(rules), "command rule"))
	}
}

// script evaluates the part of Starlark that files of rules are written in: calls,
// text, lists, variables and loops over lists. It keeps its first error. Values
// are strings and []any.
type script struct {
	file  string
	vars  map[string]any
	rules []setup.Rule
	work  int
	err   error
}

func parseRules(file, source string) ([]setup.Rule, error) {
	parsed, err := (&starlark.FileOptions{TopLevelControl: true, GlobalReassign: true}).Parse(file, source, 0)
	if fault, ok := errors.AsType[starlark.Error](err); ok {
		at := syntax.Pos{File: file, Line: int(fault.Pos.Line)}
		return nil, at.Errorf(`write each rule as prefix_rule(pattern = ["git", "push"], decision = "forbidden")`, "not valid Starlark: %s", fault.Msg)
	}
	if err != nil {
		return nil, syntax.Pos{File: file}.Errorf("correct it", "not valid Starlark: %v", err)
	}
	s := &script{file: file, vars: map[string]any{}}
	s.run(parsed.Stmts)
	return s.rules, s.err
}

func (s *script) at(n starlark.Node) syntax.Pos {
	return syntax.Pos{File: s.file, Line: int(starlark.Start(n).Line)}
}

func (s *script) fail(at syntax.Pos, remedy, problem string) {
	if s.err == nil {
		s.err = at.Errorf(remedy, "%s", problem)
	}
}

func (s *script) unknown(n starlark.Node) {
	s.fail(s.at(n), "write the rule out as a prefix_rule with plain lists", "reeve cannot work out this part of the rules")
}

// spend reports whether there is no error, and the limit has room for more work.
func (s *script) spend(at syntax.Pos, work int) bool {
	if s.work += work; s.work > maxWork {
		s.fail(at, "use fewer alternatives", "the rules come to more than the limit of 200,000 values")
	}
	return s.err == nil
}

func (s *script) run(statements []starlark.Stmt) {
	for _, statement := range statements {
		switch n := statement.(type) {
		case *starlark.ExprStmt:
			s.eval(n.X, 0)
		case *starlark.AssignStmt:
			if n.Op != starlark.EQ {
				s.unknown(n)
			}
			s.bind(n.LHS, s.eval(n.RHS, 0))
		case *starlark.ForStmt:
			for _, item := range s.list(n.X, 0) {
				if s.spend(s.at(n), 1) {
					s.bind(n.Vars, item)
					s.run(n.Body)
				}
			}
		case *starlark.DefStmt:
			s.vars[n.Name.Name] = n
		default:
			s.unknown(n)
		}
	}
}

func (s *script) bind(target starlark.Expr, value any) {
	values, _ := value.([]any)
	switch n := target.(type) {
	case *starlark.Ident:
		s.vars[n.Name] = value
	case *starlark.ParenExpr:
		s.bind(n.X, value)
	case *starlark.TupleExpr:
		if len(values) != len(n.List) {
			s.unknown(n)
			return
		}
		for i, one := range n.List {
			s.bind(one, values[i])
		}
	default:
		s.unknown(n)
	}
}

func (s *script) list(e starlark.Expr, depth int) []any {
	items, ok := s.eval(e, depth+1).([]any)
	if !ok {
		s.unknown(e)
	}
	return items
}

func (s *script) eval(e starlark.Expr, depth int) any {
	if depth > syntax.MaxDepth {
		s.fail(syntax.Pos{File: s.file}, "flatten it", "an expression is nested deeper than the limit of 64 levels")
	}
	if !s.spend(syntax.Pos{File: s.file}, 1) {
		return nil
	}
	each := func(items []starlark.Expr) any {
		values := []any{}
		for _, item := range items {
			values = append(values, s.eval(item, depth+1))
		}
		return values
	}
	switch n := e.(type) {
	case *starlark.Literal:
		return n.Value
	case *starlark.ListExpr:
		return each(n.List)
	case *starlark.TupleExpr:
		return each(n.List)
	case *starlark.ParenExpr:
		return s.eval(n.X, depth+1)
	case *starlark.Ident:
		if value, ok := s.vars[n.Name]; ok || n.Name == "None" {
			return value
		}
	case *starlark.BinaryExpr:
		if n.Op == starlark.PLUS {
			return s.add(n, s.eval(n.X, depth+1), s.eval(n.Y, depth+1))
		}
	case *starlark.CallExpr:
		s.call(n, depth)
		return nil
	}
	s.unknown(e)
	return nil
}

func (s *script) add(n *starlark.BinaryExpr, x, y any) any {
	at := syntax.Pos{File: s.file, Line: int(n.OpPos.Line)}
	switch x := x.(type) {
	case string:
		if y, ok := y.(string); ok && s.spend(at, (len(x)+len(y))/16) {
			return x + y
		}
	case []any:
		if y, ok := y.([]any); ok && s.spend(at, len(x)+len(y)) {
			return slices.Concat(x, y)
		}
	}
	s.fail(at, "write the list out", "reeve cannot work out this sum")
	return nil
}

// arguments evaluates those of a call's arguments that are named here, by position or by name.
func (s *script) arguments(call *starlark.CallExpr, depth int, names ...string) map[string]any {
	values := map[string]any{}
	for i, arg := range call.Args {
		name := ""
		if named, ok := arg.(*starlark.BinaryExpr); ok && named.Op == starlark.EQ {
			name, arg = named.X.(*starlark.Ident).Name, named.Y
		} else if i < len(names) {
			name = names[i]
		}
		switch {
		case slices.Contains(names, name):
			values[name] = s.eval(arg, depth+1)
		case !slices.Contains([]string{"justification", "match", "not_match", "protocol"}, name):
			s.fail(s.at(arg), "remove it, or correct its name", "the rule has an unknown argument "+name)
		}
	}
	return values
}

func (s *script) call(call *starlark.CallExpr, depth int) {
	name := ""
	if fn, ok := call.Fn.(*starlark.Ident); ok {
		name = fn.Name
	}
	def, defined := s.vars[name].(*starlark.DefStmt)
	switch at := s.at(call); {
	case defined:
		s.enter(def, call, depth)
	case name == "prefix_rule":
		args := s.arguments(call, depth, "pattern", "decision")
		pattern, _ := args["pattern"].([]any)
		s.prefixRule(at, pattern, args["decision"])
	case name == "network_rule":
		args := s.arguments(call, depth, "host", "protocol", "decision")
		if host, _ := args["host"].(string); args["decision"] != "allow" && args["decision"] != "prompt" {
			s.rules = append(s.rules, setup.DenyHost(at, name, host)...)
		}
	case name == "host_executable": // it narrows where an allow looks for a program, and reeve's allows match only the plain name
	default:
		s.unknown(call)
	}
}

// enter runs a function of the file's own, which cannot call itself.
func (s *script) enter(def *starlark.DefStmt, call *starlark.CallExpr, depth int) {
	outer, inner := s.vars, maps.Clone(s.vars)
	var names []string
	for _, param := range def.Params {
		if usual, ok := param.(*starlark.BinaryExpr); ok {
			param = usual.X
			inner[param.(*starlark.Ident).Name] = s.eval(usual.Y, depth+1)
		}
		if name, ok := param.(*starlark.Ident); ok {
			names = append(names, name.Name)
		}
	}
	maps.Copy(inner, s.arguments(call, depth, names...))
	delete(inner, def.Name.Name)
	if s.vars = inner; s.spend(s.at(call), 1+len(inner)) {
		s.run(def.Body)
	}
	s.vars = outer
}

// prefixRule adds a rule for each way of choosing among the pattern's alternatives.
func (s *script) prefixRule(at syntax.Pos, pattern []any, decision any) {
	word, _ := decision.(string)
	action := map[string]string{"allow": setup.Allow, "prompt": setup.Ask, "forbidden": setup.Deny}[word]
	if decision == nil {
		action = setup.Allow
	}
	if action == "" || len(pattern) == 0 {
		s.fail(at, "give it a list as its pattern, and allow, prompt or forbidden as its decision", "this is not a prefix_rule")
	}
	prefixes := []string{""}
	for _, token := range pattern {
		choices, ok := token.([]any)
		if !ok {
			choices = []any{token}
		}
		var longer []string
		for _, prefix := range prefixes {
			for _, choice := range choices {
				word, ok := choice.(string)
				if !ok {
					s.fail(at, "put each word in quotes", "a word of this pattern is not text")
				}
				if !s.spend(at, 1+(len(prefix)+len(word))/64) {
					return
				}
				longer = append(longer, prefix+word+" ")
			}
		}
		prefixes = longer
	}
	for _, prefix := range prefixes {
		// Codex takes * literally, so as a wildcard it would allow more than was meant.
		if action != setup.Allow || !strings.ContainsAny(prefix, "*?") {
			s.rules = append(s.rules, setup.Rule{
				Pos: at, Key: "bash", Pattern: prefix + "*", Action: action, Written: "prefix_rule(" + text.Line(prefix, 100) + ")",
			})
		}
	}
}

// requiredRules reads the command rules of requirements.toml.
func (r *reader) requiredRules(into *setup.Source, list *syntax.Node) {
	s := &script{}
	for _, rule := range list.Elements() {
		var pattern []any
		for _, token := range rule.Get("pattern").Elements() {
			if word := token.Get("token"); word != nil {
				pattern = append(pattern, word.Value())
			} else if choices := token.Get("any_of"); choices != nil {
				pattern = append(pattern, choices.Value())
			} else {
				pattern = append(pattern, token.Value())
			}
		}
		s.prefixRule(rule.Pos, pattern, rule.Get("decision").Str())
	}
	r.Check(s.err)
	into.Rules = append(into.Rules, s.rules...)
}
