package instructions

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/config/fetch"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
	"github.com/reeve/reeve/internal/sys/pathglob"
	"github.com/reeve/reeve/internal/sys/text"
)

const fetchWithin = 5 * time.Second

// listedInstructions returns what the `instructions` setting names. Globs are
// expanded and addresses fetched once for the whole process, all at the same time.
func listedInstructions(cfg *config.Config) func(context.Context, *tool.Scope) []chat.Section {
	type entry struct {
		paths []string
		name  string // of an address, without what may be secret
		data  []byte
		err   error
	}
	var once sync.Once
	var entries []entry
	return func(ctx context.Context, s *tool.Scope) (sections []chat.Section) {
		once.Do(func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchWithin) // later prompts use the answers too
			defer cancel()
			entries = make([]entry, len(cfg.Instructions)) // only now, since plugins add to them
			var all sync.WaitGroup
			for i, name := range cfg.Instructions {
				e := &entries[i]
				if !httpc.IsURL(name) {
					e.paths = expand(cfg, name)
					continue
				}
				if e.name = fetch.Name(name); e.name != name {
					e.name += fmt.Sprintf(" (entry %d)", i+1)
				}
				all.Go(func() { e.data, e.err = fetch.Get(ctx, name) })
			}
			all.Wait()
		})
		for _, e := range entries {
			sections = append(sections, labelled(s, e.name, text.Shown(e.data), e.err)...)
			for _, path := range e.paths {
				// Only the user's own settings, or trusted ones, can name a path outside the project.
				read := readOwn
				if filesys.Within(cfg.Paths.Root, path) {
					read = readShared
				}
				sections = append(sections, section(s, path, read)...)
			}
		}
		return sections
	}
}

func expand(cfg *config.Config, pattern string) (paths []string) {
	bases := cfg.Paths.Chain()
	if filepath.IsAbs(cfg.Paths.Abs("", pattern)) {
		bases = bases[:1]
	} else if !projectFiles(cfg) {
		return nil
	}
	for _, base := range bases {
		found, _ := doublestar.FilepathGlob(cfg.Paths.Abs(pathglob.Escape(base), pattern), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		paths = append(paths, found...)
	}
	return paths
}
