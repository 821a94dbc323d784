package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/wait"
)

// SalvageOptions configure [Salvage].
type SalvageOptions struct {
	// Project takes the sessions whose own project is no longer known.
	Project string
	// DryRun only reports.
	DryRun bool
	// Patience is how long to wait for other processes to close the database.
	Patience time.Duration
}

// underway stands in place of the database's header while its content is replaced.
const underway = "reeve is salvaging this database\n"

// Salvage reads all of the database in dir. If it is damaged, Salvage replaces it
// with one that holds what could be read, and keeps a copy of it beside that.
//
// It fails while another process has the database open, and one that starts
// meanwhile waits. The calling process must have no [Store] on dir, since closing
// a file ends all of a process's locks on it. After a crash, call it again.
func Salvage(ctx context.Context, dir string, o SalvageOptions) (report api.Salvaged, err error) {
	path := filepath.Join(dir, fileName)
	report = api.Salvaged{Partial: []api.SalvagedSession{}, Lost: []api.SalvagedSession{}}
	if !filesys.Exists(path) {
		return report, nil
	}
	locks, err := openLocks(dir)
	if err != nil {
		return report, explain(path, err)
	}
	defer locks.file.Close()
	_, err = locks.setup() // one salvage at a time
	if err != nil {
		return report, explain(path, err)
	}
	_, err = Check(ctx, dir, 0)
	damage, damaged := errors.AsType[*DamagedError](err)
	if !damaged {
		return report, err
	}
	report.Damage = damage.Cause.Error()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return report, explain(path, err)
	}
	defer file.Close()
	if !o.DryRun {
		// With WAL, every process that has the database open holds a lock on it. Without, only its sessions' locks tell.
		err = lockAlone(ctx, o.Patience, file, locks.file)
		if err != nil {
			return report, err
		}
		defer locks.file.Close() // before the database, so that whoever waits for that finds its session free
	}
	err = replaceDamaged(ctx, file, o, &report)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot salvage %s: %w; it needs free room of about twice that file's size, and can be run again", path, err)
	}
	return report, err
}

