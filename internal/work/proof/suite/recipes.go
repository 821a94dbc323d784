package suite

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// recipe notes a file of commands that is named from dir, and returns its versions, if it lies in the project.
func (f finder) recipe(dir, file string, mute func(string) string) []string {
	name, inside := f.relative(filesys.Abs(dir, file))
	if !inside {
		return nil
	}
	f.recipes[name] = mute
	return f.versions(name)
}

// packageManager follows a command of npm or its like.
func (f finder) packageManager(dir string, args, operands []string) {
	f.sourceProgram(dir, operands[0]) // bun runs files too
	if !f.packageScript(dir, operands[0]) {
		f.command(operands, dir) // it is an installed program, or a command of the package manager's own
	}
	inWorkspaces := slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return named(option, "-r --recursive -F --filter* -w -ws --workspace* workspace*")
	})
	if !inWorkspaces {
		return
	}
	// Which packages are meant is not worked out: each one up to two folders down is followed.
	for _, pattern := range []string{"*/package.json", "*/*/package.json"} {
		manifests, _ := fs.Glob(os.DirFS(dir), pattern) // the pattern is sound
		for _, manifest := range slices.DeleteFunc(manifests, Installed) {
			for _, script := range operands {
				f.packageScript(filepath.Join(dir, path.Dir(manifest)), script)
			}
		}
	}
}

// packageScript follows a script of package.json, with those that npm runs around it.
func (f finder) packageScript(dir, script string) (exists bool) {
	for _, content := range f.recipe(dir, "package.json", mutePackageScripts) {
		var manifest struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(strings.TrimPrefix(content, byteOrderMark)), &manifest) // follow whatever could be read
		for _, prefix := range []string{"pre", "", "post"} {
			f.line(manifest.Scripts[prefix+script], dir)
		}
		exists = exists || manifest.Scripts[script] != ""
	}
	return exists
}

// rule is a rule of a makefile.
type rule struct{ targets, prerequisites, recipe []string }

// make follows the recipes of the targets among make's arguments.
func (f finder) make(dir string, args []string) {
	makefiles := []string{"GNUmakefile", "makefile", "Makefile"}
	var targets []string
	for i, arg := range args {
		switch {
		case i > 0 && args[i-1] == "-f":
			makefiles = []string{arg}
		case i > 0 && args[i-1] == "-j" && named(arg, "[0-9]*"):
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "="):
			targets = append(targets, arg)
		}
	}
	rules := f.rules(dir, makefiles, map[string]bool{})
	if len(targets) == 0 && len(rules) > 0 {
		targets = rules[0].targets[:1]
	}
	for _, target := range targets {
		f.target(dir, makefiles[0], rules, target)
	}
}

// target follows a target's recipe, and those of its prerequisites that are checks
// themselves. The others build the product, and what they run is the project's code.
func (f finder) target(dir, makefile string, rules []rule, target string) {
	if !f.firstVisit(dir, makefile, target) {
		return
	}
	for _, r := range rules {
		if !slices.Contains(r.targets, target) {
			continue
		}
		for _, line := range r.recipe {
			f.line(strings.NewReplacer("$(MAKE)", "make", "$$", "$").Replace(strings.TrimLeft(line, "@-+ \t")), dir)
		}
		for _, prerequisite := range r.prerequisites {
			if named(prerequisite, "*test* *check* *lint* *verify* *e2e* unit* integration*") {
				f.target(dir, makefile, rules, prerequisite)
			}
		}
	}
}

// rules adds makefiles and those that they include, and returns their rules.
func (f finder) rules(dir string, makefiles []string, included map[string]bool) (rules []rule) {
	for _, makefile := range makefiles {
		if included[makefile] {
			continue
		}
		included[makefile] = true
		for _, content := range f.recipe(dir, makefile, muteMakefile) {
			f.add(dir, makefile)
			own, includes := parseMakefile(content)
			rules = slices.Concat(rules, own, f.rules(dir, includes, included))
		}
	}
	return rules
}

// parseMakefile expands no variable and takes both sides of a conditional.
func parseMakefile(content string) (rules []rule, includes []string) {
	content = strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(content)
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, "\r\n")
		recipe, isRecipe := strings.CutPrefix(line, "\t")
		line, _, _ = strings.Cut(line, "#")
		names, isInclude := strings.CutPrefix(strings.TrimPrefix(line, "-"), "include ")
		left, right, isRule := strings.Cut(line, ":")
		targets := strings.Fields(left)
		switch {
		case isRecipe && len(rules) > 0:
			last := &rules[len(rules)-1]
			last.recipe = append(last.recipe, recipe)
		case isInclude:
			includes = append(includes, strings.Fields(names)...)
		case !isRule || len(targets) == 0 || strings.Contains(left, "=") || strings.HasPrefix(strings.TrimLeft(right, ":"), "="):
		case !strings.HasPrefix(left, "."): // .PHONY and its like are no targets
			prerequisites, first, _ := strings.Cut(right, ";")
			rules = append(rules, rule{targets, strings.Fields(prerequisites), []string{first}})
		}
	}
	return rules, includes
}
