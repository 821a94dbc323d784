package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa decides whether a line matches, at one table lookup a byte. Package
// regexp steps every live thread for every byte, which is some twenty times
// slower on a pattern with no literal to look for. States are built as the text
// calls for them. A dfa is for one goroutine.
type dfa struct {
	prog    *syntax.Prog
	start   *state
	matched *state
	states  map[string]*state
	weight  int // rough bytes held by states

	visited []bool // scratch, by instruction
}

// state is the set of instructions that wait for the next character.
type state struct {
	ascii   [utf8.RuneSelf]*state
	other   map[rune]*state // also endOfLine
	waiting []uint32
	last    rune // stands for the class of the previous character
}

const (
	endOfLine = -1
	maxWeight = 4 << 20
)

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, matched: &state{}, visited: make([]bool, len(prog.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.weight = map[string]*state{}, 0
	d.start = d.intern(nil, endOfLine)
}

// matches takes a line without its line feed. A final carriage return is both
// the end of the line and a character, so that `x$` and `\r` each find it.
func (d *dfa) matches(line []byte) bool {
	text := line
	if n := len(line); n > 0 && line[n-1] == '\r' {
		text = line[:n-1]
	}
	s, matched := d.start, d.matched
	for i := 0; i < len(text); i++ {
		if c := text[i]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s = s.ascii[c]
		} else {
			r, width := utf8.DecodeRune(text[i:])
			s, i = d.next(s, r), i+width-1
		}
		if s == matched {
			return true
		}
	}
	if d.next(s, endOfLine) == matched {
		return true
	}
	if len(text) == len(line) {
		return false
	}
	s = d.next(s, '\r')
	return s == matched || d.next(s, endOfLine) == matched
}

func (d *dfa) next(s *state, r rune) *state {
	if 0 <= r && r < utf8.RuneSelf {
		if s.ascii[r] == nil {
			s.ascii[r] = d.step(s, r)
		}
		return s.ascii[r]
	}
	to := s.other[r]
	if to == nil {
		to = d.step(s, r)
		s.other[r] = to
		d.weight += 32
	}
	return to
}

// step works out where a character leads. A match may also begin at it.
func (d *dfa) step(s *state, r rune) *state {
	if d.weight > maxWeight {
		d.reset()
	}
	clear(d.visited)
	around := syntax.EmptyOpContext(s.last, r)
	var waiting []uint32
	for todo := append([]uint32{uint32(d.prog.Start)}, s.waiting...); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; d.visited[pc] {
			continue
		}
		d.visited[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return d.matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^around == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != endOfLine && inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	slices.Sort(waiting)
	if syntax.IsWordChar(r) {
		return d.intern(slices.Compact(waiting), 'w')
	}
	return d.intern(slices.Compact(waiting), ' ')
}

func (d *dfa) intern(waiting []uint32, last rune) *state {
	key := []byte{byte(last)}
	for _, pc := range waiting {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s := d.states[string(key)]
	if s == nil {
		s = &state{waiting: waiting, last: last, other: map[rune]*state{}}
		d.states[string(key)] = s
		d.weight += 1400 + 2*len(key)
	}
	return s
}
