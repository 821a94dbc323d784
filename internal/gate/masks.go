package gate

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// maskLifetime is how long a copy that no command was shown is kept.
const maskLifetime = 7 * 24 * time.Hour

func (g *Gate) masksFolder() string { return filepath.Join(g.Config.Paths.Cache, "masks") }

// keep stores content for the sandbox to show in place of a file, under its hash.
func (g *Gate) keep(content []byte, mode os.FileMode) (string, error) {
	dir := g.masksFolder()
	path := fmt.Sprintf("%s/%.16x-%o", dir, sha256.Sum256(content), mode)
	if kept(path) {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp(dir, "new")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	if err := os.WriteFile(temp+"/copy", content, mode); err != nil {
		return "", err
	}
	return path, os.Rename(temp+"/copy", path)
}

// kept reports whether a copy is still there, and renews it if it is getting old.
func kept(path string) bool {
	info, err := os.Stat(path)
	if now := time.Now(); err == nil && now.Sub(info.ModTime()) > maskLifetime/2 {
		err = os.Chtimes(path, now, now)
	}
	return err == nil
}

// SweepMasks deletes the copies that no command has needed for days. One that is needed again is made again.
func (g *Gate) SweepMasks() {
	entries, _ := os.ReadDir(g.masksFolder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maskLifetime {
			_ = os.RemoveAll(filepath.Join(g.masksFolder(), entry.Name())) // the next sweep tries again
		}
	}
}
