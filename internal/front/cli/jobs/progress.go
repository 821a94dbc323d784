package jobs

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/sys/text"
)

// Select Graphic Rendition codes.
const (
	plain  = ""
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// patience is how long something runs before a log says so.
const patience = 10 * time.Second

// progress tells a person what a headless job is doing: a line for each call that ends, and
// one for what is running, which a terminal redraws and a log gets once it has taken long.
type progress struct {
	out          io.Writer
	w            *bufio.Writer // to out
	quiet        bool          // warnings only
	thinking     bool
	live, colour bool
	width        int

	top      string
	agents   map[string]string    // by session
	calls    map[string]chat.Call // running, by session and id
	steps    map[string]string    // a plan's, by the session that works on it
	planned  bool
	status   string
	drawn    bool
	timed    string // the status that slow will print
	slow     *time.Timer
	began    time.Time
	requests int
	usage    chat.Usage
	cost     float64
}

func (a *app) newProgress(quiet, thinking bool) *progress {
	p := &progress{
		out: a.Stderr, w: bufio.NewWriter(a.Stderr), quiet: quiet, thinking: thinking, width: 160, began: time.Now(),
		agents: map[string]string{}, steps: map[string]string{}, calls: map[string]chat.Call{},
	}
	if width, _, err := term.GetSize(int(a.Stderr.Fd())); err == nil && width > 0 && a.Env("TERM") != "dumb" {
		p.live, p.colour, p.width = !quiet, a.Env("NO_COLOR") == "", width
	}
	return p
}

func (p *progress) print(event chat.Event) {
	if notice, ok := chat.NoticeEvent.Of(event); ok {
		p.line(yellow, "warning: "+text.Clean(notice))
	}
	if retry, ok := chat.RetryEvent.Of(event); ok {
		p.line(yellow, fmt.Sprintf("%sretry %d in %v: %s", p.who(event), retry.Attempt, retry.Wait.Round(100*time.Millisecond), text.Line(retry.Reason, 300)))
	}
	if r, ok := chat.RefusalEvent.Of(event); ok && r.Asked {
		p.line(yellow, fmt.Sprintf("warning: refused %s %s for %s: %s", r.Tool, text.Line(r.Target, 200), text.Line(r.Agent, 40), text.Line(r.Rule, 300)))
	}
	if m, ok := chat.MessageEvent.Of(event); ok && m.Role == chat.Assistant {
		p.warnOfEnding(event, m)
	}
	if p.quiet {
		return
	}
	p.printProof(event)
	p.plan(event)
	if step, ok := chat.StepEvent.Of(event); ok {
		p.step(event, step)
	}
	if call, ok := chat.CallEvent.Of(event); ok {
		p.calls[event.Session+call.ID], p.status = call, p.who(event)+call.Tool+" "+call.Subject()
	}
	if c, ok := chat.CompactionEvent.Of(event); ok {
		p.line(dim, fmt.Sprintf("  %scompacted the history from %d to %d tokens", p.who(event), c.TokensBefore, c.TokensAfter))
	}
	if m, ok := chat.MessageEvent.Of(event); ok && m.Role == chat.Assistant {
		p.reply(event, m)
	} else if ok && m.Result != nil {
		p.result(event, m)
	}
}

func (p *progress) step(event chat.Event, step *chat.Message) {
	if event.Session == p.top && p.agents[p.top] != step.Agent {
		p.line(dim, text.Line(step.Agent+" · "+step.Model.String(), p.width))
	}
	p.agents[event.Session] = step.Agent
	p.status = p.who(event) + "waiting for " + step.Model.Model
}

func (p *progress) reply(event chat.Event, m *chat.Message) {
	if event.Session == p.top && p.agents[p.top] == "" {
		return // reeve wrote it, as with a plan's summary
	}
	p.requests, p.usage, p.cost, p.status = p.requests+1, p.usage.Add(m.Usage), p.cost+m.Cost, ""
	for _, part := range m.Parts {
		if p.thinking && part.Type == chat.ReasoningPart && part.Text != "" && event.Session == p.top {
			p.line(dim, text.Clean(strings.TrimSpace(part.Text)))
		}
	}
}

// warnOfEnding keeps a reply that is no whole answer from passing for one.
func (p *progress) warnOfEnding(event chat.Event, m *chat.Message) {
	switch {
	case m.Finish == chat.FinishLength:
		p.line(yellow, "warning: "+p.who(event)+"the reply was cut short by the model's output limit")
	case m.Finish != chat.FinishFilter && event.Session == p.top && len(m.Calls()) == 0 && strings.TrimSpace(m.Text()) == "":
		p.line(yellow, "warning: the model's reply was empty")
	}
}

func (p *progress) result(event chat.Event, m *chat.Message) {
	r, key := m.Result, event.Session+m.Result.CallID
	subject := cmp.Or(r.Title, p.calls[key].Subject())
	delete(p.calls, key)
	p.status = ""
	command, edited := chat.DetailOf[chat.CommandDetail](r), chat.DetailOf[chat.EditDetail](r).File
	mark, note, reason := p.paint(green, "✓"), "", ""
	switch {
	case r.Failed:
		mark = p.paint(red, "✗")
		reason, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(m.Text()), subject+": "), "\n")
	case command.Exit != nil && *command.Exit != 0:
		mark, note = p.paint(red, "✗"), fmt.Sprint("exit ", *command.Exit)
	case r.Tool == "bash" && command.Exit == nil && command.TaskID == "":
		mark, note = p.paint(red, "✗"), "timed out"
	case edited.Path != "":
		note = fmt.Sprintf("+%d -%d", edited.Added, edited.Removed)
	}
	head := fmt.Sprintf("%s%-5s %s", p.who(event), text.Line(r.Tool, 40), text.Line(subject, max(p.width-30, 20)))
	if note != "" {
		head += "  " + p.paint(dim, note)
	}
	if p.line(plain, "  "+mark+" "+head); reason != "" {
		room := 300 // a log can take more than a row
		if p.live {
			room = max(p.width-7, 20)
		}
		p.line(dim, "      "+text.Line(reason, room))
	}
}

