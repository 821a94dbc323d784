package report

// readCoverage notes a missed threshold of coverage.py, jest, vitest, c8, nyc or JaCoCo.
func readCoverage(s *stream) {
	missed := func([]string) { s.settled.Uncovered = true }
	s.on("FAIL Required test coverage|ERROR: Coverage failure|Coverage failure", `not reached|is less than`, missed)
	s.on("Jest: |ERROR: Coverage for ", `coverage threshold for .* not met|does not meet .*threshold`, missed)
	s.on("[ERROR] Failed to execute goal", `Coverage checks have not been met`, missed)
}
