package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/hooks/pressure"
	"github.com/reeve/reeve/internal/store"
)

const (
	lifeSettings = `{
		"default_agent": "supreme-coordinator", "agent": {"supreme-coordinator": {"enabled": true}},
		"pressure": {"mode": "on"}, "retention": {"archive_after_days": 0}, "features": {"garbageCollection": false}}`
	lifeScript = `
		{"when": "START", "calls": [
			{"call": "write", "args": {"filePath": "by-coordinator.txt", "content": "x"}},
			{"call": "skill", "args": {"name": "house-style"}},
			{"call": "task", "args": {"prompt": "EXECUTE", "subagent_type": "executor"}}]}
		{"when": "EXECUTE", "calls": [
			{"call": "write", "args": {"filePath": "by-executor.txt", "content": "x"}},
			{"call": "task", "args": {"prompt": "BUILD", "subagent_type": "builder"}}]}
		{"when": "BUILD", "call": "write", "args": {"filePath": "by-builder.txt", "content": "x"}}
		{"when": "BUILD", "text": "the builder is done"}
		{"when": "EXECUTE", "text": "the executor is done"}
		{"when": "START", "text": "%s"}
		{"side": true, "repeat": 9, "text": "The builder has written its file, and nothing else is open."}`
)

// life drives one project through the binary.
type life struct {
	*project
	t *testing.T
}

func (l life) check(err error) {
	if l.t.Helper(); err != nil {
		l.t.Fatal(err)
	}
}

func (l life) want(holds bool, what string, got any) {
	if l.t.Helper(); !holds {
		l.t.Fatalf("want %s; got %+v", what, got)
	}
}

func (l life) reeve(args ...string) []byte {
	l.t.Helper()
	var stderr strings.Builder
	cmd := l.Command("reeve", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	l.want(err == nil, "success from "+args[0], &stderr)
	return out
}

func (l life) list(flags ...string) (all []api.Description) {
	l.check(json.Unmarshal(l.reeve(append([]string{"session", "list", "--format", "json"}, flags...)...), &all))
	return all
}

func (l life) show(id string) (d api.Description) {
	l.check(json.Unmarshal(l.reeve("session", "show", id, "--format", "json"), &d))
	return d
}

func (l life) request(name string) string {
	text, err := os.ReadFile(filepath.Join(l.Requests, name+".txt"))
	l.check(err)
	return string(text)
}

// age makes a session's pressure score older.
func (l life) age(id string, by time.Duration) {
	db, err := store.Open(filepath.Join(l.Home, ".local/share/reeve"))
	l.check(err)
	defer db.Close()
	var score pressure.Score
	l.check(db.Each(id, string(pressure.Event), func(e chat.Event) { score, _ = pressure.Event.Of(e) }))
	score.At -= by.Milliseconds()
	w, err := db.Acquire(id)
	l.check(err)
	defer w.Release()
	_, err = w.Commit(store.Update{Events: []chat.Event{pressure.Event.New(score)}})
	l.check(err)
}

func TestASessionsWholeLife(t *testing.T) {
	t.Parallel()
	l := life{newProject(t), t}
	l.check(writeFile(filepath.Join(l.Dir, "reeve.json"), lifeSettings))
	l.check(writeFile(filepath.Join(l.Dir, ".reeve/skills/house-style/SKILL.md"), "Ring the brass bell."))
	_, err := l.Model(strings.Replace(lifeScript, "%s", strings.Repeat("a long report ", 3000), 1), modelOptions{})
	l.check(err)

	// Down three levels and back. Only the builder may write.
	l.reeve("run", "START add the file")
	written, _ := filepath.Glob(filepath.Join(l.Dir, "by-*"))
	l.want(len(written) == 1 && filepath.Base(written[0]) == "by-builder.txt", "the builder's file alone", written)
	l.want(strings.Contains(l.request("EXECUTE-2"), "the builder is done") && strings.Contains(l.request("START-2"), "the executor is done"),
		"each report one level up", l.request("START-2"))
	top := l.list()[0]
	executor := l.show(top.Children[0].ID)
	builder := l.show(executor.Children[0].ID)
	levels := []int{top.Level, executor.Level, builder.Level}
	l.want(slices.Equal(levels, []int{1, 2, 3}) && builder.Agent == "builder" && top.Children[0].CompletedAt != nil, "levels 1 to 3", builder)
	l.want(top.Cost > executor.Cost && executor.Cost > builder.Cost && builder.Cost > 0, "costs that include children", top)

	// A short message is reminded of the goal and scores nothing. A long one scores, and that decays.
	l.reeve("run", "-c", "and next?")
	l.want(strings.Contains(l.request("last"), "Goal: START add the file") && l.show(top.ID).Pressure.Score == 0, "a reminder", l.show(top.ID))
	l.reeve("run", "-c", strings.Repeat("word ", 400))
	l.want(l.show(top.ID).Pressure.Level == api.PressureWarning, "a score of 55", l.show(top.ID).Pressure)
	l.age(top.ID, time.Hour)
	aged := l.show(top.ID).Pressure
	l.want(math.Abs(aged.Score-49.5) < 0.2 && aged.Level == api.PressureNormal, "a score of 49.5", aged)

	// An emergency compacts the history, and the anchors survive.
	l.reeve("run", "-c", strings.Repeat("more ", 1000))
	top = l.show(top.ID)
	l.want(len(top.Compactions) == 1 && top.Compactions[0].TokensAfter < top.Compactions[0].TokensBefore && top.Pressure.Score == 0, "one compaction", top)

	// It resumes at level 1, with what the compaction kept.
	l.reeve("run", "-s", top.ID, "go on")
	resumed, last := l.show(top.ID), l.request("last")
	l.want(resumed.Level == 1 && *resumed.ResumedAt > *top.ResumedAt && resumed.State == chat.BetweenTurn, "a resumed session", resumed)
	l.want(strings.Contains(last, "START add the file") && strings.Contains(last, "brass bell") &&
		strings.Contains(last, "by-builder.txt") && strings.Count(last, "a long report") < 100, "the anchors", last)

	// Collection archives the family with its totals, and naming it brings it back.
	l.reeve("gc")
	archived := l.list("--all")
	l.want(len(l.list()) == 0 && len(archived) == 1 && archived[0].Archived && archived[0].Cost == resumed.Cost, "an archive", archived)
	l.reeve("run", "-s", top.ID, "once more")
	l.want(strings.Contains(l.request("last"), "go on") && !l.show(builder.ID).Archived, "a restored family", l.show(builder.ID))
}
