package jobs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/text"
)

// headless prints one job: its result on standard output, as text or as
// OpenCode's JSON events, and its progress on standard error.
type headless struct {
	stdout     *bufio.Writer
	progress   *progress
	json       bool
	thinking   bool
	structured bool // the result is a JSON value, not the model's words

	encoder opencode.Encoder
	begun   string           // the step whose start has been printed
	step    opencode.Message // the reply whose calls are running
	waiting int              // how many of them
	failed  bool             // an error or a halt has been printed
}

func (a *app) newHeadless(f *jobFlags) *headless {
	h := &headless{stdout: bufio.NewWriter(a.Stdout), json: f.format == "json", thinking: f.thinking, structured: f.prompt.Schema != nil || f.review}
	h.progress = a.newProgress(h.json, f.thinking)
	return h
}

// follow prints the events of a job until its last, and those of the project that belong to no session.
func (h *headless) follow(ctx context.Context, feed api.Feed, job string) error {
	family := map[string]bool{"": true} // the sessions whose events are this job's; none until its turn
	for {
		events, err := feed.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, event := range events {
			if s, ok := chat.SessionEvent.Of(event); ok && s.ParentID != "" && family[s.ParentID] {
				family[s.ID] = true
			}
			switch state, _ := api.JobEvent.Of(event); {
			case state.ID != job && family[event.Session]:
				h.print(event)
			case state.ID != job:
			case state.State == api.Queued:
				h.print(chat.NoticeEvent.New("Waiting for the session's other work to end."))
			case state.State == api.Started:
				family[event.Session] = true
			default:
				return nil
			}
		}
		_ = h.stdout.Flush() // finish reports a failure, which is kept
		h.progress.flush()
	}
}

// wants says which events are worth sending to it.
func (h *headless) wants() api.Follow {
	skip := []string{string(chat.DeltaEvent), string(chat.OutputEvent), string(chat.EpochEvent)}
	if h.json {
		skip = append(skip, string(chat.CallEvent))
	}
	return api.Follow{Skip: skip}
}

func (h *headless) print(event chat.Event) {
	h.progress.print(event)
	if event.Session != h.encoder.Session.ID {
		return
	}
	m, isMessage := chat.MessageEvent.Of(event)
	switch {
	case h.json:
		h.printJSON(event)
	case isMessage && m.Role == chat.Assistant && !h.structured:
		if words := strings.TrimSpace(m.Text()); words != "" {
			h.progress.flush()
			fmt.Fprintln(h.stdout, text.Clean(words))
			_ = h.stdout.Flush()
		}
	}
}

func (h *headless) printJSON(event chat.Event) {
	if m, ok := chat.StepEvent.Of(event); ok {
		h.begin(m)
	}
	if m, ok := chat.MessageEvent.Of(event); ok {
		h.message(m)
	}
	if c, ok := chat.CompactionEvent.Of(event); ok {
		c.Summary, c.Stubs = nil, nil
		h.emit("compaction", "compaction", c)
	}
	switch event.Kind {
	case string(chat.ErrorEvent), string(chat.HaltEvent):
		h.failed = true
		fallthrough
	case "receipt", "review", "task", "plan", "plan.step", "plan.end", string(api.StructuredEvent):
		h.emit(event.Kind, event.Kind, event.Data)
	}
}

func (h *headless) begin(m *chat.Message) {
	if h.begun != m.ID {
		h.begun = m.ID
		h.emit("step_start", "part", h.encoder.StepStart(m))
	}
}

// message prints a step as OpenCode does: it finishes after its last call.
func (h *headless) message(m *chat.Message) {
	switch m.Role {
	case chat.User:
		return
	case chat.Assistant:
		h.begin(m)
		h.step, h.waiting = h.encoder.Message(m), len(m.Calls())
		for _, part := range h.step.Parts {
			if (part.Type == "text" || part.Type == "reasoning" && h.thinking) && strings.TrimSpace(*part.Text) != "" {
				part.Metadata = opencode.PartMetadata{}
				h.emit(part.Type, "part", part)
			}
		}
	case chat.Tool:
		part := h.step.Answer(m)
		if part == nil {
			return
		}
		part.Metadata = opencode.PartMetadata{}
		h.emit("tool_use", "part", part)
		h.waiting--
	}
	if h.waiting == 0 {
		h.emit("step_finish", "part", h.step.Parts[len(h.step.Parts)-1])
	}
}

func (h *headless) emit(kind, key string, payload any) {
	var data bytes.Buffer
	if text.JSONEncoder(&data, "").Encode(payload) == nil {
		fmt.Fprintf(h.stdout, `{"type":%q,"timestamp":%d,"sessionID":%q,%q:%s}`+"\n",
			kind, time.Now().UnixMilli(), h.encoder.Session.ID, key, bytes.TrimSpace(data.Bytes()))
	}
}

// finish prints the last of a job. However it failed, JSON output has a record of that.
func (h *headless) finish(reply api.Reply, err error) error {
	if err != nil && h.json && !h.failed && kit.ExitCode(err) != kit.ExitUnproven {
		h.emit("error", "error", api.FailureOf(host.Explain(err)))
	}
	if reply.Structured != nil && !h.json {
		var line bytes.Buffer
		_ = json.Compact(&line, reply.Structured) // it has been validated
		fmt.Fprintln(h.stdout, line.String())
	}
	if reply.Review != nil && h.structured {
		err = errors.Join(err, text.JSONEncoder(h.stdout, "  ").Encode(reply.Review))
	}
	h.printReceipt(reply.Receipt)
	h.progress.finish()
	return errors.Join(err, h.stdout.Flush())
}
