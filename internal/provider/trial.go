package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Trial is what one tool round trip showed of a model.
type Trial struct {
	// Streamed says that the replies came as streams of events, and Reasoned that one had reasoning or counted some.
	Streamed, Reasoned bool
	// Usage and Cost are of both requests. Cost means nothing unless Priced is set.
	Usage  chat.Usage
	Cost   float64
	Priced bool
	// Repairs lists what the server refused, and what was done about it.
	Repairs []string
	Took    time.Duration
}

const (
	trialTool   = "look_up"
	trialOutput = 4096
	// cacheableLines of filler make a prompt of over 4,096 tokens, below which some models cache nothing.
	cacheableLines = 480
)

// Try has the model call a tool and repeat the result: two requests, of which the
// second takes the first's reasoning back and may be read from the cache. It
// sends nothing of the user's, and does not wait for a server that is failing.
// The trial holds what was seen up to the error.
func (m *Model) Try(ctx context.Context, variant string) (trial Trial, err error) {
	began := time.Now()
	defer func() { trial.Took = time.Since(began) }()
	trial.Priced = m.Countable(ctx) == nil
	req := &Request{
		Session: chat.NewID("ses"), System: m.trialPrompt(), Cache: new(Cache), impatient: true,
		Params: Params{Variant: cmp.Or(variant, m.someThought()), MaxOutput: min(m.MaxOutput(), trialOutput)},
		Tools: []chat.ToolSpec{{
			Name: trialTool, Description: "Returns the code of a city.",
			Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
		}},
		Messages: []*chat.Message{chat.NewMessage(chat.User, chat.Text("What is the code of Oslo?"))},
	}
	reply, err := trial.ask(ctx, m, req)
	if err != nil {
		return trial, err
	}
	code := "K" + rand.Text()[:5]
	req.Messages = append(req.Messages, reply)
	called := false
	for _, call := range reply.Calls() {
		called = called || call.Tool == trialTool && json.Valid([]byte(call.Args)) && strings.Contains(strings.ToLower(call.Args), "oslo")
		result := chat.NewMessage(chat.Tool, chat.Text(code))
		result.Result = &chat.Result{CallID: call.ID, Tool: call.Tool}
		req.Messages = append(req.Messages, result)
	}
	switch calls := reply.Calls(); {
	case called:
	case reply.Finish == chat.FinishLength:
		return trial, errors.New("it reached the output limit before it called the tool. Raise the model's limit.output")
	case len(calls) > 0:
		wrong := text.Line(m.service.mask(calls[0].Tool+" "+calls[0].Args), 120)
		return trial, fmt.Errorf("it made the wrong call, %s. Use a more capable model", wrong)
	default:
		return trial, fmt.Errorf("it did not call the tool, but said %q. Turn on tool calls in the server, or use another model", m.quote(reply))
	}
	if reply, err = trial.ask(ctx, m, req); err != nil {
		return trial, err
	}
	if !strings.Contains(reply.Text(), code) {
		return trial, fmt.Errorf("it did not repeat the tool's result, but said %q. Check the server's chat template, or use another model", m.quote(reply))
	}
	return trial, nil
}

func (m *Model) quote(reply *chat.Message) string {
	return text.Line(m.service.mask(reply.Text()), 120)
}

// someThought returns a variant that makes Claude think, as a session's hooks would. Other models do so unasked.
func (m *Model) someThought() string {
	if m.Claude.Version > 0 && m.Reasoning {
		return "high"
	}
	return ""
}

func (m *Model) trialPrompt() string {
	var prompt strings.Builder
	if m.Claude.Version > 0 || !nearby(m.endpoint.url) { // a local server caches any prompt, and reads slowly
		for i := range cacheableLines {
			fmt.Fprintf(&prompt, "Line %d only fills the prompt cache.\n", 1000+i)
		}
	}
	return prompt.String() + "Call " + trialTool + " to find a city's code. Then answer with the code alone."
}

func (t *Trial) ask(ctx context.Context, m *Model, req *Request) (*chat.Message, error) {
	reply, err := m.Stream(ctx, req, func(p Progress) {
		if p.Kind == Retry || p.Kind == Notice {
			t.Repairs = append(t.Repairs, p.Text)
		}
	})
	if err != nil {
		return nil, err
	}
	t.Streamed = !req.Cache.cameWhole
	t.Usage, t.Cost = t.Usage.Add(reply.Usage), t.Cost+reply.Cost
	t.Priced = t.Priced || reply.Cost > 0
	t.Reasoned = t.Reasoned || reply.Usage.Reasoning > 0
	for _, p := range reply.Parts {
		t.Reasoned = t.Reasoned || p.Type == chat.ReasoningPart
	}
	return reply, nil
}
