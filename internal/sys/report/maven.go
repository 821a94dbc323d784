package report

import "strings"

// Surefire names only failures on the console. Its JUnit XML names every test.
func readMaven(s *stream) {
	const level = `^(?:\[[A-Z]+\] )?`
	const counts = `Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)`
	const starts = "[INFO] Tests run|[WARNING] Tests run|[ERROR] Tests run|Tests run"
	r := s.newRun("maven")
	var class string
	add := func(m []string) {
		failed, skipped := number(m[2])+number(m[3]), number(m[4])
		r.Passed += max(0, number(m[1])-failed-skipped)
		r.Failed += failed
		r.Skipped += skipped
	}
	s.on("[INFO]  T E S T S|T E S T S", level+` T E S T S$`, func([]string) { r.begin() })
	s.on(starts, level+counts+`, Time elapsed: .*?(?: in (\S+))?$`, func(m []string) {
		r.begin()
		add(m)
		class = m[5]
	})
	s.anywhere("<<< ", level+`(\S.*?)(?: --| ) Time elapsed: .* <<< (?:FAILURE|ERROR)!$`, func(m []string) {
		// Depending on its version, surefire writes class.method, method(class) or only the method.
		name := class + "::" + strings.TrimPrefix(m[1], class+".")
		old := s.match(`^(.+)\((\w+\.[\w.$]+)\)$`, m[1])
		if old != nil && !strings.HasPrefix(m[1], old[2]) && (class == "" || class == old[2]) {
			name = old[2] + "::" + old[1]
		}
		r.name(Test{Name: name, Outcome: Failed})
	})
	s.on(starts, level+counts+`(?:, Flakes: \d+)?$`, func(m []string) {
		r.tally("")
		add(m)
		r.finish()
	})
	s.on("[INFO] No tests to run.|[INFO] Tests are skipped.", level, func([]string) { r.finish() })
	s.on("[ERROR] Failed to execute goal", `: No tests (?:matching pattern .* )?were executed`, func([]string) { r.finish() })
	s.on("[ERROR] ", `The forked VM terminated without`, func([]string) {
		r.begin()
		r.abandon()
	})
	s.on("[ERROR] Failed to execute goal", `:(\w+) \(\S+\) on project (\S+): Compilation failure`, func(m []string) {
		failure := &run{s: s}
		if m[1] == "testCompile" {
			failure.runner = r.runner
		}
		failure.unloaded(m[2])
		failure.finish()
	})
	s.atEnd = append(s.atEnd, r.abandon)
}
