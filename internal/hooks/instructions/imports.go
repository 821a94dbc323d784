package instructions

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// The limits on imports: how many follow one another, and their number and bytes in all.
const (
	maxImportDepth = 5
	maxImports     = 200
	maxImported    = 1 << 20
)

// collector gathers instruction files with those that they import, each once.
type collector struct {
	cfg      *config.Config
	scope    *tool.Scope
	sections []chat.Section
	seen     map[string]bool // real paths, and the texts of whole files
	imports  int
	imported int // bytes
}

func newCollector(cfg *config.Config, s *tool.Scope) *collector {
	return &collector{cfg: cfg, scope: s, seen: map[string]bool{}}
}

// add adds a file, if it exists. With users, it is the user's own, and may import from anywhere.
func (c *collector) add(path string, read reader, users bool) { c.follow(path, read, users, 0) }

func (c *collector) follow(path string, read reader, users bool, depth int) {
	if !filesys.IsFile(path) || excluded(c.cfg, path, users) {
		return
	}
	real := filesys.Resolve(path)
	if c.seen[real] {
		return
	}
	c.seen[real] = true
	content, err := read(c.scope, path)
	if depth > 0 && err == nil {
		c.imports, c.imported = c.imports+1, c.imported+len(content)
		switch {
		case depth > maxImportDepth:
			err = errors.New("imports may be nested 5 deep; import it from nearer the top")
		case c.imports > maxImports || c.imported > maxImported:
			c.imported -= len(content)
			err = errors.New("imports may come to 200 files and 1 MiB; name it without @, and the agent reads it when it needs to")
		case strings.Contains(content, "\x00"):
			err = errors.New("it is not text")
		}
		content = c.scope.Workspace.Rights().Mask(content)
	}
	// People keep copies of one text under each program's name for it.
	if text := "\x00" + strings.TrimSpace(content); err != nil || !c.seen[text] {
		c.seen[text] = err == nil
		c.sections = append(c.sections, labelled(c.scope, c.scope.Workspace.Rel(path), content, err)...)
	}
	if err != nil || !c.importsFrom(path, depth) {
		return
	}
	next := linked(c.cfg)
	if users {
		next = readAllowed
	}
	for _, name := range imports(content) {
		// A file that is a link may name others from where it really is.
		for _, dir := range slices.Compact([]string{filepath.Dir(path), filepath.Dir(real)}) {
			if found := existing(c.cfg.Paths.Abs(dir, name)); found != "" {
				c.follow(found, next, users && !filesys.Within(c.cfg.Paths.Root, found), depth+1)
				break
			}
		}
	}
}

// importsFrom reports whether a file's @ mentions are imports. That is Claude Code's
// notation; in AGENTS.md the other programs leave it to the agent to read them.
func (c *collector) importsFrom(path string, depth int) bool {
	if depth > 0 {
		return isMarkdown(path)
	}
	return strings.HasPrefix(filepath.Base(path), "CLAUDE.") || strings.Contains(path, "/.claude/rules/") ||
		filesys.Within(c.cfg.Others.Claude.Home+"/rules", path)
}

// existing returns the file that a name means, which the end of a sentence may follow, or "".
func existing(path string) string {
	for _, name := range []string{path, strings.TrimRight(path, ".,;:!?)*_]")} {
		if filesys.IsFile(name) {
			return name
		}
	}
	return ""
}

var (
	code     = text.Pattern("(?s)<!--.*?-->|``[^\n]*?``|`[^`\n]*`")
	imported = text.Pattern(`(?:^|[\s(*_\[])@((?:\\ |[^\s\]#])+)`)
)

// imports lists the paths that a text names with @, outside code and comments.
func imports(content string) (names []string) {
	if !strings.Contains(content, "@") {
		return nil
	}
	var prose strings.Builder
	var fence text.Fence
	for line := range strings.Lines(content) {
		if !fence.Code(line) {
			prose.WriteString(line)
		}
	}
	for _, match := range imported().FindAllStringSubmatch(code().ReplaceAllString(prose.String(), " "), 10*maxImports) {
		names = append(names, strings.ReplaceAll(match[1], `\ `, " "))
	}
	return names
}

func isMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".mdc", ".markdown"}, filepath.Ext(path))
}

// excluded reports whether Claude Code's settings leave a file out. An administrator's cannot be.
func excluded(cfg *config.Config, path string, users bool) bool {
	globs := cfg.Others.Claude.Excluded
	if !users {
		globs = slices.Concat(globs, cfg.Others.Claude.ExcludedByProject)
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path) && (filesys.Within(cfg.Paths.Home, path) || filesys.Within(cfg.Paths.Root, path))
	})
}

// readAllowed reads a file outside the project that no rule keeps from the agent.
func readAllowed(s *tool.Scope, path string) (string, error) {
	if rights := s.Workspace.Rights(); !rights.CanRead(filesys.Resolve(path)) || !rights.CanRead(path) {
		return "", fs.ErrPermission
	}
	if filesys.Within(s.Workspace.Config().Paths.Root, filesys.Resolve(path)) {
		return readShared(s, path)
	}
	return config.ReadText(path)
}

// readMarkdown is readAllowed for a file that a stranger may have made a link.
func readMarkdown(s *tool.Scope, path string) (string, error) {
	if !isMarkdown(filesys.Resolve(path)) {
		return readShared(s, path)
	}
	return readAllowed(s, path)
}

// linked returns the reader for what a project's file imports or links to. Only a
// trusted project can bring in files from outside itself, and only Markdown.
func linked(cfg *config.Config) reader {
	return func(s *tool.Scope, path string) (string, error) {
		real := filesys.Resolve(path)
		outside := !filesys.Within(cfg.Paths.Root, real) && !filesys.Within(s.Workspace.Root(), real)
		if outside && cfg.Trusted {
			return readMarkdown(s, path)
		}
		content, err := readShared(s, path)
		if outside && errors.Is(err, fs.ErrPermission) && isMarkdown(real) {
			err = errors.New("it is outside the project, which is not trusted; run `reeve trust`")
		}
		return content, err
	}
}
