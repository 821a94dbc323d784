package report

import "strings"

// outline holds the titles of the groups that enclose a line of an indented listing.
type outline []string

// enter sets the title at a depth, forgets those below it, and returns the whole name.
func (o *outline) enter(depth int, title string) string {
	const maxDepth = 64
	*o = append((*o)[:min(depth, len(*o), maxDepth)], title)
	return strings.Join(*o, " > ")
}

// jest indents what tests print, so a run needs no beginning to tell its own lines from theirs.
func readJest(s *stream) {
	r := s.newRun("jest")
	var file string
	var groups outline
	var listing bool // the lines are the file's tests, which end at a blank line
	var failing bool // the file has failed
	var summaryLine int

	s.on("PASS |FAIL ", `^ ?(PASS|FAIL) +(.+\.\w+)(?: \(.*\))?$`, func(m []string) {
		file, listing, failing = m[2], true, m[1] == "FAIL"
		groups.enter(0, file)
	})
	s.while(&listing, `^( *)(?:([✓✕√×]) (.*?)(?: \([\d.]+ m?s\))?|([○✎]) (?:skipped|todo) (.*)|(.*))$`, func(m []string) {
		listing = len(m[1]) >= 2 && !strings.HasPrefix(m[6], "●")
		if !listing {
			return
		}
		name := groups.enter(len(m[1])/2, m[3]+m[5]+m[6])
		if m[6] == "" {
			r.name(Test{Name: name, Outcome: outcomeOf(m[2] + m[4])})
		}
	})
	s.on("● ", `^  ● (.+)$`, func(m []string) {
		if failing && m[1] == "Test suite failed to run" {
			r.unloaded(file)
		} else if failing && m[1] != "Console" {
			r.name(Test{Name: file + " > " + strings.ReplaceAll(m[1], " › ", " > "), Outcome: Failed})
		}
	})
	s.on("Test Suites: ", `^Test Suites: (.*?)(?:\d+ of )?(\d+) total$`, func(m []string) {
		r.tally(m[1])
		r.Partial = r.total() < number(m[2])
		summaryLine, failing = s.line, false
	})
	s.on("Tests: ", `^Tests: +(.*\d+ total)$`, func(m []string) {
		if summaryLine > 0 && s.line == summaryLine+1 {
			r.tally(m[1])
			r.finish()
		}
	})
	s.on("No tests found, ", `^No tests found, exiting with code \d$`, func([]string) { r.finish() })
}
