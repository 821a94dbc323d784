package store

import (
	"bufio"
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
)

// TestMain fixes the seed, so that a failure is never a fluke. -rapid.seed=0 draws a new one.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid declares it
	os.Exit(m.Run())
}

// sample is a data folder as a killed process leaves it: the last session, and the end of the one before, are only in the log.
type sample struct {
	database, log []byte
	texts         map[string][]string // by session, as texts gives them
}

func say(w *Writer, words string) {
	m := chat.NewMessage(chat.User, chat.Part{Type: chat.TextPart, Text: words})
	must(w.Commit(Update{Events: []chat.Event{chat.MessageEvent.New(m), note.New(1)}}))
}

func newSample(t testing.TB) sample {
	dir := t.TempDir()
	s := must(Open(dir))
	defer s.Close()
	converse := func(id, parent string) *Writer {
		w := must(s.Create(chat.Session{ID: id, ParentID: parent, Project: "/project", Title: "About " + id}, Update{}))
		for i := range 8 {
			say(w, fmt.Sprint(id, " says ", i, strings.Repeat(" more", i*i*i*5))) // from a few bytes to a few pages
		}
		w.Release()
		return w
	}
	converse("ses_top", "")
	converse("ses_deleted", "")
	converse("ses_child", "ses_top")
	converse("ses_archived", "")
	open := converse("ses_open", "")
	err := errors.Join(s.Archive(time.Now(), "ses_archived"), s.Delete("ses_deleted"), s.AddLesson("/project", "Run make first", "build"),
		s.Vouch("digest"), s.Post("ses_top", Item{Key: "waiting"}), s.script("PRAGMA wal_checkpoint(TRUNCATE)"))
	if err != nil {
		t.Fatal(err)
	}
	say(open, "ses_open goes on")
	converse("ses_last", "")
	path := filepath.Join(dir, fileName)
	return sample{must(os.ReadFile(path)), must(os.ReadFile(path + "-wal")), texts(s)}
}

// texts returns what each session that a listing leads to has said.
func texts(s *Store) map[string][]string {
	all := map[string][]string{}
	for _, top := range must(s.List(Query{Archived: true})) {
		for _, info := range must(s.Family(top.ID)) {
			all[info.ID] = []string{}
			for _, e := range must(s.Path(info.ID)) {
				if m, ok := chat.MessageEvent.Of(e); ok {
					all[info.ID] = append(all[info.ID], m.Text())
				}
			}
		}
	}
	return all
}

func (s sample) write(dir string) string {
	path := filepath.Join(dir, fileName)
	must(0, errors.Join(os.WriteFile(path, s.database, 0o600), os.WriteFile(path+"-wal", s.log, 0o600)))
	return dir
}

// closed returns the sample as it is once its log has been written back.
func (s sample) closed(t testing.TB) sample {
	dir := s.write(t.TempDir())
	must(0, must(Open(dir)).Close())
	return sample{database: must(os.ReadFile(filepath.Join(dir, fileName))), texts: s.texts}
}

func spoil(content []byte, offset, length int) []byte {
	content = bytes.Clone(content)
	copy(content[offset:], bytes.Repeat([]byte("y\n"), length/2))
	return content
}

func (s sample) with(database []byte) sample { return sample{database, s.log, s.texts} }

// salvage expects damage in dir, salvages, and returns what the sessions then say.
func salvage(t *testing.T, dir string) (api.Salvaged, map[string][]string) {
	t.Helper()
	_, err := Check(t.Context(), dir, time.Minute)
	if !errors.As(err, new(*DamagedError)) {
		t.Fatalf("the check gave %v", err)
	}
	before := must(os.ReadFile(filepath.Join(dir, fileName)))
	report := must(Salvage(t.Context(), dir, SalvageOptions{Project: "/here"}))
	if !bytes.Equal(must(os.ReadFile(report.Kept)), before) {
		t.Error("the damaged file was not kept as it was")
	}
	if complete, err := Check(t.Context(), dir, 0); err != nil || !complete {
		t.Fatalf("after the salvage, the check gave %v", err)
	}
	s := must(Open(dir))
	defer s.Close()
	return report, texts(s)
}

