package report

// The default reporter of vitest also lists some passing tests: the slow ones, and the neighbours of a failure.
// Those lines are ignored, because they differ from run to run.
func readVitest(s *stream) {
	r := s.newRun("vitest")
	var summaryLine int
	s.on("RUN ", `^ RUN  v\d+\.\d+\.\d+`, func([]string) { r.begin() })
	const details = `(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?`
	s.on("✓ |× |↓ |□ ", `^ (\S) +(\S.* > .*?)`+details+`$`, func(m []string) {
		r.name(Test{Name: m[2], Outcome: outcomeOf(m[1])})
	})
	s.on("FAIL ", `^ FAIL +(?:(\S.*? > .*)|(\S.*?) \[ .* \])$`, func(m []string) {
		if m[1] != "" {
			r.name(Test{Name: m[1], Outcome: Failed})
		} else {
			r.unloaded(m[2])
		}
	})
	const counts = `  (no tests|\d+ \w.*?)(?: \((\d+)\))?$`
	s.on("Test Files ", `^ Test Files`+counts, func(m []string) {
		r.tally(m[1])
		r.Partial = r.total() < number(m[2])
		summaryLine = s.line
	})
	s.on("Tests ", `^      Tests`+counts, func(m []string) {
		if summaryLine > 0 && s.line == summaryLine+1 {
			r.tally(m[1])
			r.Partial = r.Partial || r.total() < number(m[2])
			r.finish()
		}
	})
	s.on("No test files found", `^No test files found, exiting with code \d$`, func([]string) { r.finish() })
	s.atEnd = append(s.atEnd, r.abandon)
}
