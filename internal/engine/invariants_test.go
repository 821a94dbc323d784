package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// randomReplies scripts a model that thinks, says nothing, calls tools well and badly, and runs out of room.
func randomReplies(random *rand.Rand) string {
	calls := []scripted.Call{
		{Tool: "read", Args: []byte(`{"filePath": "sub/a.txt"}`)},
		{Tool: "read", Args: []byte(`"{not JSON"`)},
		{Tool: "unknown"},
		{Tool: "skill", Args: []byte(`{"name": "science"}`)},
		{Tool: "todowrite", Args: []byte(`{"todos": [{"content": "Paint", "status": "pending"}]}`)},
		{Tool: "task", Args: []byte(`{"prompt": "CHILD", "subagent_type": "general", "run_in_background": true}`)},
	}
	var script strings.Builder
	for range 100 {
		texts := []string{"", " ", "some words", strings.Repeat("many words ", 300)}
		turn := scripted.Turn{Text: texts[random.IntN(len(texts))], Thinking: texts[random.IntN(3)], Length: random.IntN(10) == 0}
		for range random.IntN(4) - 1 {
			turn.Calls = append(turn.Calls, calls[random.IntN(len(calls))])
		}
		_ = json.NewEncoder(&script).Encode(turn)
	}
	return script.String() + `{"when": "CHILD", "each": true, "text": "a full report"}`
}

// growth checks each request of a fixture's session against the one before.
type growth struct {
	*fixture
	epoch    int
	before   []byte
	excused  bool // something happened that may begin an epoch
	compared int
}

var cacheMark = regexp.MustCompile(`,?"cache_control":\{[^}]*\}`)

func (g *growth) see(r *scripted.Request) {
	body := cacheMark.ReplaceAll(r.Body, nil)
	epoch, _ := g.Live(g.session).Log().Epoch()
	switch {
	case g.excused:
	case epoch != g.epoch:
		g.t.Errorf("epoch %d began for no reason", epoch)
	case !bytes.HasPrefix(body, g.before):
		g.t.Errorf("a request does not extend the last:\n%s\n%s", g.before, body)
	default:
		g.compared++
	}
	// What follows the messages, and what closes the last of them, is not part of the prefix.
	var request struct{ Messages json.RawMessage }
	g.check(json.Unmarshal(body, &request))
	end := bytes.Index(body, request.Messages) + len(request.Messages)
	g.epoch, g.before, g.excused = epoch, bytes.TrimRight(body[:end], "]}"), false
}

// disturb does what a user may do between two prompts, and returns how it changes the next.
func (g *growth) disturb(random *rand.Rand, p *api.Prompt) {
	var err error
	switch random.IntN(10) {
	case 0:
		err = os.WriteFile(filepath.Join(g.Config.Paths.Dir, "AGENTS.md"), fmt.Append(nil, "Rule ", random.Int()), 0o644)
	case 1:
		err = g.Intake.Steer(g.session, "and another thing")
	case 2:
		err = g.Release(g.session)
	case 3:
		p.Model, g.excused = chat.ParseModel([]string{"scripted/other", string(g.Config.Model)}[random.IntN(2)]), true
	case 4:
		p.Agent, g.excused = []string{"build", "plan", "sisyphus"}[random.IntN(3)], true
	case 5:
		compact := func(ctx context.Context, s *session.Session) error { return s.Compact(ctx, chat.ModelRef{}) }
		err, g.excused = g.Drive(g.t.Context(), g.session, compact), true
	case 6:
		_, err = g.Rewinder.Undo(g.session, api.Rewind{Conversation: true})
		g.excused = true
	case 7:
		g.restartAt(func(n int) int { return n - 1 - random.IntN(min(n, 8)) })
		g.excused = true // the request before may be of events that were never committed
	}
	if !errors.Is(err, session.ErrCannotShrink) && api.KindOf(err) != api.NothingToDo {
		g.check(err)
	}
}

// TestRequestsOnlyGrowAndAreAlwaysValid leaves validity to the scripted model,
// which fails the test for any request that a provider would refuse.
func TestRequestsOnlyGrowAndAreAlwaysValid(t *testing.T) {
	for seed := range uint64(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			g := &growth{fixture: newFixtureOn(t, []string{"model", "claude-test"}[seed%2], randomReplies(random)), excused: true}
			sub := filepath.Join(g.Config.Paths.Dir, "sub")
			g.check(errors.Join(os.Mkdir(sub, 0o755), os.WriteFile(sub+"/a.txt", nil, 0o644), os.WriteFile(sub+"/AGENTS.md", []byte("Use tabs."), 0o644)))
			g.received = func(r *scripted.Request) {
				if r.Route == "" && !r.Side {
					g.see(r)
				}
			}
			for i := range 12 {
				p := api.Prompt{Session: g.session, Text: fmt.Sprint("prompt ", i), Limits: api.Limits{Turns: 1 + random.IntN(8)}}
				if i > 0 {
					g.disturb(random, &p)
				}
				if _, err := g.Run(context.Background(), p); !errors.As(err, new(*session.Halted)) {
					g.check(err)
				}
			}
			if g.compared < 5 {
				t.Errorf("only %d requests were compared", g.compared)
			}
		})
	}
}
