package gate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// maxBacked bounds the paths that get a mount of their own, behind the rules that are applied call by call.
const maxBacked = 64

// Confine says what the kernel must enforce for the watch's process, which starts in dir. If its calls
// are observed, [Watch.Judge] applies the rules for paths. If not, they are matched against the files that exist now.
func (w *Watch) Confine(dir string, observed bool) (spec sandbox.Spec, err error) {
	g, root, cfg := w.gate, w.scope.Root(), w.gate.Config
	line, parseErr := shell.Analyse(w.launch.Target, cmp.Or(dir, root), g.env)
	if parseErr == nil && g.trusted(line) {
		return sandbox.Spec{Off: true}, nil
	}
	g.repos.recheck()
	stored, _ := w.opened.LoadAndDelete(w.launch.Target)
	opened, _ := stored.([]string)
	w.granted = w.openOutside(opened, line)
	w.approved = slices.DeleteFunc(slices.Clone(opened), func(path string) bool { return !w.scope.Governs(path) })
	if w.git = findRepo(root); (!cfg.Paths.Git || root != cfg.Paths.Root) && !filesys.Within(root, w.git.common) {
		w.git = repo{root: root} // a command wrote this .git file, and it must not open another repository
	}
	spec = g.bounds(root, observed)
	spec.Writable = append(spec.Writable, w.granted...)
	spec.ReadOnly = append(spec.ReadOnly, w.withheld()...)
	if observed {
		err = w.back(&spec)
	} else {
		err = w.addSurvey(&spec, cmp.Or(dir, root), line)
	}
	if err != nil {
		return spec, fmt.Errorf("the command was not run, because protected content could not be hidden from it: %w", err)
	}
	spec.ReadOnly = slices.DeleteFunc(spec.ReadOnly, func(path string) bool {
		return slices.ContainsFunc(w.approved, func(approved string) bool { return filesys.Within(path, approved) })
	})
	w.openProject(&spec, line)
	w.finish(&spec)
	return spec, nil
}

// ConfineAnalyser is [Watch.Confine] for a language server, which may run the project's build scripts. It
// sees all of the project, or its answers would be wrong, and writes only to caches and ignored folders.
func (w *Watch) ConfineAnalyser(observed bool) sandbox.Spec {
	root, paths := w.scope.Root(), w.gate.Config.Paths
	spec := w.gate.bounds(root, observed)
	spec.ReadOnly = append(spec.ReadOnly, root, paths.Root)
	if w.analyser = true; root == paths.Root && paths.Git {
		w.ignored = w.buildFolders(findRepo(root))
		spec.Writable = append(spec.Writable, w.ignored...)
	}
	w.finish(&spec)
	return spec
}

// disposable lists the scratch space and the state of tools, which every command may write to.
func (g *Gate) disposable() []string {
	return slices.Concat(g.policy.Temp, g.toolCaches(), g.Config.Sandbox.Writable, under(g.env("SSH_AUTH_SOCK"), "."))
}

// bounds returns what holds for every confined process outside the project.
func (g *Gate) bounds(root string, observed bool) sandbox.Spec {
	cfg := g.Config
	spec := sandbox.Spec{
		Writable:  g.disposable(),
		Hidden:    g.credentials(observed),
		NoNetwork: g.noNetwork(),
	}
	spec.ReadOnly = slices.DeleteFunc(slices.Concat(g.policy.Governing, g.caches.settings), func(path string) bool {
		return observed && filesys.Within(root, path) && !filesys.Within(root, cfg.Paths.Home) // the gate can then ask about it
	})
	// The home folder and the project are not scratch space, even inside a temp folder.
	for _, path := range []string{cfg.Paths.Home, cfg.Paths.Root} {
		if !filesys.Within(root, path) && !slices.Contains(spec.Writable, path) && filesys.WithinAny(g.policy.Temp, path) {
			spec.ReadOnly = append(spec.ReadOnly, path)
		}
	}
	if !observed {
		spec.LoopbackOnly, spec.OwnTemp = g.gatesNetwork(), g.ownTemp()
	}
	return spec
}

