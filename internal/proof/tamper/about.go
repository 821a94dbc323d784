package tamper

// AboutTests reports whether a path from the project's root names a test or a
// setting of their runner. Globs name more tests.
func AboutTests(name string, globs []string) bool {
	return isTest(name) || isRunnerSetting(name) || matchesAny(globs, name)
}
