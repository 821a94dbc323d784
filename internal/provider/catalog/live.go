package catalog

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/httpc"
)

const (
	usualSource = "https://models.dev"
	maxDownload = 64 << 20
	// lookTime bounds a download that a request is waiting for, and refreshTime one that the user asked for.
	lookTime, refreshTime = 10 * time.Second, 2 * time.Minute
	// A download answers for every unknown model for keepFor, and a failure of one for waitAfterFailure.
	keepFor, waitAfterFailure = 24 * time.Hour, time.Hour
)

// Live is the built-in table together with a copy of models.dev in the cache.
// Only [Live.Update] and [Live.Refresh] use the network. It is safe for concurrent use.
type Live struct {
	// URL, Path and NoFetch are OPENCODE_MODELS_URL, OPENCODE_MODELS_PATH and OPENCODE_DISABLE_MODELS_FETCH.
	URL, Path string
	NoFetch   bool
	// Dir holds the copy. If it is empty, there is only the built-in table.
	Dir string
	Do  func(*http.Request) (*http.Response, error)

	loaded   sync.Once
	tables   atomic.Pointer[[]Table] // the newest first
	updating sync.Mutex
	problem  error // of this process's attempt to update
	tried    time.Time
}

// Lookup returns one model, from the newest table that has it.
func (l *Live) Lookup(provider, id string) (Model, bool) {
	for _, t := range l.all() {
		if m, ok := t.Lookup(provider, id); ok {
			return m, true
		}
	}
	return Model{}, false
}

// For returns the newest table that has the provider.
func (l *Live) For(provider string) Table {
	for _, t := range l.all() {
		if _, ok := t.Default(provider); ok {
			return t
		}
	}
	return ""
}

func (l *Live) source() string {
	return cmp.Or(l.Path, strings.TrimSuffix(strings.TrimRight(cmp.Or(l.URL, usualSource), "/"), "/api.json")+"/api.json")
}

// file returns where the copy is kept. Each source has its own.
func (l *Live) file() string {
	return filepath.Join(l.Dir, fmt.Sprintf("models-%.4x.tsv", sha256.Sum256([]byte(l.source()))))
}

func (l *Live) all() []Table {
	l.loaded.Do(func() {
		l.tables.Store(&[]Table{BuiltIn()})
		if l.Dir == "" {
			return
		}
		if l.Path != "" && filesys.StampOf(l.Path).Modified != filesys.StampOf(l.file()).Modified {
			_, _ = l.download(context.Background()) // Update reports a fault, once a model is missing
			return
		}
		l.load()
	})
	return *l.tables.Load()
}

// load reads the copy. One that is missing, damaged or in another format is as good as none.
func (l *Live) load() bool {
	data, _ := os.ReadFile(l.file())
	whole := strings.HasPrefix(string(data[:min(len(data), len(heading))]), heading) && data[len(data)-1] == '\n'
	if whole {
		l.use(Table(data))
	}
	return whole
}

// use puts a copy first, unless it is of models.dev and this release is newer.
func (l *Live) use(copied Table) {
	if l.URL+l.Path == "" && copied.Date() < BuiltIn().Date() {
		l.tables.Store(&[]Table{BuiltIn(), copied})
	} else {
		l.tables.Store(&[]Table{copied, BuiltIn()})
	}
}

// Update is for when a model or a price is missing. It downloads the catalogue,
// unless that is switched off or any reeve has tried lately.
func (l *Live) Update(ctx context.Context) error {
	l.all()
	l.updating.Lock()
	defer l.updating.Unlock()
	if l.Dir == "" || l.NoFetch && l.Path == "" || time.Since(l.tried) < waitAfterFailure {
		return l.problem
	}
	failed := l.file() + ".failed"
	if l.Path == "" && (time.Since(filesys.StampOf(l.file()).Time()) < keepFor && l.load() || time.Since(filesys.StampOf(failed).Time()) < waitAfterFailure) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	if _, err := l.download(limited); ctx.Err() == nil {
		l.tried, l.problem = time.Now(), err
	}
	if l.problem != nil && l.Path == "" {
		_ = filesys.Replace(failed, nil, 0o600) // without it, the next run tries again
	}
	return l.problem
}

// Refresh downloads the catalogue now, and returns it.
func (l *Live) Refresh(ctx context.Context) (Table, error) {
	if l.NoFetch && l.Path == "" {
		return "", errors.New("OPENCODE_DISABLE_MODELS_FETCH forbids downloading the catalogue; unset it, or name a copy of api.json in OPENCODE_MODELS_PATH")
	}
	l.all()
	ctx, cancel := context.WithTimeout(ctx, refreshTime)
	defer cancel()
	return l.download(ctx)
}

// download reads the source, puts it to use and keeps a copy.
func (l *Live) download(ctx context.Context) (Table, error) {
	changed := filesys.StampOf(l.Path).Time()
	api, err := l.Read(ctx)
	var table Table
	if err == nil {
		table, err = Convert(api, func(string) bool { return true })
	}
	if err != nil {
		shown := l.Path
		if u, bad := url.Parse(l.source()); shown == "" && bad == nil {
			shown = u.Redacted()
		}
		return "", fmt.Errorf("the catalogue could not be read from %s: %w", cmp.Or(shown, "OPENCODE_MODELS_URL"), err)
	}
	l.use(table)
	err = filesys.Replace(l.file(), []byte(table), 0o600)
	if err == nil && l.Path != "" {
		err = os.Chtimes(l.file(), changed, changed) // so that any other version of the file is noticed
	}
	return table, err
}

// Read returns the source as it is.
func (l *Live) Read(ctx context.Context) ([]byte, error) {
	body, err := l.open(ctx)
	if err != nil {
		return nil, httpc.Cause(err)
	}
	defer body.Close()
	return filesys.ReadAtMost(body, maxDownload)
}

func (l *Live) open(ctx context.Context) (io.ReadCloser, error) {
	if l.Path != "" {
		return os.Open(l.Path)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, l.source(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "reeve")
	req.Header.Set("Accept-Encoding", "gzip") // a tenth of the size
	resp, err := l.Do(req)
	switch {
	case err != nil:
		return nil, err
	case resp.StatusCode != http.StatusOK:
		return nil, errors.Join(errors.New("it answered "+resp.Status), resp.Body.Close())
	case resp.Header.Get("Content-Encoding") != "gzip":
		return resp.Body, nil
	}
	unzipped, err := gzip.NewReader(resp.Body)
	if err != nil {
		return nil, errors.Join(err, resp.Body.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{unzipped, resp.Body}, nil
}