// lockAlone locks all of each file, as soon as no other process has a lock on any of it.
func lockAlone(ctx context.Context, patience time.Duration, files ...*os.File) error {
	deadline := time.Now().Add(patience)
	for len(files) > 0 {
		fd, lock := files[0].Fd(), unix.Flock_t{Type: unix.F_WRLCK}
		err := unix.FcntlFlock(fd, unix.F_SETLK, &lock)
		switch {
		case err == nil:
			files = files[1:]
			continue
		case !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES):
			return fmt.Errorf("cannot lock %s: %w", files[0].Name(), err)
		case time.Now().After(deadline):
			holder := "another process"
			if unix.FcntlFlock(fd, unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK && lock.Pid > 0 {
				holder = fmt.Sprint("process ", lock.Pid)
			}
			return fmt.Errorf("%s has the session database open, so nothing was changed; end it, and then salvage again", holder)
		}
		if !wait.Sleep(ctx, 20*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// replaceDamaged builds the fresh database in a folder beside the file, copies the file aside, and then installs.
func replaceDamaged(ctx context.Context, file *os.File, o SalvageOptions, report *api.Salvaged) error {
	work := file.Name() + ".salvage"
	start := make([]byte, len(underway))
	_, _ = file.ReadAt(start, 0) // a file that is too short is not underway
	// While the old log is still there, so is the old content, and others may have added to it.
	log, err := os.Stat(file.Name() + "-wal")
	logged := err == nil && log.Size() > 0
	report.Resumed = string(start) == underway && !logged && filesys.Exists(filepath.Join(work, fileName))
	if report.Resumed {
		report.Damage = "an earlier salvage was cut off"
		if o.DryRun {
			return nil
		}
		return install(file, work)
	}
	err = os.RemoveAll(work)
	if err == nil {
		err = rebuild(ctx, file, work, o.Project, report)
	}
	if err == nil && !o.DryRun {
		report.Kept, err = keepCopy(file)
	}
	if err != nil || o.DryRun {
		return errors.Join(err, os.RemoveAll(work))
	}
	return install(file, work)
}

// rebuild makes a database in the folder work from what can be read of file and its log.
func rebuild(ctx context.Context, file *os.File, work, project string, report *api.Salvaged) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	filePages := uint32((info.Size() + filePageSize - 1) / filePageSize)
	trusted, beyond := pageFile{file: file}, pageFile{file: file}
	log, err := os.Open(file.Name() + "-wal")
	if err == nil {
		defer log.Close()
		trusted.log, beyond.log = log, log
		trusted.logView, beyond.logView = readLog(log)
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	trusted.pages = cmp.Or(trusted.pages, filePages)
	numbers := make([]uint32, trusted.pages)
	for i := range numbers {
		numbers[i] = uint32(i + 1)
	}
	fresh, err := Open(work)
	if err != nil {
		return err
	}
	b := &rebuilder{
		fresh: fresh, tables: tables(), report: report, fallbackProject: project,
		sessions: map[int64]row{}, names: map[int64][]string{}, projects: map[int64]string{},
	}
	// Until it is complete it needs no log, which would double the room that it takes.
	err = fresh.script("PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -65536; BEGIN")
	if err == nil {
		err = b.take(ctx, beyond, slices.Sorted(maps.Keys(beyond.offsets))) // first, since it is newer
	}
	if err == nil {
		err = b.take(ctx, trusted, numbers)
	}
	if err == nil {
		err = b.finish()
	}
	if err == nil {
		err = fresh.script("COMMIT; PRAGMA journal_mode = " + journalMode(onNetwork(work)))
	}
	return errors.Join(err, fresh.Close())
}

// keepCopy copies the database and its logs to a new name beside them.
func keepCopy(file *os.File) (kept string, err error) {
	name := file.Name() + ".damaged-" + time.Now().Format("20060102-150405")
	kept = name
	for n := 2; filesys.Exists(kept); n++ {
		kept = fmt.Sprint(name, "-", n)
	}
	err = copyTo(kept, file)
	for _, suffix := range []string{"-wal", "-journal"} {
		log, openErr := os.Open(file.Name() + suffix)
		if openErr == nil {
			err = errors.Join(err, copyTo(kept+suffix, log), log.Close())
		}
	}
	if err != nil {
		for _, suffix := range []string{"", "-wal", "-journal"} {
			_ = os.Remove(kept + suffix) // the original is untouched
		}
		return "", err
	}
	return kept, nil
}

// copyTo leaves zeros for the pages that cannot be read, as on a failing disk. It makes no copy of an empty file.
func copyTo(path string, from *os.File) error {
	const chunk = 1 << 20
	info, err := from.Stat()
	if err != nil || info.Size() == 0 {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffer := make([]byte, chunk)
	for offset := int64(0); err == nil && offset < info.Size(); {
		n, readErr := from.ReadAt(buffer, offset)
		_, err = to.WriteAt(buffer[:n], offset)
		offset += int64(n)
		if readErr != nil {
			offset += filePageSize - offset%filePageSize
		}
	}
	return errors.Join(err, to.Truncate(info.Size()), to.Sync(), to.Close())
}

// install gives file the content of the database in the folder work.
//
// A rename would be simpler, but a process that has opened the file and waits for
// its lock would go on with the old content and the new one's log. Instead the
// header goes first and comes back last, so that nobody uses what lies between.
func install(file *os.File, work string) error {
	fresh, err := os.Open(filepath.Join(work, fileName))
	if err != nil {
		return err
	}
	defer fresh.Close()
	info, err := fresh.Stat()
	if err != nil {
		return err
	}
	write := func(offset, size int64) error {
		_, err := io.Copy(io.NewOffsetWriter(file, offset), io.NewSectionReader(fresh, offset, size))
		return err
	}
	dir := filepath.Dir(file.Name())
	for _, step := range []func() error{
		func() error { return errors.Join(fresh.Sync(), syncFolder(work), syncFolder(dir)) },
		func() error {
			_, err := file.WriteAt([]byte(underway), 0)
			return errors.Join(err, file.Sync())
		},
		func() error {
			name := file.Name()
			return errors.Join(os.RemoveAll(name+"-wal"), os.RemoveAll(name+"-shm"), os.RemoveAll(name+"-journal"), syncFolder(dir))
		},
		func() error {
			return errors.Join(write(fileHeaderSize, info.Size()-fileHeaderSize), file.Truncate(info.Size()), file.Sync())
		},
		func() error { return errors.Join(write(0, fileHeaderSize), file.Sync()) },
	} {
		err := step()
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(work)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = folder.Sync() // some file systems cannot
	return folder.Close()
}
