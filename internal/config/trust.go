package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// TrustedFolder is a project that the user has trusted.
type TrustedFolder struct {
	Path  string    `json:"path"`
	Since time.Time `json:"since"`
}

// trustRecord holds a hash of each entry that the user approved, so that taking
// an entry out of the project does not ask again, and adding or changing one does.
type trustRecord struct {
	Version int       `json:"version,omitempty"`
	Since   time.Time `json:"since"`
	Entries []string  `json:"entries"`
}

const trustVersion = 1

// excuses reports whether the record holds although it lacks a claim, because it could not have had it.
// A hook then still does not run. An agent's rules were in force, and stay so while its file is unchanged.
func (r trustRecord) excuses(c claim) bool {
	return r.Version == 0 && c.late && (c.hook || filesys.StampOf(c.file).Time().Before(r.Since.Add(time.Second)))
}

func trustFile(p api.Paths) string { return filepath.Join(p.Data, "trust.json") }

// trustedRoot returns the folder that trust is recorded for. A repository's worktrees share that of its main checkout.
func trustedRoot(p api.Paths) string { return cmp.Or(p.Checkout, p.Root) }

// inCheckout returns the main checkout's counterpart of a file in the project.
func inCheckout(p api.Paths, file string) string {
	if rest, inside := strings.CutPrefix(file, p.Root+"/"); inside {
		return filepath.Join(trustedRoot(p), rest)
	}
	return file
}

// applyTrust decides whether the project is trusted, and if not, takes out of
// its layers whatever needs trust.
func (l *loader) applyTrust() {
	claims := l.review()
	for _, c := range claims {
		sum := sha256.Sum256([]byte(inCheckout(l.Paths, c.file) + "\x00" + c.label + "\x00" + c.content))
		l.approvals = append(l.approvals, hex.EncodeToString(sum[:16]))
	}
	var record trustRecord
	forRun, known := l.Trusted, false
	if !forRun {
		records, err := readTrust(l.Paths)
		l.check(err)
		record, known = records[trustedRoot(l.Paths)]
		slices.Sort(record.Entries)
		l.Trusted = known
	}
	for i, c := range claims {
		_, approved := slices.BinarySearch(record.Entries, l.approvals[i])
		switch approved = approved || forRun; {
		case !approved && !record.excuses(c):
			l.Trusted = false
		case c.hook && approved:
			l.reviewed = append(l.reviewed, c.file+c.content)
		case c.hook:
			l.Withheld = append(l.Withheld, c.label)
		}
	}
	why := "your trust does not cover everything in this folder"
	if !l.Trusted {
		l.Withheld, why = nil, "this folder is not trusted"
		if l.withhold(claims); known {
			why = "this folder's settings changed since you trusted it"
		}
	}
	if len(l.Withheld) > 0 {
		l.Warnings = append(l.Warnings, why+", so these are left out: "+text.List(l.Withheld, 12)+". To use them, run `reeve trust`, or pass --trust")
	}
}

const untrusted = "it needs trust; run `reeve trust`"

func (l *loader) withhold(claims []claim) {
	drop, listed := map[*syntax.Node]bool{}, map[string]bool{}
	for _, c := range claims {
		drop[c.node] = true
		if c.node != nil {
			c.notes = append(c.notes, overruled{c.node.Pos, c.node.Key})
		}
		for _, key := range c.notes {
			l.Others.overrule(key.at, key.name, untrusted)
		}
		if !listed[c.label] {
			listed[c.label], l.Withheld = true, append(l.Withheld, c.label)
		}
	}
	for _, layer := range l.layers {
		if layer.project {
			if layer.hooks != nil {
				l.Others.overrule(Pos{File: layer.hooks.File}, "hooks", untrusted)
				layer.hooks.Filter(func(event *syntax.Node) bool { return event.Key == "PreToolUse" }) // decodeHooks turns these into asks
			}
			layer.root.Walk(func(n *syntax.Node) { n.Filter(func(item *syntax.Node) bool { return !drop[item] }) })
		}
	}
	l.scripts = slices.DeleteFunc(l.scripts, func(s script) bool { return s.project })
	l.withholdKeys()
}

func readTrust(p api.Paths) (map[string]trustRecord, error) {
	root, err := readJSON(trustFile(p))
	if root == nil || err != nil {
		return nil, err
	}
	var records map[string]trustRecord
	if json.Unmarshal(root.JSON(), &records) != nil {
		return nil, root.Errorf("delete it, and trust your projects again", "this is not a list of trusted folders")
	}
	for folder, record := range records {
		if record.Version > trustVersion {
			return nil, root.Errorf("upgrade reeve", "a newer reeve recorded your trust in %s", folder)
		}
	}
	return records, nil
}

// SaveTrust records that the user trusts the project as c found it. Load the
// settings again to get what was withheld.
func (c *Config) SaveTrust() error {
	records, err := readTrust(c.Paths)
	if err != nil {
		return err
	}
	// Earlier approvals stay: they may belong to another folder or branch of the project.
	entries := slices.Concat(records[trustedRoot(c.Paths)].Entries, c.approvals)
	slices.Sort(entries)
	record := trustRecord{Version: trustVersion, Since: time.Now().UTC().Truncate(time.Second), Entries: slices.Compact(entries)}
	return updateFile(trustFile(c.Paths), func(all map[string]any) { all[trustedRoot(c.Paths)] = record })
}

// TrustedSince returns when the user last trusted the project, or the zero time.
func (c *Config) TrustedSince() time.Time {
	records, _ := readTrust(c.Paths) // loading the settings has reported a fault
	return records[trustedRoot(c.Paths)].Since
}

// RevokeTrust forgets that the user trusts the project whose root is folder.
func RevokeTrust(p api.Paths, folder string) error {
	return updateFile(trustFile(p), func(all map[string]any) { delete(all, folder) })
}

// TrustedFolders lists the projects that the user has trusted, by path.
func TrustedFolders(p api.Paths) ([]TrustedFolder, error) {
	records, err := readTrust(p)
	folders := []TrustedFolder{}
	for path, record := range records {
		folders = append(folders, TrustedFolder{Path: path, Since: record.Since})
	}
	slices.SortFunc(folders, func(a, b TrustedFolder) int { return strings.Compare(a.Path, b.Path) })
	return folders, err
}
