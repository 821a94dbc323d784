package instructions

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/tool"
)

const fetchWithin = 5 * time.Second

// listedInstructions returns what the `instructions` setting names. Globs are
// expanded and addresses fetched once for the whole process, all at the same time.
func listedInstructions(cfg *config.Config) func(context.Context, *tool.Scope) []chat.Section {
	type entry struct {
		paths     []string
		url, text string
		err       error
	}
	var once sync.Once
	entries := make([]entry, len(cfg.Instructions))
	return func(ctx context.Context, s *tool.Scope) (sections []chat.Section) {
		once.Do(func() {
			var all sync.WaitGroup
			for i, name := range cfg.Instructions {
				e := &entries[i]
				if !strings.HasPrefix(name, "http://") && !strings.HasPrefix(name, "https://") {
					e.paths = expand(cfg, name)
					continue
				}
				e.url = name
				all.Go(func() { e.text, e.err = fetch(ctx, name) })
			}
			all.Wait()
		})
		for _, e := range entries {
			if e.err != nil {
				skip(s, e.url, e.err)
			} else if e.text != "" {
				sections = append(sections, labelled(e.url, e.text))
			}
			for _, path := range e.paths {
				// Only the user's own settings, or trusted ones, can name a path outside the project.
				read := readOwn
				if policy.Within(cfg.Paths.Root, path) {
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
		found, _ := doublestar.FilepathGlob(cfg.Paths.Abs(escape(base), pattern), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		paths = append(paths, found...)
	}
	return paths
}

// escape keeps a folder's name from being read as a pattern.
func escape(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(path)
}

func fetch(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWithin)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, config.MaxFileSize))
	return strings.TrimSpace(config.DecodeText(data)), err
}