// who names a subagent at the start of its lines.
func (p *progress) who(event chat.Event) string {
	if event.Session == p.top {
		return ""
	}
	return text.Line(cmp.Or(p.steps[event.Session], p.agents[event.Session]), 40) + " › "
}

func (p *progress) paint(code, s string) string {
	if !p.colour || code == plain {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}

// line prints text that is already clean, above the status.
func (p *progress) line(code, s string) {
	p.erase()
	fmt.Fprintln(p.w, p.paint(code, s))
}

func (p *progress) erase() {
	if p.drawn {
		p.drawn = false
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}

// flush shows what has been printed, and the status if there is one.
func (p *progress) flush() {
	p.erase()
	if p.drawn = p.live && p.status != ""; p.drawn {
		// Wrapping is off meanwhile, so that one erased line is always enough.
		fmt.Fprint(p.w, "\x1b[?7l", p.paint(dim, "  … "+text.Line(p.status, p.width-5)), "\x1b[?7h")
	}
	_ = p.w.Flush() // there is nowhere left to report it
	if !p.live && !p.quiet && p.status != p.timed {
		p.time()
	}
}

// time has the status printed once, if it still stands after a while.
func (p *progress) time() {
	if p.slow != nil {
		p.slow.Stop()
	}
	if p.timed = p.status; p.status != "" {
		line := "  … " + text.Line(p.status, p.width-4) + "\n"
		p.slow = time.AfterFunc(patience, func() { fmt.Fprint(p.out, line) })
	}
}

func (p *progress) finish() {
	if p.status = ""; p.requests > 0 {
		p.line(dim, fmt.Sprintf("%s · %s · %s · %.1f s",
			text.Count(p.requests, "request"), text.Count(p.usage.Total(), "token"), kit.Dollars(p.cost), time.Since(p.began).Seconds()))
	}
	p.flush()
}
