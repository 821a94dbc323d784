package report

import (
	"slices"
	"strconv"
	"strings"
)

// A stream is the output of one task. Each runner's reader registers rules with it, and gathers a run.
// Every rule sees every line, so a runner that dies in mid-run does not hide the ones after it.
type stream struct {
	*reading
	label string // the task's name in a workspace, or empty
	text  string // the line being read
	line  int    // its number

	// Each rule has a cheap test that keeps most lines away from its regular expression.
	byFirstByte [256][]rule
	searches    []rule
	atEnd       []func()

	runs     []*run // one for each reader
	finished []run  // the latest finished runs, which may yet prove to be a test's own output
	settled  Report
}

type rule struct {
	hint   string
	active *bool
	expr   string
	do     func(groups []string)
}

// on calls do for each line that matches expr and, after its indentation, starts with one of the starts.
// They are separated by "|".
func (s *stream) on(starts, expr string, do func([]string)) {
	for start := range strings.SplitSeq(starts, "|") {
		s.byFirstByte[start[0]] = append(s.byFirstByte[start[0]], rule{hint: start, expr: expr, do: do})
	}
}

// digits are the starts of a line that starts with a number.
const digits = "0|1|2|3|4|5|6|7|8|9"

// anywhere calls do for each line that holds part and matches expr.
func (s *stream) anywhere(part, expr string, do func([]string)) {
	s.searches = append(s.searches, rule{hint: part, expr: expr, do: do})
}

// while calls do for each line that matches expr while *active is set. It comes before the line's "on" rules.
func (s *stream) while(active *bool, expr string, do func([]string)) {
	s.searches = append(s.searches, rule{active: active, expr: expr, do: do})
}

func (s *stream) read(line string) {
	s.text = line
	s.line++
	for i := range s.searches {
		r := &s.searches[i]
		if (r.active == nil || *r.active) && strings.Contains(line, r.hint) {
			s.apply(r, line)
		}
	}
	text := strings.TrimLeft(line, " ")
	if text == "" {
		return
	}
	rules := s.byFirstByte[text[0]]
	for i := range rules {
		if strings.HasPrefix(text, rules[i].hint) {
			s.apply(&rules[i], line)
		}
	}
}

func (s *stream) apply(r *rule, line string) {
	groups := s.match(r.expr, line)
	if groups != nil {
		r.do(groups)
	}
}

func (s *stream) close() Report {
	for _, end := range s.atEnd {
		end()
	}
	s.settle()
	return s.settled
}

func (s *stream) settle() {
	for _, r := range s.finished {
		s.settled.append(r.Report)
	}
	s.finished = nil
}

// A run gathers what one run of a runner reports. Nothing in it counts until finish or abandon is called.
type run struct {
	Report
	s      *stream
	runner string
	start  int // the line that unmistakably began the run, or 0
}

func (s *stream) newRun(runner string) *run {
	r := &run{s: s, runner: runner}
	s.runs = append(s.runs, r)
	return r
}

func (r *run) begin() {
	if r.start == 0 {
		r.start = r.s.line
	}
}

func (r *run) reset() { r.Report, r.start = Report{}, 0 }

func (r *run) name(test Test) {
	if r.s.afford(r.s.label + test.Name) {
		test.Name = strings.Clone(test.Name)
		r.Tests = append(r.Tests, test)
	}
}

func (r *run) unloaded(suite string) {
	if r.s.afford(r.s.label + suite) {
		r.Unloaded = append(r.Unloaded, strings.Clone(suite))
	}
}

// finish ends a run at its summary. Whatever else began since its start was printed by its tests, and is dropped.
func (r *run) finish() {
	s := r.s
	r.begin()
	for len(s.finished) > 0 && s.finished[len(s.finished)-1].start >= r.start {
		s.finished = s.finished[:len(s.finished)-1]
	}
	for _, other := range s.runs {
		if other != r && (other.start == 0 || other.start > r.start) {
			other.reset()
		}
	}
	if r.Failed == 0 {
		// The summary has the last word: these passed on a retry, or were only quoted.
		r.Tests = slices.DeleteFunc(r.Tests, func(t Test) bool { return t.Outcome == Failed })
	}
	r.keep()
}

// abandon ends a run that began and has no summary. Unless it has counts, it counts the tests that it named.
func (r *run) abandon() {
	if r.start == 0 {
		return
	}
	if r.total() == 0 {
		for _, test := range r.distinct().Tests {
			r.count(test.Outcome, 1)
		}
	}
	r.Partial = true
	r.keep()
}

func (r *run) keep() {
	if r.runner != "" {
		r.Runners = []string{r.runner}
	}
	if r.s.label != "" {
		for i := range r.Tests {
			r.Tests[i].Name = r.s.label + ": " + r.Tests[i].Name
		}
		for i := range r.Unloaded {
			r.Unloaded[i] = r.s.label + ": " + r.Unloaded[i]
		}
	}
	const maxUnsettled = 256
	if len(r.s.finished) == maxUnsettled {
		r.s.settle()
	}
	r.s.finished = append(r.s.finished, *r)
	r.reset()
}

// tally sets the counts from a summary such as "1 failed, 2 passed". It ignores words that are no outcome.
func (r *run) tally(summary string) {
	r.Passed, r.Failed, r.Skipped = 0, 0, 0
	for _, m := range r.s.compiled(`(\d+) (\w+)`).FindAllStringSubmatch(summary, -1) {
		r.count(outcomeOf(m[2]), number(m[1]))
	}
}

// noOutcome is what outcomeOf gives for any other word. Counting it does nothing.
const noOutcome = Skipped + 1

// outcomeOf knows the words and marks that the runners use for a result.
func outcomeOf(word string) Outcome {
	switch strings.ToLower(word) {
	case "ok", "pass", "passed", "passing", "xpass", "xpassed", "leak", "✓", "√", "✔":
		return Passed
	case "not ok", "fail", "failed", "failing", "subfailed", "error", "errors", "cancelled", "timed", "unexpected", "✕", "×", "✖":
		return Failed
	case "skip", "skipped", "xfail", "xfailed", "expected", "ignored", "todo", "pending", "○", "✎", "↓", "□", "﹣", "⚠":
		return Skipped
	}
	return noOutcome
}

// number reads digits. A number too large to be a count, like no digits at all, is 0.
func number(text string) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
