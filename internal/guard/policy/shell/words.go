package shell

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word expands what can be known of a word, without splitting it.
func (w *walker) word(word *syntax.Word) Word {
	if word == nil {
		return Word{}
	}
	out := w.parts(word.Parts, false)
	if lit, ok := first(word).(*syntax.Lit); ok && (lit.Value == "~" || strings.HasPrefix(lit.Value, "~/")) {
		out.Text = w.env("HOME") + out.Text[1:]
	}
	return out
}

func first(word *syntax.Word) syntax.WordPart {
	if len(word.Parts) == 0 {
		return nil
	}
	return word.Parts[0]
}

// fields expands a word into the arguments that it becomes.
func (w *walker) fields(word *syntax.Word) []Word {
	whole := w.word(word)
	if _, bare := first(word).(*syntax.ParamExp); bare && len(word.Parts) == 1 && !whole.Unknown {
		return known(strings.Fields(whole.Text))
	}
	before, rest, _ := strings.Cut(whole.Text, "{")
	list, after, closed := strings.Cut(rest, "}")
	if word.Lit() == "" || !closed || !strings.Contains(list, ",") || len(whole.Text) > 1024 {
		return []Word{whole}
	}
	var words []Word
	for item := range strings.SplitSeq(list, ",") {
		words = append(words, Word{Text: before + item + after})
	}
	return words
}

func known(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return words
}

func (w *walker) parts(parts []syntax.WordPart, quoted bool) Word {
	var text strings.Builder
	unknown := false
	for _, part := range parts {
		if text.Len() > MaxLength {
			return Word{Text: "$_", Unknown: true}
		}
		word := w.part(part, quoted)
		text.WriteString(word.Text)
		unknown = unknown || word.Unknown
	}
	return Word{text.String(), unknown}
}

func (w *walker) part(part syntax.WordPart, quoted bool) Word {
	switch p := part.(type) {
	case *syntax.Lit:
		return Word{Text: unescape(p.Value, quoted)}
	case *syntax.SglQuoted:
		if !p.Dollar {
			return Word{Text: p.Value}
		}
		text, _, err := expand.Format(&expand.Config{}, p.Value, nil)
		return Word{text, err != nil}
	case *syntax.DblQuoted:
		return w.parts(p.Parts, true)
	case *syntax.ParamExp:
		if value := w.param(p); value.Text != "" {
			return value
		}
	case *syntax.ProcSubst:
		return Word{"/dev/fd/63", true}
	case *syntax.CmdSubst:
		switch name, _, _ := strings.Cut(strings.Trim(w.text(p), "$(`) "), " "); name {
		case "mktemp":
			return Word{cmp.Or(w.env("TMPDIR"), "/tmp") + "/mktemp", true}
		case "pwd":
			return Word{w.dir, true}
		}
	}
	source := w.text(part)
	if len(source) > 256 { // nested substitutions must not be copied at every level
		source = "$_"
	}
	return Word{source, true}
}

func (w *walker) param(p *syntax.ParamExp) Word {
	if p.Param == nil {
		return Word{}
	}
	name := p.Param.Value
	value, set := w.vars[name]
	if !set {
		if value.Text = w.env(name); name == "PWD" {
			value.Text = w.dir
		}
	}
	switch source := w.text(p); {
	case len(value.Text) > 1024:
	case source == "$"+name || source == "${"+name+"}":
		return value
	case strings.HasPrefix(source, "${"+name+":-") && p.Exp != nil:
		return cmp.Or(value, Word{w.word(p.Exp.Word).Text, true})
	case strings.HasPrefix(source, "${"+name+":?"):
		return value
	}
	return Word{}
}

func unescape(s string, quoted bool) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// assign returns an assignment as NAME=value, and remembers it if it lasts.
func (w *walker) assign(a *syntax.Assign, lasts bool) string {
	if a.Name == nil || a.Naked {
		return w.text(a)
	}
	value := w.word(a.Value)
	w.spend(len(value.Text))
	value.Unknown = value.Unknown || a.Append || a.Array != nil
	if lasts {
		w.vars[a.Name.Value] = value
	}
	return a.Name.Value + "=" + value.Text
}

// fixedName reports whether a command's name is sure: it has no pattern, and
// no expansion but the environment's in the folders that lead to it.
func (w *walker) fixedName(word *syntax.Word) bool {
	source := w.text(word)
	if lit := word.Lit(); lit != "" {
		return lit == "[" || !strings.ContainsAny(lit, "*?[{")
	}
	fixed := !w.word(word).Unknown
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			fixed = fixed && !strings.ContainsAny(n.Value, "*?[{")
		case *syntax.ParamExp:
			if fixed = fixed && n.Param != nil; fixed {
				_, set := w.vars[n.Param.Value]
				fixed = !set && strings.LastIndexByte(source, '/') > strings.LastIndexByte(source, '$')
			}
		}
		return fixed
	})
	return fixed
}

// operands drops the options from args.
func operands(args []Word) []Word {
	var rest []Word
	for i, arg := range args {
		if arg.Text == "--" {
			return append(rest, args[i+1:]...)
		}
		if len(arg.Text) < 2 || arg.Text[0] != '-' {
			rest = append(rest, arg)
		}
	}
	return rest
}

// Argv returns the texts of the command's words.
func (c Command) Argv() []string { return Texts(c.Words) }

// Texts returns the text of each word.
func Texts(words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// Quote spells arguments as a line that the shell splits into just those.
// It is for showing, and so quotes only what it must. text.Quoted is for any shell to run.
func Quote(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i], _ = syntax.Quote(word, syntax.LangBash) // it refuses only a NUL, which no argument holds
	}
	return strings.Join(words, " ")
}

// Join spells words as one line.
func Join(words []Word) string {
	return strings.TrimSpace(strings.Join(Texts(words), " "))
}