// finish applies sandbox.expose, and makes the spec the one that calls are judged by.
func (w *Watch) finish(spec *sandbox.Spec) {
	g, root, cfg := w.gate, w.scope.Root(), w.gate.Config
	spec.Hidden = slices.DeleteFunc(spec.Hidden, func(path string) bool {
		return filesys.WithinAny(cfg.Sandbox.Expose, path) || filesys.WithinAny(g.policy.Exposed, path)
	})
	tidy(spec, root)
	// Worktrees are hidden from each other, but git needs the objects that they share.
	if filesys.Within(cfg.Paths.Data+"/worktrees", root) {
		spec.ReadOnly = append(spec.ReadOnly, filepath.Join(root, "../../../repo/objects"))
	}
	for _, path := range cfg.Sandbox.Expose {
		if filesys.WithinAny(spec.Hidden, path) {
			spec.ReadOnly = append(spec.ReadOnly, path)
		}
	}
	final := *spec
	w.confined, w.places = true, sync.OnceValue(func() []place { return g.placesOf(final) })
	w.unopened = w.findUnopened()
	w.named = sync.OnceValue(func() []string { return w.scope.Named(policy.Read) })
	w.namedForEdits = sync.OnceValue(func() []string { return w.scope.Named(policy.Edit) })
}

// back has the kernel enforce the rules that name a whole file or folder as well, which holds even against a
// program that races the gate. It opens the folders in which an agent that may edit little may edit something.
func (w *Watch) back(spec *sandbox.Spec) error {
	root := w.scope.Root()
	if err := w.gate.Security.Err(); err != nil {
		return err
	}
	closed := func(key string) (paths []string) {
		for _, path := range slices.Concat(w.scope.Starts(key, true), w.scope.Named(key), w.securityStarts()) {
			info, err := os.Lstat(path)
			whole := err == nil && (info.Mode().IsRegular() && w.scope.Closed(key, path) ||
				info.IsDir() && w.scope.Even(key, path) && w.scope.ClosedBelow(key, path) && !w.allowlisted(path))
			if whole && path != root && len(paths) < maxBacked {
				paths = append(paths, path)
			}
		}
		return paths
	}
	if w.restrictsEdits() {
		spec.ReadOnly = append(spec.ReadOnly, closed(policy.Edit)...)
	}
	if w.restrictsReads() {
		// Git must see what it tracks, and has the content anyway.
		spec.Hidden = append(spec.Hidden, slices.DeleteFunc(closed(policy.Read), func(path string) bool { return w.inProject(path) && w.tracked(path) })...)
		if w.git.dir != "" && !filesys.Exists(w.git.common+"/info/exclude") { // or git would not ask for it
			_ = filesys.Replace(w.git.common+"/info/exclude", nil, 0o644)
		}
	}
	if w.restrictsEdits() && w.scope.ClosedBelow(policy.Edit, root) {
		spec.Writable = append(spec.Writable, existing(w.scope.Starts(policy.Edit, false))...)
		if w.allowlisted(root) && w.scope.Offers(policy.Edit, policy.Edit) {
			spec.Writable = append(spec.Writable, root)
		}
	}
	return nil
}

// securityStarts lists the paths at which the patterns of the project's security file start.
func (w *Watch) securityStarts() (paths []string) {
	for _, rule := range w.gate.Security.Top.Rules {
		if !filepath.IsAbs(rule.Pattern) {
			paths = append(paths, filepath.Join(w.scope.Root(), policy.FixedStart(rule.Pattern)))
		}
	}
	return paths
}

// Precious lists the places that the process may write to under spec and that
// hold the user's own files, as opposed to scratch space and the state of tools.
func (r *Rights) Precious(spec sandbox.Spec) []string {
	disposable := r.gate.disposable()
	places := slices.DeleteFunc(slices.Clone(spec.Writable), func(path string) bool {
		return slices.Contains(disposable, path) || filesys.Within(r.scope.Root(), path)
	})
	return append(resolved(places...), r.scope.Root())
}

