package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// A setting is one entry of git's settings. Its section and name are in lower case.
type setting struct{ key, value string }

// settingsIn has git itself read a file of settings, so that no other reading of it can differ from git's.
func settingsIn(content []byte) (settings []setting, err error) {
	if len(content) == 0 {
		return nil, nil
	}
	output, err := repo{root: "/"}.git(string(content), "config", "--file", "-", "--list", "-z")
	for _, entry := range gitcmd.Records(output) {
		key, value, _ := strings.Cut(entry, "\n")
		settings = append(settings, setting{key, value})
	}
	return settings, err
}

// addedSettings returns the entries of after that before lacks, and the last of any key whose last entry has changed.
func addedSettings(before, after []byte) (added []setting, err error) {
	old, _ := settingsIn(before) // if it is broken, everything is new
	now, err := settingsIn(after)
	winners := func(settings []setting) map[string]string {
		last := map[string]string{}
		for _, s := range settings {
			last[s.key] = s.value
		}
		return last
	}
	won, wins := winners(old), winners(now)
	for _, s := range now {
		if !slices.Contains(old, s) || wins[s.key] == s.value && won[s.key] != s.value {
			added = append(added, s)
		}
	}
	return distinct(added), err
}

// harmless reports whether a setting in a file is known to make git run no program. Any other is an ask.
func (s setting) harmless(file string) bool {
	section, _, _ := strings.Cut(s.key, ".")
	name := s.key[strings.LastIndexByte(s.key, '.')+1:]
	switch section {
	case "remote", "submodule":
		if text.Among(name, "url pushurl") { // "ext::" and its kin name a program
			return !strings.Contains(s.value, "::") || strings.Contains(s.value, "://[")
		}
		if name == "update" {
			return !strings.HasPrefix(s.value, "!")
		}
		return text.Among(name, "fetch push pushdefault mirror prune prunetags tagopt promisor partialclonefilter skipdefaultupdate skipfetchall "+
			"followremotehead gh-resolved active branch path ignore shallow recurse fetchrecursesubmodules fetchjobs")
	case "branch":
		return name != "mergeoptions" && !strings.Contains(s.value, "::")
	case "core":
		if name == "worktree" { // which a submodule needs, and which elsewhere would aim the user's git at another folder
			return strings.Contains(file, "/modules/")
		}
		return text.Among(name, "repositoryformatversion filemode bare logallrefupdates symlinks ignorecase precomposeunicode autocrlf eol safecrlf "+
			"sparsecheckout sparsecheckoutcone untrackedcache quotepath longpaths abbrev whitespace commitgraph compression excludesfile commentchar")
	case "extensions", "index", "user", "author", "committer", "advice", "color", "rerere", "status", "log", "feature", "pack", "blame", "column", "grep", "i18n":
		return true
	}
	return text.Among(s.key, "pull.rebase pull.ff push.default push.autosetupremote push.followtags fetch.prune fetch.prunetags init.defaultbranch "+
		"merge.ff merge.conflictstyle rebase.autostash rebase.autosquash rebase.updaterefs diff.renames diff.algorithm commit.gpgsign tag.gpgsign "+
		"gc.auto gc.autodetach maintenance.auto lfs.repositoryformatversion worktree.guessremote "+
		"commit.template commit.verbose commit.cleanup diff.colormoved diff.context diff.submodule diff.mnemonicprefix diff.noprefix "+
		"fetch.recursesubmodules push.recursesubmodules checkout.defaultremote merge.renames merge.log tag.sort http.postbuffer")
}

// runByGit reports whether a path outside the project's .git, or in a shared git folder that lies elsewhere, can make git run a program.
func (g *Gate) runByGit(path string) bool {
	known := g.gitSettings()
	if rel, inGit := strings.CutPrefix(path, known.common+"/"); inGit && known.common != "" {
		return policy.GovernsGit(known.common, rel)
	}
	return filesys.WithinAny(known.programs, path) && !strings.HasSuffix(path, ".sample")
}

// gitPrograms lists the folder of the project's git hooks, and the files that its git settings include.
func (g *Gate) gitPrograms() []string { return g.gitSettings().programs }

// gitSettings is what the gate needs of the project's git settings.
type gitSettings struct {
	common   string
	stamp    stamp
	programs []string
}

func (g *Gate) gitSettings() *gitSettings {
	x := &g.repos
	known := x.settings.Load()
	if known != nil && !x.doubted.Swap(false) && !x.reconfigured.Load() {
		return known
	}
	r := findRepo(g.Config.Paths.Root)
	now := stampOf(r.common + "/config")
	if known == nil || known.common != r.common || known.stamp != now {
		known = &gitSettings{common: r.common, stamp: now, programs: g.findGitPrograms(r)}
		x.settings.Store(known)
	}
	return known
}

// recheck has the next use of git's settings see whether they have changed.
func (x *repos) recheck() { x.doubted.Store(true) }

func (g *Gate) findGitPrograms(r repo) []string {
	if r.common == "" {
		return nil
	}
	programs := []string{r.common + "/hooks"}
	if !(tree.Git{Dir: r.dir, Common: r.common}).MayBeSet("hookspath") {
		return programs
	}
	output, _ := r.git("", "config", "--show-origin", "--type=path", "-z", "--get-regexp", `^(core\.hookspath|include(if\..*)?\.path)$`) // it fails if there is none
	for pair := range slices.Chunk(gitcmd.Records(output), 2) {
		origin, inFile := strings.CutPrefix(pair[0], "file:")
		key, path, _ := strings.Cut(pair[len(pair)-1], "\n")
		base := r.root
		if key != "core.hookspath" {
			base = filepath.Dir(g.Config.Paths.Abs(r.root, origin))
		}
		if path = filesys.Resolve(g.Config.Paths.Abs(base, path)); inFile && path != r.root && path != os.DevNull {
			programs = append(programs, path)
		}
	}
	return programs
}
