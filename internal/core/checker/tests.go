package checker

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/sys/report"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

// maxReport is the size of the largest JUnit file that is read.
const maxReport = 64 << 20

// wholeOutput opens all of a command's output, of which a flood leaves only the ends in memory.
func wholeOutput(out workspace.Outcome) io.ReadCloser {
	if out.Truncated {
		if saved, err := os.Open(out.OutputPath); err == nil {
			return saved
		}
	}
	return io.NopCloser(strings.NewReader(out.Output))
}

// condensed returns the output of a line that was made verbose, about as it would have been.
func condensed(out workspace.Outcome) string {
	whole := wholeOutput(out)
	defer whole.Close()
	var b strings.Builder
	if report.Condense(whole, &b) != nil {
		return out.Output
	}
	return strings.ToValidUTF8(b.String(), "\uFFFD")
}

// readReport returns what the runner said of its tests: in its output or, if that
// names fewer of them, in the JUnit files that it wrote.
func (r Runner) readReport(line string, out workspace.Outcome, began time.Time) report.Report {
	whole := wholeOutput(out)
	defer whole.Close()
	printed := report.Read(whole)
	if printed.Known() && len(printed.Tests) >= printed.Passed+printed.Failed {
		return printed
	}
	var filed report.Report
	for _, path := range junitFiles(r.Workspace, line, began) {
		filed = filed.Add(readJUnit(path, r.Workspace.Rights().Mask))
	}
	// A file that covers only some of the runs in the output would make tests seem to be missing.
	if !filed.Known() || filed.Passed+filed.Failed < printed.Passed+printed.Failed {
		return printed
	}
	filed.Partial = filed.Partial || printed.Partial
	filed.TimedOut, filed.Uncovered = printed.TimedOut, printed.Uncovered
	if len(filed.Unloaded) == 0 {
		filed.Unloaded = printed.Unloaded
	}
	return filed
}

// junitFiles returns the XML files that were written since a time, among those
// that a command line names and those in the places where build tools put their reports.
func junitFiles(w *workspace.Workspace, line string, since time.Time) []string {
	dir := w.Written()
	paths := glob(dir, "junit*.xml", "test-results/*.xml", "reports/*.xml")
	for _, module := range foldersIn(dir, moduleDepth) {
		paths = append(paths, glob(module, "target/surefire-reports/TEST-*.xml", "target/failsafe-reports/TEST-*.xml", "build/test-results/*/*.xml")...)
	}
	// In a view, what is written to the project's own path lands elsewhere.
	line = strings.NewReplacer(`"`, "", "'", "").Replace(line)
	line = strings.NewReplacer("$PWD/", "", "${PWD}/", "", "$(pwd)/", "", w.Dir()+"/", "").Replace(line)
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\n=;", r) }) {
		switch {
		case !strings.HasSuffix(word, ".xml"):
		case filepath.IsAbs(word):
			paths = append(paths, word)
		default:
			paths = append(paths, filepath.Join(dir, word))
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		status, _ := tree.Stat(path)
		return !status.Exists() || tree.Predates(status.Modified(), since)
	})
}

// moduleDepth is how many folders down a module of Maven's or Gradle's is looked for.
const moduleDepth = 2

// foldersIn returns a folder with the folders, and the links, that lie up to some levels below it.
func foldersIn(dir string, levels int) []string {
	folders := []string{dir}
	// A folder's links are its name, its "." and the ".." of each folder in it, where they are counted at all.
	if status, _ := tree.Stat(dir); levels == 0 || status.Links == 2 {
		return folders
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed holds no report
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			folders = append(folders, foldersIn(filepath.Join(dir, entry.Name()), levels-1)...)
		}
	}
	return folders
}

// glob returns the paths below a folder that match any of the patterns.
func glob(dir string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// readJUnit returns an unknown report for a file that is not one.
func readJUnit(path string, mask func(string) string) report.Report {
	entry, content, err := tree.Read(path)
	if err != nil || !entry.Mode.IsRegular() || entry.Size > maxReport {
		return report.Report{}
	}
	found, _ := report.ReadJUnit(strings.NewReader(mask(string(content))))
	return found
}
