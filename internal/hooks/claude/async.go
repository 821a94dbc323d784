package claude

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
)

const (
	// lastChance is how long hooks that are still running get when reeve closes.
	lastChance = 2 * time.Second
	// maxLate bounds what waits for one session's next request.
	maxLate = 100
)

// background holds the hooks that nothing waits for, and what they have said.
type background struct {
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	late map[string][]lateAnswer // by session
}

type lateAnswer struct {
	words string
	err   error
}

// start runs a hook without waiting for it. It cannot refuse anything.
func (b *background) start(c command, session string, run func(context.Context) (answer, error)) {
	b.running.Go(func() {
		a, err := run(b.ctx)
		words := a.Specific.Context + "\n" + a.SystemMessage
		if reason, blocked := a.blocks(); blocked && c.Rewake {
			words += "\n" + reason
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if words = strings.TrimSpace(words); (words != "" || err != nil) && len(b.late[session]) < maxLate {
			b.late[session] = append(b.late[session], lateAnswer{words, err})
		}
	})
}

// deliver gives the model what hooks in the background have said since its last request.
func (r *Runner) deliver(_ context.Context, in *hook.Request) (out hook.Outcome, _ error) {
	for _, a := range r.background.take(&in.Scope) {
		if a.err != nil {
			in.Publish(chat.NoticeEvent.New(a.err.Error()))
		}
		out.Events = append(out.Events, reminder(&in.Scope, a.words)...)
	}
	return out, nil
}

func (b *background) take(s *tool.Scope) []lateAnswer {
	b.mu.Lock()
	defer b.mu.Unlock()
	late := b.late[s.SessionID]
	delete(b.late, s.SessionID)
	return late
}

// Close gives the hooks that are still running a moment to end, and then stops them.
func (r *Runner) Close() error {
	timer := time.AfterFunc(lastChance, r.background.stop)
	r.background.running.Wait()
	timer.Stop()
	r.background.stop()
	return nil
}
