package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/compat/claude"
	"github.com/reeve/reeve/internal/compat/codex"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// under joins each of the space-separated names to dir; an unset dir has none.
func under(dir, names string) []string {
	var paths []string
	for name := range strings.FieldsSeq(names) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func resolved(paths ...string) []string {
	var out []string
	for _, path := range paths {
		if filepath.IsAbs(path) {
			if path = filesys.Resolve(path); !slices.Contains(out, path) {
				out = append(out, path)
			}
		}
	}
	return out
}

func (g *Gate) tempFolders() []string { return resolved(g.env("TMPDIR"), "/tmp", "/var/tmp") }

func (g *Gate) plans() []string {
	return slices.Concat(under(g.Config.Paths.Data, "plans"), under(g.Config.Paths.OpenCodeData, "plans"))
}

// freeFolders are outside the project, but need no external_directory.
func (g *Gate) freeFolders() []string {
	cfg, p := g.Config, g.Config.Paths
	free := slices.Concat(g.plans(), under(p.Data, "tool-output"), under(p.Cache, "skills"), under(p.Home, ".claude/skills .agents/skills"))
	for _, folder := range cfg.Folders {
		if !folder.Project {
			free = append(free, under(folder.Path, "skill skills")...)
		}
	}
	for _, path := range cfg.Skills.Paths {
		free = append(free, p.Abs(p.Dir, path))
	}
	for _, reference := range cfg.References {
		free = append(free, reference.Path)
	}
	return resolved(free...)
}

// place is what other programs find their folders by.
func (g *Gate) place() setup.Place {
	return setup.Place{Home: g.Config.Paths.Home, Dir: g.Config.Paths.Dir, Env: g.env}
}

// governing lists what governs reeve from outside the project, and where links among the project's own settings lead.
func (g *Gate) governing() []string {
	p := g.Config.Paths
	paths := resolved(slices.Concat(
		[]string{p.Config, p.Data, p.State, p.Cache, p.OpenCodeConfig, p.OpenCodeData, g.env("OPENCODE_CONFIG"), g.env("OPENCODE_CONFIG_DIR")},
		under(p.Home, ".opencode .reeve .claude.json .gitconfig .config/git"),
	)...)
	for _, program := range [][2]string{{".claude", claude.Home(g.place())}, {".codex", codex.Home(g.place())}, {".omo", ""}} {
		// The usual folder counts too, since a later run may lack the variable that names another.
		for _, home := range resolved(filepath.Join(p.Home, program[0]), program[1]) {
			for name := range strings.FieldsSeq(wellknown.Deciding(program[0])) {
				paths = append(paths, filesys.ResolveBelow(home, name))
			}
		}
	}
	paths = append(paths, resolved(under(claude.Home(g.place()), ".claude.json")...)...)
	for name := range strings.FieldsSeq(wellknown.Settings + " .git/hooks") {
		if _, err := os.Lstat(filepath.Join(p.Root, name)); err != nil {
			continue
		}
		for entry := range strings.FieldsSeq(cmp.Or(wellknown.Deciding(name), ".")) {
			rel := filepath.Join(name, entry)
			if target := filesys.ResolveBelow(p.Root, rel); target != filepath.Join(p.Root, rel) {
				paths = append(paths, target)
			}
		}
	}
	return paths
}

// hiddenNames are the credentials and private records in a home folder that no build needs.
const hiddenNames = ".aws .azure .gnupg .kube .oci .pgpass .my.cnf .vault-token .password-store .terraform.d/credentials.tfrc.json " +
	".config/gcloud .config/doctl .config/op .config/rclone .config/sops .config/github-copilot .local/share/keyrings " +
	".claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json " +
	".bash_history .zsh_history .local/share/fish/fish_history .python_history .node_repl_history .psql_history .mysql_history " +
	".mozilla .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge Library/Cookies"

// toolCredentials lists the files in which build tools find the user's credentials. Commands may read them, and their values are masked.
func (g *Gate) toolCredentials() []string {
	home := g.Config.Paths.Home
	settings := cmp.Or(g.env("XDG_CONFIG_HOME"), home+"/.config")
	return slices.Concat(
		under(home, ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .netrc .git-credentials .pypirc .pip/pip.conf .gem/credentials .bundle/config "+
			".m2/settings.xml .nuget/NuGet/NuGet.Config .composer/auth.json .cache/huggingface/token .cache/huggingface/stored_tokens"),
		under(settings, "git/credentials pip/pip.conf uv/uv.toml pnpm/rc pypoetry/auth.toml composer/auth.json containers/auth.json glab-cli/config.yml hub"),
		under(cmp.Or(g.env("GH_CONFIG_DIR"), settings+"/gh"), "hosts.yml"),
		under(cmp.Or(g.env("DOCKER_CONFIG"), home+"/.docker"), "config.json"),
		under(g.cargoHome(), "credentials credentials.toml"),
		under(g.gradleHome(), "gradle.properties"),
		under(g.env("NETRC"), "."), under(g.env("NPM_CONFIG_USERCONFIG"), "."),
	)
}

// credential reports whether path holds the user's keys, or reeve's record of what agents saw.
func (g *Gate) credential(path string) bool {
	return g.hidden(path) || !filesys.Within(g.Config.Paths.Root, path) && slices.Contains(g.known.files(g), path)
}

// hidden reports whether path is a credential that commands may not read either.
func (g *Gate) hidden(path string) bool {
	p := g.Config.Paths
	if printed := g.printed.Load(); printed != nil && slices.Contains(*printed, path) {
		return true
	}
	if slices.Contains(g.movedCredentials(), path) {
		return true
	}
	if rest, ok := strings.CutPrefix(path, p.Home+"/"); ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "Library/")) {
		if name, ok := strings.CutPrefix(rest, ".ssh/"); ok {
			public := strings.HasPrefix(name, "known_hosts") || strings.HasPrefix(name, "config") || name == "allowed_signers" || strings.HasSuffix(name, ".pub")
			return !public
		}
		for name := range strings.SplitSeq(hiddenNames, " ") {
			if filesys.Within(name, rest) {
				return true
			}
		}
	}
	for _, data := range [...]string{p.Data, p.OpenCodeData} {
		if filesys.Within(data, path) && path != data {
			name, _, _ := strings.Cut(path[len(data)+1:], "/")
			return strings.Contains(name, "auth") || strings.Contains(name, ".db") || slices.Contains([]string{"undo", "queued", "worktrees", "views", "keys", "snapshot", "storage"}, name)
		}
	}
	return false
}

