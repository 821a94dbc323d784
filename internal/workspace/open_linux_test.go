package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOpeningWithoutOpenat2FollowsNoLink(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.WriteFile(dir+"/file", nil, 0o600), os.Symlink("file", dir+"/link"), os.Symlink(".", dir+"/here")); err != nil {
		t.Fatal(err)
	}
	for name, opens := range map[string]bool{"file": true, "link": false, "here/file": false} {
		fd, err := openStepwise(dir+"/"+name, unix.O_RDONLY)
		if err == nil {
			_ = unix.Close(fd)
		}
		if (err == nil) != opens {
			t.Errorf("%s: %v", name, err)
		}
	}
}
