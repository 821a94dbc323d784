package config

import (
	"errors"
	"os"
	"testing"

	"github.com/reeve/reeve/internal/sys/filesys"
)

func TestSaveFollowsOnlyALinkToAFile(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(dir+"/kept", nil, 0o600), os.Symlink("kept", dir+"/linked"), os.Symlink("missing", dir+"/dangling"),
		save(dir+"/linked", []byte("new")), save(dir+"/dangling", []byte("new")),
	)
	if content, _ := os.ReadFile(dir + "/kept"); err != nil || string(content) != "new" {
		t.Errorf("the link's target holds %q; error %v", content, err)
	}
	if filesys.Exists(dir + "/missing") {
		t.Error("a dangling link had a file made where it leads")
	}
}
