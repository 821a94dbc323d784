package setup

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Stored is a session in another program's store.
type Stored struct {
	ID       string // the id that it has in reeve, which is the same at every import
	Where    string // its file, for messages
	Modified int64  // epoch milliseconds
	Version  string // changes whenever the session does
}

// StoredFile returns the session that a file holds under a program's own key for it.
func StoredFile(program, key, path string) (Stored, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return Stored{}, false
	}
	sum := sha256.Sum256([]byte(program + "\x00" + key))
	return Stored{ID: fmt.Sprintf("ses_%x", sum[:13]), Where: path, Modified: info.ModTime().UnixMilli(), Version: fmt.Sprint(info.Size())}, true
}

// maxSession is the limit on the file of one session.
const maxSession = 512 << 20

// Lines decodes each line of a file of JSON lines into a new T, until visit returns
// false. It counts the lines that are damaged. The last one may be half written, and does not count.
// Unlike filesys.ReadRecords it streams, since another program's session may be huge.
func Lines[T any](path string, visit func(line *T) bool) (damaged int, err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxSession {
		return 0, errors.New("it is larger than the limit of 512 MiB")
	}
	for reader := bufio.NewReader(f); ; {
		data, err := reader.ReadBytes('\n')
		if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))); len(data) > 0 {
			line := new(T)
			fault := json.Unmarshal(data, line)
			_, odd := errors.AsType[*json.UnmarshalTypeError](fault) // the other fields are still filled in
			switch {
			case fault != nil && !odd && err == nil:
				damaged++
			case (fault == nil || odd) && !visit(line):
				return damaged, nil
			}
		}
		if errors.Is(err, io.EOF) {
			return damaged, nil
		}
		if err != nil {
			return damaged, err
		}
	}
}

// Conversation is a stored session in reeve's terms. Its methods add to its end.
type Conversation struct {
	ID, Title string
	Events    []chat.Event
	Damaged   int // lines that could not be read

	time  int64
	reply *chat.Message     // the last message, if it is the model's
	tools map[string]string // by the id of a call that has no result yet
}

// At sets the time of what follows, from an RFC 3339 text. Time never goes back.
func (c *Conversation) At(stamp string) {
	if t, err := time.Parse(time.RFC3339, stamp); err == nil {
		c.time = max(c.time, t.UnixMilli())
	}
}

// message returns a message whose id follows from key, so that a second import knows it.
func (c *Conversation) message(key string, role chat.Role, parts ...chat.Part) *chat.Message {
	sum := sha256.Sum256([]byte(c.ID + "\x00" + key))
	id := fmt.Sprintf("msg_%012x%x", uint64(c.time)<<12&(1<<48-1), sum[:7])
	return &chat.Message{ID: id, Role: role, Parts: parts, Start: c.time, End: c.time}
}

func (c *Conversation) add(m *chat.Message) {
	c.Events, c.reply = append(c.Events, chat.Event{Kind: string(chat.MessageEvent), Time: c.time, Data: m}), nil
}

// User adds what the user said.
func (c *Conversation) User(key string, parts ...chat.Part) {
	if len(parts) > 0 {
		m := c.message(key, chat.User, parts...)
		c.Title = cmp.Or(c.Title, text.Line(m.Text(), 80))
		c.add(m)
	}
}

// Reply adds a part to the model's reply, and starts one if the last message is not the model's.
func (c *Conversation) Reply(key string, model chat.ModelRef, part chat.Part) {
	if c.reply == nil {
		m := c.message(key, chat.Assistant)
		m.Model, m.Finish = model, chat.FinishStop
		c.add(m)
		c.reply = m
	}
	if call := part.Call; call != nil {
		if c.tools == nil {
			c.tools = map[string]string{}
		}
		call.Tool = text.Head(text.Plain(cmp.Or(call.Tool, "unknown")), 64)
		c.tools[call.ID], c.reply.Finish = call.Tool, chat.FinishCalls
	}
	c.reply.Parts = append(c.reply.Parts, part)
}

// Result adds the result of a call. One whose call is not in the conversation is left out.
func (c *Conversation) Result(callID string, failed bool, parts ...chat.Part) {
	if tool, ok := c.tools[callID]; ok {
		m := c.message("result "+callID, chat.Tool, parts...)
		m.Result = &chat.Result{CallID: callID, Tool: tool, Failed: failed}
		delete(c.tools, callID)
		c.add(m)
	}
}

// Summary has a summary stand for everything so far, as it did for the model then.
func (c *Conversation) Summary(key, summary string) {
	m := c.message(key, chat.User, chat.Text(summary))
	m.Source = "compaction"
	c.Events, c.reply = append(c.Events, chat.Event{Kind: string(chat.CompactionEvent), Time: c.time, Data: chat.Compaction{Summary: m}}), nil
}

// Call returns the part for a call with these arguments, which came from JSON.
func Call(id, tool string, args any) chat.Part {
	data, _ := json.Marshal(args)
	return chat.Part{Type: chat.CallPart, Call: &chat.Call{ID: id, Tool: tool, Args: string(data)}}
}

// Attachment returns the part for a file in base 64, or a note if it cannot be read.
func Attachment(mime, encoded string) chat.Part {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		return chat.Note("(an attachment was here)")
	}
	return chat.Part{Type: chat.FilePart, File: &chat.File{MIME: mime, Data: data}}
}
