package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree/worktree"
)

// ReachWithin is how long Temporal or a remote has to answer.
const ReachWithin = 20 * time.Second

// courier moves parcels between a private repository and the remote. A parcel is
// a commit that holds a JSON note and the trees that the note names. Its parent is
// an earlier parcel, so git sends only what is new.
//
// It has a git folder of its own for refs, and shares the repository's objects.
type courier struct {
	remote, prefix string
	gitDir         string
	repo           *worktree.Repo

	fetching sync.Mutex
	whole    sync.Map // the hashes of the parcels that are here with all their trees
}

func newCourier(ctx context.Context, repo *worktree.Repo, remote, job string) (*courier, error) {
	dir, err := os.MkdirTemp(filepath.Dir(repo.Dir()), "courier-")
	if err != nil {
		return nil, err
	}
	c := &courier{remote: remote, prefix: "refs/reeve/" + job + "/", gitDir: dir, repo: repo}
	if _, err := (gitcmd.Git{}).Run(ctx, "", "init", "--quiet", "--bare", "--template=", "--object-format=sha1", dir); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *courier) close() error { return os.RemoveAll(c.gitDir) }

// git runs git with the user's own credentials, but with no prompt.
func (c *courier) git(ctx context.Context, args ...string) (string, error) {
	output, err := gitcmd.Git{
		AsUser: true,
		Env:    []string{"GIT_DIR=" + c.gitDir, "GIT_OBJECT_DIRECTORY=" + c.repo.Dir() + "/objects", "GIT_TERMINAL_PROMPT=0"},
		Settings: []string{
			"gc.auto=0", "maintenance.auto=false", "push.gpgSign=false", "protocol.ext.allow=never",
			"fetch.unpackLimit=2000000000", // the repository reads only loose objects
		},
	}.Run(ctx, "", args...)
	return strings.TrimSpace(output), err
}

// send stores a parcel under a name and returns its hash. If the name is taken,
// that parcel stands, and fresh is false.
func (c *courier) send(ctx context.Context, name, parent string, note any, trees ...plan.ObjectID) (hash string, fresh bool, err error) {
	encoded, _ := json.Marshal(note) // it holds only plain data
	commit, err := c.repo.Wrap(plan.ObjectID(parent), encoded, trees...)
	if hash = string(commit); err != nil {
		return "", false, err
	}
	// The empty lease lets the push through only if the ref does not exist.
	_, err = c.git(ctx, "push", "--quiet", "--force-with-lease="+c.prefix+name+":", "--", c.remote, hash+":"+c.prefix+name)
	if err == nil {
		c.whole.Store(hash, true)
		_, err = c.git(ctx, "update-ref", c.prefix+name, hash)
		return hash, true, err
	}
	if earlier, _ := c.find(ctx, name); earlier != "" {
		return earlier, false, nil
	}
	return "", false, err
}

// list returns the hashes of the remote's parcels whose names match a pattern, by name.
func (c *courier) list(ctx context.Context, pattern string) (map[string]string, error) {
	listing, err := c.git(ctx, "ls-remote", "--", c.remote, c.prefix+pattern)
	parcels := map[string]string{}
	for line := range strings.Lines(listing) {
		if hash, name, ours := strings.Cut(strings.TrimSpace(line), "\t"+c.prefix); ours {
			parcels[name] = hash
		}
	}
	return parcels, err
}

// find returns the hash of the remote's parcel of this name, or "".
func (c *courier) find(ctx context.Context, name string) (string, error) {
	parcels, err := c.list(ctx, name)
	return parcels[name], err
}

// open reads a parcel's note, and fetches it with its trees if it is not here.
func (c *courier) open(ctx context.Context, hash string, note any) error {
	if len(hash) != 40 || strings.Trim(hash, "0123456789abcdef") != "" {
		return fmt.Errorf("%q is not the hash of a parcel", hash)
	}
	if err := c.fetch(ctx, hash); err != nil {
		return err
	}
	_, encoded, err := c.repo.Unwrap(plan.ObjectID(hash))
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, note)
}

// fetch leaves it to git to see what is missing: a fetch that was cut short can
// have left a parcel's note without its trees.
func (c *courier) fetch(ctx context.Context, hash string) error {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	if _, here := c.whole.Load(hash); here {
		return nil
	}
	_, err := c.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", c.remote, hash+":"+c.prefix+"fetched/"+hash)
	if err == nil {
		c.whole.Store(hash, true)
	}
	return err
}

// sweep deletes all of the job's refs from the remote.
func (c *courier) sweep(ctx context.Context) error {
	parcels, err := c.list(ctx, "*")
	var refs []string
	for name := range parcels {
		refs = append(refs, ":"+c.prefix+name)
	}
	for batch := range slices.Chunk(refs, 500) {
		if err == nil {
			_, err = c.git(ctx, append([]string{"push", "--quiet", "--", c.remote}, batch...)...)
		}
	}
	return err
}

// CheckRemote returns the remote as workers are to be told of it, once it has answered.
func CheckRemote(ctx context.Context, remote string) (string, error) {
	if parsed, err := url.Parse(remote); err == nil && parsed.User != nil {
		if _, secret := parsed.User.Password(); secret || strings.HasPrefix(parsed.Scheme, "http") {
			return "", api.Usagef("--remote holds credentials, which Temporal would record; give each machine a credential helper or an SSH key")
		}
	}
	if _, err := os.Stat(remote); err == nil {
		remote, _ = filepath.Abs(remote) // a relative path means nothing to a worker
	}
	ctx, cancel := context.WithTimeout(ctx, ReachWithin)
	defer cancel()
	// GIT_DIR hides the project's own remotes, whose names the workers do not know.
	git := gitcmd.Git{AsUser: true, Env: []string{"GIT_DIR=" + os.DevNull, "GIT_TERMINAL_PROMPT=0"}, Settings: []string{"protocol.ext.allow=never"}}
	if _, err := git.Run(ctx, "", "ls-remote", "--", remote, "refs/reeve/none"); err != nil {
		return "", fmt.Errorf("cannot reach the remote %s: %w; give the URL of a git repository that you and the workers can push to", remote, err)
	}
	return remote, nil
}