// Lasting lists the folders outside the project, and apart from the temp folders,
// that commands may write to. None lies inside another.
func (r *Rights) Lasting() (folders []string) {
	g, root := r.gate, r.scope.Root()
	all := resolved(slices.Concat(g.toolCaches(), g.Config.Sandbox.Writable, r.outside(nil), []string{findRepo(root).common})...)
	slices.Sort(all)
	for _, dir := range all {
		covered := filesys.Within(root, dir) || filesys.WithinAny(folders, dir) || slices.Contains(g.policy.Temp, dir)
		if !covered && filesys.IsDir(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// trusted reports whether a line is one command that the security file exempts from the sandbox.
func (g *Gate) trusted(line shell.Line) bool {
	if !g.Config.Trusted || len(line.Commands) != 1 {
		return false
	}
	c := line.Commands[0]
	redirects := slices.ContainsFunc(line.Files, func(f shell.File) bool { return f.Use == shell.Redirect })
	if c.Dynamic || len(c.Env) > 0 || len(c.Words) == 0 || redirects {
		return false
	}
	// A program of the same name that an agent could have written does not count.
	name, list := c.Words[0].Text, g.Security.Top.TrustedCommands
	system := filepath.IsAbs(name) && !filesys.WithinAny(slices.Concat(g.policy.Temp, g.toolCaches(), []string{g.Config.Paths.Root}), filesys.Resolve(name))
	return slices.Contains(list, name) || (system && slices.Contains(list, c.Name()))
}

// outside lists the outside folders that external_directory opens, for good or for this command.
func (r *Rights) outside(opened []string) []string {
	dirs := r.scope.Named(policy.External)
	for _, a := range r.approvals() {
		if a.Key == policy.External {
			dirs = append(dirs, filepath.Dir(a.Pattern))
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return r.Judge(policy.Request{Key: policy.External, Target: dir}).Action != config.Allow
	})
	return slices.DeleteFunc(append(dirs, opened...), func(dir string) bool {
		return dir == "/" || r.scope.ClosedBelow(policy.Edit, dir)
	})
}

// openOutside returns the outside folders that are open to a line. It makes the approved
// ones that the line is to make and could not, since their parents stay read-only.
func (r *Rights) openOutside(opened []string, line shell.Line) []string {
	granted := r.outside(opened)
	mkdir := slices.ContainsFunc(line.Commands, func(c shell.Command) bool { return c.Name() == "mkdir" })
	for _, dir := range opened {
		worktree := slices.ContainsFunc(line.Files, func(f shell.File) bool { return f.Use == shell.Worktree && filesys.Resolve(f.Path) == dir })
		if (mkdir || worktree) && slices.Contains(granted, dir) && !filesys.WithinAny(granted, filepath.Dir(dir)) && !r.scope.Governs(dir) {
			if worktree && !filesys.Exists(dir) {
				r.approveForSession(api.Approval{Key: policy.External, Pattern: dir + "/*"}) // the agent may work in what it made
			}
			_ = os.MkdirAll(dir, 0o755) // the command itself reports a failure
		}
	}
	return granted
}

// withheld lists the outside folders that external_directory denies by name, which may lie in a writable one.
func (r *Rights) withheld() []string {
	return slices.DeleteFunc(r.scope.Named(policy.External), func(dir string) bool {
		d := r.Judge(policy.Request{Key: policy.External, Target: dir})
		return d.Action != config.Deny || !d.Rule.Mapped || d.Rule.Pattern == "*" || filesys.Within(dir, r.scope.Root()) || slices.Contains(r.gate.policy.Temp, dir)
	})
}

// openProject makes the project and its repository writable, as far as the agent may edit.
func (w *Watch) openProject(spec *sandbox.Spec, line shell.Line) {
	root, git := w.scope.Root(), w.git
	edits := !w.scope.ClosedBelow(policy.Edit, root)
	if edits {
		spec.Writable = append(spec.Writable, root)
	} else {
		edits = slices.ContainsFunc(spec.Writable, func(path string) bool {
			return filesys.Within(root, path) && filepath.Base(filepath.Dir(path)) != "plans"
		})
		w.ignored = w.buildFolders(git)
		spec.Writable = append(spec.Writable, w.ignored...)
	}
	switch {
	case git.common == "":
	case edits || w.scope.OwnGit(line):
		spec.Writable = append(spec.Writable, git.common)
	default:
		spec.ReadOnly = append(spec.ReadOnly, git.common)
	}
}

// buildFolders lists the ignored folders, which stay writable where the project is not.
func (r *Rights) buildFolders(git repo) []string {
	return slices.DeleteFunc(slices.Clone(r.gate.ignoredFolders(git)), func(dir string) bool { return r.scope.SinglesOut(dir) || r.scope.Governs(dir) })
}

// tidy settles paths that are listed twice, and drops those that would show through a hidden folder.
func tidy(spec *sandbox.Spec, root string) {
	hidden := func(path string) bool {
		return !filesys.Within(path, root) && slices.ContainsFunc(spec.Hidden, func(dir string) bool {
			aroundBoth := dir != root && filesys.Within(dir, root) && filesys.Within(root, path)
			return filesys.Within(dir, path) && !aroundBoth
		})
	}
	spec.ReadOnly = slices.DeleteFunc(spec.ReadOnly, hidden)
	spec.Writable = slices.DeleteFunc(spec.Writable, func(path string) bool { return hidden(path) || slices.Contains(spec.ReadOnly, path) })
	for _, list := range []*[]string{&spec.Writable, &spec.ReadOnly, &spec.Hidden} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
}
