package report

import "strings"

// Only mocha's failures are named. Its listing of the other tests cannot be told from what they print.
func readMocha(s *stream) {
	r := s.newRun("mocha")
	var (
		summaryLine int
		failures    int // how many the summary announced
		described   int // how many of those have been described
		title       outline
		inTitle     bool
	)
	// The summary has no last line, so each part of it is kept as it comes.
	s.on(digits, `^  (\d+ (?:passing \(\d+(?:ms|s|m|h)\)|(pending)|(failing)))$`, func(m []string) {
		if m[2]+m[3] != "" && (summaryLine == 0 || s.line != summaryLine+1) {
			return
		}
		r.tally(m[1])
		summaryLine, failures, described = s.line, r.Failed, 0
		r.finish()
	})
	addToTitle := func(m []string) {
		text, last := strings.CutSuffix(m[len(m)-1], ":")
		name := title.enter(len(title), text)
		inTitle = !last && text != ""
		if last {
			r.name(Test{Name: name, Outcome: Failed})
			r.begin()
			r.keep()
		}
	}
	s.while(&inTitle, `^ *(.*)$`, addToTitle)
	s.on(digits, `^  (\d+)\) (.*)$`, func(m []string) {
		if described < failures && number(m[1]) == described+1 {
			described++
			title = nil
			addToTitle(m)
		}
	})
}