func TestDamageThatSparesEveryRow(t *testing.T) {
	live := newSample(t)
	whole := live.closed(t)
	for name, damaged := range map[string]sample{
		"header":             whole.with(spoil(whole.database, 0, 100)),
		"format number":      whole.with(spoil(whole.database, 60, 4)),
		"schema":             whole.with(spoil(whole.database, 100, filePageSize-100)),
		"pointer map":        whole.with(spoil(whole.database, filePageSize, filePageSize)),
		"index":              whole.with(spoil(whole.database, 3*filePageSize, filePageSize)),
		"root of the events": whole.with(spoil(whole.database, 7*filePageSize, filePageSize)),
		"header of the log":  {live.database, spoil(live.log, 0, 24), live.texts},
		"frame of the log":   {live.database, spoil(live.log, logHeaderSize+100, 100), live.texts},
	} {
		t.Run(name, func(t *testing.T) {
			dir := damaged.write(t.TempDir())
			report, saved := salvage(t, dir)
			allWhole := report.Whole == len(saved) && len(report.Partial)+len(report.Lost) == 0
			if !maps.EqualFunc(saved, whole.texts, slices.Equal) || !allWhole {
				t.Errorf("saved %v, and reported %+v", slices.Sorted(maps.Keys(saved)), report)
			}
			s := open(t, dir)
			inbox := must(must(s.Acquire("ses_top")).Inbox())
			if len(must(s.SearchLessons("/project", []string{"make"}, 1))) != 1 || !must(s.Vouched("digest")) || len(inbox) != 1 {
				t.Error("a lesson, a receipt or the inbox is lost")
			}
		})
	}
}

func TestASessionWhoseRowIsLostIsRebuilt(t *testing.T) {
	whole := newSample(t).closed(t)
	dir := whole.with(spoil(whole.database, 2*filePageSize, filePageSize)).write(t.TempDir())
	report, saved := salvage(t, dir)
	if !maps.EqualFunc(saved, whole.texts, slices.Equal) || len(report.Partial) != len(saved) || !report.Partial[0].Rebuilt {
		t.Errorf("saved %v, and reported %+v", slices.Sorted(maps.Keys(saved)), report)
	}
	child := must(open(t, dir).Session("ses_child"))
	if child.ParentID != "ses_top" || child.Project != "/project" || child.Title != "ses_child says 0" {
		t.Errorf("the child is %+v", child)
	}
}

// Whatever the damage, it is found or harmless, nothing is made up, and no loss goes unreported.
func TestAnyDamage(t *testing.T) {
	whole := newSample(t).closed(t)
	rapid.Check(t, func(rt *rapid.T) {
		database := bytes.Clone(whole.database)
		offset := 512 * rapid.IntRange(1, len(database)/512-1).Draw(rt, "sector")
		part := database[offset:min(len(database), offset+512*rapid.IntRange(1, 40).Draw(rt, "sectors"))]
		switch rapid.SampledFrom([]string{"zeros", "noise", "truncation"}).Draw(rt, "kind") {
		case "zeros":
			clear(part)
		case "noise":
			_, _ = rand.NewChaCha8([32]byte{}).Read(part)
		case "truncation":
			database = database[:offset]
		}
		dir := whole.with(database).write(t.TempDir())
		report := must(Salvage(t.Context(), dir, SalvageOptions{}))
		s := must(Open(dir))
		defer s.Close()
		saved := texts(s)
		for id, now := range saved {
			was := whole.texts[id]
			reported := slices.ContainsFunc(report.Partial, func(s api.SalvagedSession) bool { return s.ID == id })
			kept := slices.DeleteFunc(slices.Clone(was), func(text string) bool { return !slices.Contains(now, text) })
			if !slices.Equal(now, was) && !reported || was != nil && !slices.Equal(now, kept) {
				rt.Fatalf("%s has %d of %d messages; %+v", id, len(now), len(was), report)
			}
		}
		if report.Damage == "" && len(saved) != len(whole.texts) {
			rt.Fatalf("%d sessions are left, and no damage was found", len(saved))
		}
	})
}

