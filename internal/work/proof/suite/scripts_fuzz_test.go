package suite

import (
	"path/filepath"
	"slices"
	"testing"
)

func FuzzCheckScripts(f *testing.F) {
	f.Add("cd a; npm run t && make -C . test | python -m b.c", `{"scripts": {"t": "sh ./ci/run.sh"}}`)
	f.Add("make test", "include b.mk\ntest: a\n\t$(MAKE) a; ./run.sh\n")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, check, everyFile string) {
		project := files{root: root, old: func(name string) ([]byte, bool) {
			return []byte(everyFile), slices.Contains([]string{"Makefile", "b.mk", "run.sh", "a/package.json", "a/ci/run.sh", "a/b/c.py"}, name)
		}}
		for name := range findScripts(project, root, []string{check}).programs {
			if !filepath.IsLocal(name) {
				t.Fatalf("%q is not in the project", name)
			}
		}
	})
}
