package report

import (
	"path"
	"strings"
)

// node reads the TAP and spec reporters of node --test. Neither says which file a test is in.
type node struct {
	*run
	groups  outline
	counted map[string]int // the summary so far
	files   Report         // the files that node counted as tests, which are taken out of its totals
}

func readNode(s *stream) {
	n := &node{run: s.newRun("node --test"), counted: map[string]int{}}
	var (
		detailsEnd string // in TAP, the line that ends the details being read, which can quote anything
		named      int    // in TAP, how many tests were named before the last result
		recapLine  int    // in spec, the line that repeats a failure after the summary
	)
	s.on("TAP version ", `^TAP version \d+$`, func([]string) { detailsEnd = "" })
	s.on("---|...", `^( +)(?:---|\.\.\.)$`, func(m []string) {
		if m[0] == detailsEnd {
			detailsEnd = ""
		} else if detailsEnd == "" && strings.HasSuffix(m[0], "-") {
			detailsEnd = m[1] + "..."
		}
	})
	s.on("# Subtest: ", `^( *)# Subtest: (.*)$`, func(m []string) {
		if detailsEnd == "" {
			n.groups.enter(len(m[1])/4, m[2])
		}
	})
	s.on("ok |not ok ", `^( *)(ok|not ok) \d+ - (.*?)(?: # (SKIP|TODO).*)?$`, func(m []string) {
		if detailsEnd == "" && len(n.groups) > 0 {
			named = len(n.Tests)
			n.result(len(m[1])/4, m[3], m[2], m[4])
		}
	})
	s.on("type: 'suite'", `^( +)type`, func(m []string) {
		if detailsEnd == m[1]+"..." {
			n.Tests = n.Tests[:min(named, len(n.Tests))]
		}
	})

	s.on("test at ", `^test at .*:\d+:\d+$`, func([]string) { recapLine = s.line + 1 })
	s.on("▶ ", `^( *)▶ (.*?)( \([\d.]+ms\))?$`, func(m []string) {
		depth := len(m[1]) / 2
		n.groups.enter(depth, m[2])
		if m[3] != "" {
			n.groups = n.groups[:len(n.groups)-1] // older versions close a group in this way
		}
	})
	s.on("✔ |✖ |﹣ |⚠ ", `^( *)(\S) (.*?) \([\d.]+ms\)( # .*)?$`, func(m []string) {
		depth := len(m[1]) / 2
		if depth < len(n.groups) && n.groups[depth] == m[3] {
			n.groups = n.groups[:depth] // this closes a group, which may or may not be a test
		} else if s.line != recapLine && depth <= len(n.groups) {
			n.result(depth, m[3], m[2], m[4])
		}
	})
	s.on("# |ℹ ", `^\S (tests|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$`, n.summary)
}

func (n *node) result(depth int, title, mark, directive string) {
	test := Test{Name: n.groups.enter(depth, title), Outcome: outcomeOf(mark)}
	n.groups = n.groups[:len(n.groups)-1]
	if directive != "" {
		test.Outcome = Skipped
	}
	// A file that declares no tests, or that crashes, is reported as one test with the file's path for a title.
	const testFile = `^(?:/.*|(?:\S*[/._-])?(?:tests?|spec)(?:[/._-]\S*)?)\.[cm]?[jt]s$`
	if depth > 0 || n.s.match(testFile, title) == nil {
		n.name(test)
		return
	}
	n.files.count(test.Outcome, 1)
	if path.IsAbs(title) {
		title = path.Base(title)
	}
	if test.Outcome == Failed {
		n.unloaded(title)
	}
}

func (n *node) summary(m []string) {
	n.counted[m[1]] = number(m[2])
	const linesInSummary = 7
	if m[1] != "duration_ms" || len(n.counted) < linesInSummary {
		return
	}
	for word, count := range n.counted {
		n.count(outcomeOf(word), count)
	}
	n.Passed = max(0, n.Passed-n.files.Passed)
	n.Failed = max(0, n.Failed-n.files.Failed)
	n.Scripts = n.files.Passed
	n.finish()
	*n = node{run: n.run, counted: map[string]int{}}
}