// findMovedCredentials lists the credentials that variables can put in another place than [hiddenNames] has.
func (g *Gate) findMovedCredentials() []string {
	paths := resolved(slices.Concat(
		under(g.env("AWS_SHARED_CREDENTIALS_FILE"), "."),
		under(claude.Home(g.place()), ".credentials.json .claude.json"), under(codex.Home(g.place()), "auth.json"),
	)...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == os.DevNull })
}

func (g *Gate) homeCredentials() []string {
	return existing(append(under(g.Config.Paths.Home, hiddenNames), g.movedCredentials()...))
}

// credentials lists the existing paths that are hidden from commands.
func (g *Gate) credentials(observed bool) []string {
	p := g.Config.Paths
	atHome := g.hiddenAtHome
	if !observed { // so that nothing else would hide a new one
		atHome = g.homeCredentials
	}
	paths := slices.Concat(atHome(), g.readPrinted())
	// Only what exists can be hidden, and these folders are filled just before a command starts, or while it runs.
	g.undoMade.Do(func() {
		for _, name := range []string{"undo", "queued"} {
			_ = os.MkdirAll(filepath.Join(p.Data, name), 0o700)
		}
	})
	for _, dir := range []string{p.Home + "/.ssh", p.Data, p.OpenCodeData} {
		for _, entry := range g.disk.list(dir).entries {
			if path := dir + "/" + entry.Name(); g.hidden(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func existing(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}
