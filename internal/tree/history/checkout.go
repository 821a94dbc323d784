package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/sys/gitcmd"
	"github.com/reeve/reeve/internal/tree"
)

// version is the content that a checkout would give a file.
type version struct {
	hash    tree.Hash
	size    int64
	content content
}

// checkOut calls visit with the committed version of each wanted file. All is the whole commit.
//
// Git writes them in an empty folder, from an index of their own. It then takes the
// attributes from the commit, and not from the files that the change may have edited.
func (r repository) checkOut(ctx context.Context, s settings, all []file, wanted []*file, visit func(*file, version)) error {
	if len(wanted) == 0 {
		return nil
	}
	scratch, err := os.MkdirTemp("", "reeve-base-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := r.confine(scratch, s); err != nil {
		return err
	}
	var index, names strings.Builder
	for _, f := range all {
		if path.Base(f.name) == ".gitattributes" {
			fmt.Fprintf(&index, "%s %s\t%s\x00", f.mode, f.id, f.name)
		}
	}
	for _, f := range wanted {
		fmt.Fprintf(&index, "%s %s\t%s\x00", f.mode, f.id, f.name)
		names.WriteString(f.name + "\x00")
	}
	if _, err := r.run(ctx, index.String(), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	filters, err := r.filtersOf(ctx, names.String(), s.filters)
	if err != nil {
		return err
	}
	// With --temp git makes up the names, so no link or clash of cases can redirect a write.
	output, err := r.run(ctx, names.String(), "checkout-index", "--temp", "-z", "--stdin")
	if err != nil {
		return fmt.Errorf("cannot read the old versions of the changed files; "+
			"in a partial clone, fetch them by running git diff against the base: %w", err)
	}
	written := gitcmd.Records(output) // each is the made-up name, a tab, and the real one
	if len(written) != len(wanted) {
		return fmt.Errorf("git checked out %d of %d files", len(written), len(wanted))
	}
	for i, f := range wanted {
		temp, _, _ := strings.Cut(written[i], "\t")
		was, err := readVersion(filepath.Join(scratch, temp), f.path)
		if err != nil {
			return err
		}
		if filters[f.name] != "" && f.mode != modeLink {
			was = r.filtered(was, filters[f.name], f.path)
		}
		visit(f, was)
	}
	return nil
}

// confine makes git work in a scratch folder, and switches off its filters.
func (r *repository) confine(scratch string, s settings) (err error) {
	// A split index would keep its other half in the repository.
	r.overrides = []string{"core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"}
	r.scratch, err = filepath.Abs(scratch)
	return cmp.Or(err, r.switchOff(s))
}

// filtersOf returns the filter of each named file that has a configured one.
func (r repository) filtersOf(ctx context.Context, names string, configured []string) (map[string]string, error) {
	if len(configured) == 0 {
		return nil, nil
	}
	output, err := r.run(ctx, names, "check-attr", "--cached", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for answer := range slices.Chunk(gitcmd.Records(output), 3) { // the name, "filter" and the value
		if len(answer) == 3 && slices.Contains(configured, answer[2]) {
			filters[answer[0]] = answer[2]
		}
	}
	return filters, err
}

// readVersion reads the file at temp, which is the old version of name.
func readVersion(temp, name string) (version, error) {
	entry, bytes, err := tree.Read(temp)
	if err != nil || entry.Size <= tree.MaxHashed {
		return version{entry.Hash, entry.Size, func() ([]byte, error) { return bytes, nil }}, err
	}
	sum := sha256.New()
	err = copyFile(sum, temp)
	return version{tree.Hash(sum.Sum(nil)), entry.Size, tooLarge(name)}, err
}

func tooLarge(name string) content {
	return unavailable(fmt.Errorf("the old version of %q is over the limit of %d MiB", name, tree.MaxHashed>>20))
}

func unavailable(why error) content { return func() ([]byte, error) { return nil, why } }
