package e2e

import (
	"os/exec"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reeve/reeve/internal/sys/testenv"
)

// doctor keeps what `reeve doctor` says of this machine, which is the same for every project.
var doctor struct {
	sync.Once
	report []byte
}

func (p *project) doctorSays(words string) bool {
	doctor.Do(func() {
		asked := newProjectAt(p.t, p.t.TempDir())
		doctor.report, _ = asked.Command("reeve", "doctor").Output() // another check may fail
	})
	return strings.Contains(string(doctor.report), words)
}

// needObserver skips a test on a machine where commands cannot be observed.
func (p *project) needObserver() {
	if !p.doctorSays("each write") {
		testenv.Missing(p.t, "a kernel that reports a command's writes")
	}
}

func cmdConfined(_ *testscript.TestScript, p *project, _ []string) {
	if !p.doctorSays("method: namespaces\n") {
		testenv.Missing(p.t, "namespaces and Landlock")
	}
}

// cmdGoCache gives a script the build cache of these tests, and the settings that it was filled under.
func cmdGoCache(ts *testscript.TestScript, _ *project, _ []string) {
	for _, name := range []string{"GOCACHE", "GOFLAGS", "CGO_ENABLED"} {
		value, err := exec.Command("go", "env", name).Output()
		ts.Check(err)
		ts.Setenv(name, strings.TrimSpace(string(value)))
	}
}
