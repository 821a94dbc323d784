package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/config/fetch"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	indexFile = "index.json"

	refreshAfter    = 24 * time.Hour
	downloadWithin  = 10 * time.Second
	downloadsAtOnce = 8
	maxRemoteFiles  = 1000 // of one index
)

// remoteSkills returns a folder in the cache for each of skills.urls. A copy is
// fetched again after a day, and the old one serves if that fails.
func (r *Roster) remoteSkills() (folders []config.Folder) {
	for _, address := range r.cfg.Skills.URLs {
		base, err := url.Parse(strings.TrimSuffix(address, indexFile))
		if err != nil || base.Scheme != "http" && base.Scheme != "https" {
			r.warn("an entry of skills.urls is skipped: it is not an http or https address")
			continue
		}
		dir := filepath.Join(r.cfg.Paths.Cache, "skills", filesys.NameFor(address))
		if time.Since(filesys.StampOf(dir).Time()) > refreshAfter {
			if err := download(base, dir); err != nil {
				r.warn(fmt.Sprintf("the skills at %s were not fetched: %v", fetch.Name(address), err))
			}
		}
		folders = append(folders, config.Folder{Path: dir})
	}
	return folders
}

// download replaces dir with every file that the index at base lists, or leaves it alone.
func download(base *url.URL, dir string) error {
	ctx, cancel := context.WithTimeout(context.Background(), downloadWithin)
	defer cancel()
	names, err := readIndex(ctx, base)
	if err != nil {
		return err
	}
	return filesys.MakeFolder(dir, func(draft string) error {
		all, ctx := errgroup.WithContext(ctx)
		all.SetLimit(downloadsAtOnce)
		for _, name := range names {
			all.Go(func() error {
				data, err := fetchFile(ctx, base, name)
				if err != nil {
					return err
				}
				return filesys.Replace(filepath.Join(draft, name), data, 0o600)
			})
		}
		if err := all.Wait(); err != nil {
			return err
		}
		return os.RemoveAll(dir)
	})
}

// readIndex returns the files of the skills at base, each as SKILL/FILE.
func readIndex(ctx context.Context, base *url.URL) (names []string, err error) {
	data, err := fetchFile(ctx, base, indexFile)
	if err != nil {
		return nil, err
	}
	var index struct {
		Skills []struct {
			Name  string
			Files []string
		}
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("%s is not a list of skills: %w", indexFile, err)
	}
	for _, skill := range index.Skills {
		if !slices.Contains(skill.Files, config.SkillFile) {
			continue
		}
		for _, file := range skill.Files {
			if !filepath.IsLocal(skill.Name) || !filepath.IsLocal(file) {
				return nil, fmt.Errorf("%s names a path outside its folder: %q", indexFile, skill.Name+"/"+file)
			}
			names = append(names, filepath.Join(skill.Name, file))
		}
	}
	if len(names) > maxRemoteFiles {
		return nil, fmt.Errorf("%s lists more than %d files", indexFile, maxRemoteFiles)
	}
	return names, nil
}

func fetchFile(ctx context.Context, base *url.URL, name string) ([]byte, error) {
	address := *base
	address.Path, address.RawPath = strings.TrimSuffix(base.Path, "/")+"/"+name, ""
	data, err := fetch.Get(ctx, address.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}
