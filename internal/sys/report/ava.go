package report

// No test of ava's is named: its names depend on which files ran, and a failure's runs into its message.
func readAva(s *stream) {
	r := s.newRun("ava")
	var ruleLine int // the line of the last rule, which comes before the summary
	// The summary leaves out the passes if anything failed, so the results are counted one by one.
	s.on("✔ ", `^  ✔ (\[expected fail\] )?`, func(m []string) {
		if m[1] == "" {
			r.Passed++
		} else {
			r.Skipped++
		}
	})
	s.on("✘ [|- [", `^  \S \[(fail|skip|todo|unexpected)[ \]]`, func(m []string) { r.count(outcomeOf(m[1]), 1) })
	s.on("✘ ", `^  ✘ (\S+) exited with a non-zero exit code: \d+$`, func(m []string) { r.unloaded(m[1]) })
	const noTests = `^  ✘ (?:No tests found in \S|Couldn.t find any files to test|Based on your configuration, )`
	s.on("✘ ", noTests, func([]string) { r.finish() })
	s.on("─", `^  ─$`, func([]string) { ruleLine = s.line })
	s.on(digits, `^  \d+ (?:tests? (?:passed|failed|skipped|todo)|hooks? failed|known failures?|uncaught exceptions?)$`, func([]string) {
		if ruleLine > 0 {
			ruleLine = 0
			r.finish()
		}
	})
}
