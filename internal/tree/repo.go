package tree

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// repo is what git's own files say about a work tree. A folder outside git gets
// one too, with the global excludes only.
type repo struct {
	top        string // ends in a slash
	excludes   rules
	ignoreCase bool
	tracked    func() []string // sorted; the index is read only once something is ignored
}

// openRepo reads the settings of the work tree at git.Top, which is a plain folder if git.Dir is empty.
func openRepo(git Git, env func(string) string) *repo {
	config := gitConfig{home: env("HOME"), values: map[string]string{}}
	xdg := cmp.Or(env("XDG_CONFIG_HOME"), filepath.Join(config.home, ".config"))
	config.values["core.excludesfile"] = filepath.Join(xdg, "git", "ignore")
	if env("GIT_CONFIG_NOSYSTEM") == "" {
		config.read(cmp.Or(env("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0)
	}
	if global := env("GIT_CONFIG_GLOBAL"); global != "" {
		config.read(global, 0)
	} else {
		config.read(filepath.Join(xdg, "git", "config"), 0)
		config.read(filepath.Join(config.home, ".gitconfig"), 0)
	}

	r := &repo{top: withSlash(git.Top), tracked: func() []string { return nil }}
	local := ""
	if git.Dir != "" {
		config.read(filepath.Join(git.Common, "config"), 0)
		local = readSmall(filepath.Join(git.Common, "info", "exclude"))
		hashSize := 20
		if config.values["extensions.objectformat"] == "sha256" {
			hashSize = 32
		}
		r.tracked = sync.OnceValue(func() []string { return readIndex(git.Dir, hashSize) })
	}
	r.ignoreCase = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(config.values["core.ignorecase"]))
	global := readSmall(config.path(git.Top, config.values["core.excludesfile"]))
	r.excludes = rules(nil).with(r.fold(global)).with(r.fold(local))
	return r
}

// fold prepares a name or pattern for matching.
func (r *repo) fold(s string) string {
	if r.ignoreCase {
		return strings.ToLower(s)
	}
	return s
}

// tracks reports whether the index lists the path, or for a folder anything in it.
func (r *repo) tracks(path string, isDir bool) bool {
	name, names := strings.TrimPrefix(path, r.top), r.tracked()
	if _, found := slices.BinarySearch(names, name); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(names, name+"/")
	return i < len(names) && strings.HasPrefix(names[i], name+"/")
}

// gitConfig reads git's settings files. It follows [include], not [includeIf].
type gitConfig struct {
	home   string
	values map[string]string // by lower-case section.key
}

func (c *gitConfig) read(file string, depth int) {
	section := ""
	for line := range strings.Lines(readSmall(file)) {
		line = strings.TrimSpace(line)
		if rest, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(rest, "]")
		}
		key, value, assigned := strings.Cut(line, "=")
		key, value = strings.ToLower(section+"."+strings.TrimSpace(key)), configValue(value)
		if !assigned {
			value = "true"
		}
		if key == "include.path" && depth < 4 {
			c.read(c.path(filepath.Dir(file), value), depth+1)
		}
		c.values[key] = value
	}
}

func (c *gitConfig) path(dir, value string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(c.home, rest)
	}
	return filesys.Abs(dir, value)
}

// configValue removes quotes, escapes and a trailing comment.
func configValue(raw string) string {
	var value []byte
	for i, quoted := 0, false; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(raw):
			i++
			value = append(value, raw[i])
		case (c == '#' || c == ';') && !quoted:
			i = len(raw)
		default:
			value = append(value, c)
		}
	}
	return strings.TrimSpace(string(value))
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }

// readSmall returns the text of a regular file of up to 4 MiB, or else "".
func readSmall(path string) string { return readAt(unix.AT_FDCWD, path, 0, 4<<20) }

func readAt(dir int, name string, flags int, limit int64) string {
	fd, err := openAt(dir, name, flags)
	if err != nil {
		return ""
	}
	defer fd.Close()
	s, err := fd.stat()
	if err != nil || !s.Mode.IsRegular() || s.Size > limit {
		return ""
	}
	var text strings.Builder
	text.Grow(int(s.Size))
	for buf := make([]byte, min(s.Size, 64<<10)); int64(text.Len()) < s.Size; {
		n, _ := fd.read(buf)
		if n == 0 {
			break
		}
		text.Write(buf[:n])
	}
	return text.String()
}
