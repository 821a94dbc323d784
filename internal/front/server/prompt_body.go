package server

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// choices are what every kind of prompt may say about how it is run.
type choices struct {
	MessageID string `json:"messageID"`
	Agent     string `json:"agent"`
	Variant   string `json:"variant"`
}

type promptBody struct {
	choices
	Parts   []inputPart     `json:"parts" required:"true"`
	Model   chat.ModelRef   `json:"model"`
	System  string          `json:"system"`
	Tools   map[string]bool `json:"tools" desc:"false takes a tool away for this prompt."`
	NoReply bool            `json:"noReply" desc:"Only store the message."`
	Format  struct {
		Type       string          `json:"type" enum:"text,json_schema"`
		Schema     json.RawMessage `json:"schema"`
		RetryCount *int            `json:"retryCount"`
	} `json:"format"`
}

type commandBody struct {
	choices
	Command   string      `json:"command" required:"true"`
	Arguments string      `json:"arguments"`
	Model     string      `json:"model" desc:"provider/model"`
	Parts     []inputPart `json:"parts"`
}

type shellBody struct {
	choices
	Command string        `json:"command" required:"true"`
	Model   chat.ModelRef `json:"model"`
}

type modelBody struct {
	chat.ModelRef
	MessageID string `json:"messageID"`
}

// inputPart is a part of any type that a client may send.
type inputPart struct {
	Type      string `json:"type" enum:"text,file,agent,subtask" required:"true"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"`
	Ignored   bool   `json:"ignored"`

	MIME     string `json:"mime"`
	URL      string `json:"url"`
	Filename string `json:"filename"`

	Name        string        `json:"name"`
	Agent       string        `json:"agent"`
	Prompt      string        `json:"prompt"`
	Description string        `json:"description"`
	Model       chat.ModelRef `json:"model"`
}

// prompt starts a prompt from what every kind has.
func (c *call) prompt(how choices, model chat.ModelRef, parts []inputPart) (api.Prompt, error) {
	model.Variant = cmp.Or(how.Variant, model.Variant)
	p := api.Prompt{Session: c.session.ID, Agent: how.Agent, Model: model, Extras: api.Extras{MessageID: how.MessageID}}
	if how.Agent != "" {
		if _, err := do(c, api.FindAgent, how.Agent); err != nil {
			return p, err
		}
	}
	var texts []string
	for i, part := range parts {
		if part.Type == "text" && !part.Synthetic && !part.Ignored {
			texts = append(texts, part.Text)
		} else if err := part.addTo(&p); err != nil {
			return p, api.Usagef("part %d: %w", i+1, err)
		}
	}
	p.Text = strings.Join(texts, "\n")
	return p, c.checkMessageID(how.MessageID)
}

// checkMessageID vets an id that a client chose.
func (c *call) checkMessageID(id string) error {
	if id == "" {
		return nil
	}
	if _, err := c.findMessage(id); err == nil {
		return api.Usagef("this session already has a message %s", id)
	}
	return nil
}

func (part *inputPart) addTo(p *api.Prompt) error {
	x := &p.Extras
	switch part.Type {
	case "text":
		if !part.Ignored {
			x.Notes = append(x.Notes, part.Text)
		}
	case "file":
		return part.attach(p)
	case "agent":
		x.Notes = append(x.Notes, fmt.Sprintf("Delegate this work to the subagent %s.", part.Name))
	case "subtask":
		x.Subtasks = append(x.Subtasks, api.Subtask{Agent: part.Agent, Description: part.Description, Prompt: part.Prompt, Model: part.Model})
		x.Notes = append(x.Notes, fmt.Sprintf("The user gave the subagent %s this task: %s", part.Agent, part.Prompt))
	default:
		return fmt.Errorf("its type is %q, not text, file, agent or subtask", part.Type)
	}
	return nil
}

// attach adds a file. One on disk is read through the gate, like any other.
func (part *inputPart) attach(p *api.Prompt) error {
	inline, isInline := strings.CutPrefix(part.URL, "data:")
	if !isInline {
		path := filesys.FromURI(part.URL)
		if path == "" {
			return fmt.Errorf("its url must start with file: or data:, and %.40q does not", part.URL)
		}
		p.Files = append(p.Files, path)
		return nil
	}
	head, content, _ := strings.Cut(inline, ",")
	data, err := decodeInline(head, content)
	mime, _, _ := strings.Cut(cmp.Or(part.MIME, head), ";")
	switch {
	case err != nil:
		return fmt.Errorf("its data: url cannot be decoded: %w", err)
	case chat.IsMedia(mime):
		p.Media = append(p.Media, chat.File{Name: part.Filename, MIME: mime, Data: data})
	case utf8.Valid(data):
		p.Excerpts = append(p.Excerpts, api.Excerpt{Name: cmp.Or(part.Filename, mime), Text: string(data)})
	default:
		return fmt.Errorf("a model cannot read %s; send text, an image or a PDF", mime)
	}
	return nil
}

func decodeInline(head, content string) ([]byte, error) {
	if strings.HasSuffix(head, ";base64") {
		return base64.StdEncoding.DecodeString(content)
	}
	text, err := url.PathUnescape(content)
	return []byte(text), err
}

func (c *call) promptOf(in promptBody) (api.Prompt, error) {
	p, err := c.prompt(in.choices, in.Model, in.Parts)
	switch format := in.Format; {
	case err != nil:
	case p.Empty() && len(p.Extras.Notes) == 0 && (!in.NoReply || in.Parts == nil):
		err = api.Usagef(`parts is missing or empty; send [{"type": "text", "text": "..."}]`)
	case format.Type == "" || format.Type == "text":
	case format.Type != "json_schema":
		err = api.Usagef("format.type is %q, not text or json_schema", format.Type)
	case format.Schema == nil:
		err = api.Usagef("format.schema is missing")
	case format.RetryCount != nil && *format.RetryCount < 0:
		err = api.Usagef("format.retryCount must be 0 or more")
	default:
		p.Schema, p.Extras.Retries = format.Schema, format.RetryCount
	}
	p.Extras.System, p.Extras.Tools = in.System, toolFilter(in.Tools)
	return p, err
}

// toolFilter takes away the tools that are false. One that is true is only spared
// from "*": it gains no rights.
func toolFilter(tools map[string]bool) (filter api.ToolFilter) {
	off, on := api.ToolList{}, api.ToolList{Only: true}
	for name, wanted := range tools {
		if wanted {
			on.Tools = append(on.Tools, name)
		} else if name != "*" {
			off.Tools = append(off.Tools, name)
		}
	}
	if wanted, named := tools["*"]; named && !wanted {
		filter = append(filter, on)
	}
	if len(off.Tools) > 0 {
		filter = append(filter, off)
	}
	return filter
}
