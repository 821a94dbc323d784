package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/provider/scripted"
	"github.com/reeve/reeve/internal/store"
)

// BenchmarkSoak runs one session through many compactions, whose summaries say
// only "done". Compare the two sizes: memory should be flat, and disk linear.
func BenchmarkSoak(b *testing.B) {
	for name, n := range map[string]int{"1000": 1000, "5000": 5000} {
		b.Run(name, func(b *testing.B) {
			measure(b, func() figures { return soak(b, n) })
		})
	}
}

func soak(b *testing.B, n int) figures {
	p := newProject(b, 500)
	p.window = 40_000
	p.write("AGENTS.md", "sentinel-of-the-project\n")
	p.write("reeve.json", `{"disabled_hooks": ["todo-continuation-enforcer"]}`)
	turns := []scripted.Turn{call("todowrite", map[string]any{"todos": []chat.Todo{{Content: "sentinel-of-the-todos", Status: "pending"}}})}
	for i := range n - 1 {
		turn := call("read", map[string]any{"filePath": fileName(i % 500)})
		turn.Text = strings.Repeat("The model thinks aloud. ", 20)
		turns = append(turns, turn)
	}
	r := p.converse(turns, "sentinel-of-the-prompt")
	for _, sentinel := range []string{"prompt", "project", "todos"} {
		if !strings.Contains(r.last.Transcript(), "sentinel-of-the-"+sentinel) {
			b.Fatalf("the last request has lost the sentinel of the %s", sentinel)
		}
	}
	shown, err := p.command("session", "show", "--format", "json").Output()
	p.check(err)
	database, err := os.Stat(filepath.Join(p.home, ".local/share/reeve/reeve.db"))
	p.check(err)
	return figures{
		"compactions": float64(strings.Count(string(shown), "tokensBefore")), "peak_MiB": r.peakMiB,
		"disk_B/turn": float64(database.Size()) / float64(n), "turn_median_ms": median(r.gaps()),
	}
}

// BenchmarkStoredSessions compares a project with 20 sessions, enough to list, with one that has 10,000.
func BenchmarkStoredSessions(b *testing.B) {
	few, many := projectWithSessions(b, 20), projectWithSessions(b, 10_000)
	measure(b, func() figures {
		all := figures{}
		for name, p := range map[string]*project{"few": few, "many": many} {
			r, began := p.converse(nil), time.Now()
			p.check(p.command("session", "list", "-n", "20").Run())
			all[name+"_list_ms"], all[name+"_first_request_ms"] = ms(time.Since(began)), ms(r.arrived[0].Sub(r.started))
		}
		return all
	})
}

func projectWithSessions(b *testing.B, n int) *project {
	p := newProject(b, 1)
	s, err := store.Open(filepath.Join(p.home, ".local/share/reeve"))
	p.check(err)
	defer s.Close()
	for range n {
		w, err := s.Create(chat.Session{ID: chat.NewID("ses"), Project: p.dir, Title: "work"}, store.Update{Events: []chat.Event{
			chat.StateEvent.New(chat.Executing), chat.Say("", strings.Repeat("words ", 500)), chat.StateEvent.New(chat.BetweenTurn),
		}})
		p.check(err)
		w.Release()
	}
	return p
}