func TestACallThatMeetsDamageSaysSo(t *testing.T) {
	whole := newSample(t).closed(t)
	lastPage := bytes.LastIndex(whole.database, []byte(` more"`))
	for name, database := range map[string][]byte{
		"header": spoil(whole.database, 0, 100), "sessions": spoil(whole.database, 2*filePageSize, 20000),
		"truncation": whole.database[:len(whole.database)/2], "end of a value": spoil(whole.database, lastPage, 200),
	} {
		s := Opening(whole.with(database).write(t.TempDir()))
		var err error
		for id := range whole.texts {
			_, failure := s.Path(id)
			err = errors.Join(err, failure)
		}
		if !errors.As(err, new(*DamagedError)) || strings.Contains(err.Error(), "disk has room") {
			t.Errorf("%s: %v", name, err)
		}
		_ = s.Close()
	}
}

func TestSalvageLeavesAnotherProcessAlone(t *testing.T) {
	const dirVariable = "TEST_OPEN_DATA_FOLDER"
	if dir := os.Getenv(dirVariable); dir != "" {
		s := open(t, dir)
		fmt.Println("open")
		_, _ = io.ReadAll(os.Stdin)
		say(must(s.Acquire("ses_last")), "said meanwhile")
		return
	}
	whole := newSample(t).closed(t)
	dir := whole.with(spoil(whole.database, 5*filePageSize, filePageSize)).write(t.TempDir())
	other := exec.Command(os.Args[0], "-test.run=^TestSalvageLeavesAnotherProcessAlone$")
	other.Env = append(os.Environ(), dirVariable+"="+dir)
	input, output := must(other.StdinPipe()), must(other.StdoutPipe())
	must(0, other.Start())
	must(bufio.NewReader(output).ReadString('\n'))
	_, err := Salvage(t.Context(), dir, SalvageOptions{})
	if err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", other.Process.Pid)) {
		t.Errorf("the salvage gave %v", err)
	}
	must(0, errors.Join(input.Close(), other.Wait()))
	_, saved := salvage(t, dir)
	if !slices.Contains(saved["ses_last"], "said meanwhile") {
		t.Error("what the other process wrote is lost")
	}
}

func TestASalvageThatWasCutOffIsFinished(t *testing.T) {
	whole := newSample(t).closed(t)
	half := slices.Concat([]byte(underway), whole.database[len(underway):len(whole.database)/2])
	dir := whole.with(half).write(t.TempDir())
	work := filepath.Join(dir, fileName+".salvage")
	must(0, os.Mkdir(work, 0o700))
	whole.write(work)
	report := must(Salvage(t.Context(), dir, SalvageOptions{}))
	if !report.Resumed || !maps.EqualFunc(texts(open(t, dir)), whole.texts, slices.Equal) {
		t.Errorf("reported %+v", report)
	}
}

func TestEveryTableIsSalvaged(t *testing.T) {
	var want, got []string
	for _, table := range tables() {
		got = append(got, table.name+": "+table.columns)
	}
	const query = `SELECT t.name || ': ' || group_concat(c.name, ', ' ORDER BY cid) FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' GROUP BY t.name ORDER BY t.name`
	must(0, open(t, t.TempDir()).read(query, nil, func(rows *sql.Rows) error {
		want = append(want, "")
		return rows.Scan(&want[len(want)-1])
	}))
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("salvage knows %q, and the database has %q", got, want)
	}
}

func FuzzPages(f *testing.F) {
	live := newSample(f)
	f.Add(live.database[2*filePageSize:5*filePageSize], live.log[:logHeaderSize+frameHeaderSize+filePageSize])
	f.Fuzz(func(t *testing.T, pages, log []byte) {
		file := pageFile{file: bytes.NewReader(pages), log: bytes.NewReader(log)}
		file.logView, _ = readLog(bytes.NewReader(log))
		file.pages = uint32(len(pages)/filePageSize + 1)
		file.freePages()
		for number := range file.pages + 1 {
			records, _ := file.records(number)
			for _, r := range records {
				fitting := slices.DeleteFunc(tables(), func(t table) bool { return !t.holds(r) })
				if len(fitting) > 1 {
					t.Fatalf("%v fits several tables", r)
				}
			}
		}
	})
}
