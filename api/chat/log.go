package chat

import (
	"maps"
	"slices"
	"sync"
)

// Log is a session's events folded into what its tools and hooks ask about. It
// holds only the messages that the model still sees, so its size follows the
// context window and not the session's age.
//
// The zero value is an empty log. A Log is safe for concurrent use, and the
// slices that it returns must not be changed.
type Log struct {
	mu       sync.RWMutex
	messages []*Message
	epoch    int // how many have begun
	start    int // index in messages at which the current epoch began
	prompts  []*Message
	events   map[string][]Event
	marks    map[string]bool
	files    map[string]Touch
}

// Apply folds the next event into the log. Only the session calls it.
func (l *Log) Apply(e Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.events == nil {
		l.events, l.marks, l.files = map[string][]Event{}, map[string]bool{}, map[string]Touch{}
	}
	if m, ok := MessageEvent.Of(e); ok {
		l.add(m)
		return
	}
	if key, ok := MarkEvent.Of(e); ok {
		l.marks[key] = true
		return
	}
	if texts, ok := EditEvent.Of(e); ok {
		l.edit(texts)
		return
	}
	if c, ok := CompactionEvent.Of(e); ok {
		l.compact(c)
		c.Summary, c.Stubs = nil, nil
		e.Data = c
	}
	if e.Kind == string(EpochEvent) {
		l.epoch, l.start = l.epoch+1, len(l.messages)
		l.events[e.Kind] = nil // each holds a whole system prompt, and only the last matters
	}
	l.events[e.Kind] = append(l.events[e.Kind], e)
}

func (l *Log) add(m *Message) {
	l.messages = append(l.messages, m)
	if m.FromUser() {
		l.prompts = append(l.prompts, m)
	}
	for _, t := range m.Touched() {
		t.Changed = t.Changed || l.files[t.Path].Changed
		l.files[t.Path] = t
	}
}

// edit begins an epoch only if the model has replied to one of the messages.
func (l *Log) edit(texts map[string]string) {
	stubs, edited := Compaction{Stubs: texts}, false
	for _, m := range l.messages {
		if _, ok := texts[m.ID]; ok {
			edited = true
		} else if edited && m.Role == Assistant {
			l.epoch, l.start = l.epoch+1, len(l.messages)
			break
		}
	}
	l.messages, l.prompts = stubs.Apply(l.messages), stubs.Apply(l.prompts)
}

func (l *Log) compact(c Compaction) {
	l.messages = c.Apply(l.messages)
	l.epoch, l.start = l.epoch+1, len(l.messages)
	if c.Summary != nil {
		clear(l.marks)
	}
}

// Apply returns what the model sees of messages after the compaction.
func (c Compaction) Apply(messages []*Message) []*Message {
	var kept []*Message
	if c.Summary != nil {
		kept = append(kept, c.Summary)
		from := slices.IndexFunc(messages, func(m *Message) bool { return m.ID == c.Keep })
		if from < 0 {
			from = len(messages)
		}
		messages = messages[from:]
	}
	for _, m := range messages {
		if stub, ok := c.Stubs[m.ID]; ok {
			stubbed := *m
			stubbed.Parts = []Part{Text(stub)}
			m = &stubbed
		}
		kept = append(kept, m)
	}
	return kept
}

// Messages returns the conversation as compaction has left it, in the order logged.
func (l *Log) Messages() []*Message {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.messages)
}

// Epoch returns the current epoch's number, and the index in [Log.Messages] of
// its first message. A compaction begins an epoch too.
func (l *Log) Epoch() (number, start int) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.epoch, l.start
}

// Prompts returns all of the user's own messages, compacted ones included.
func (l *Log) Prompts() []*Message {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.prompts)
}

// LastReply returns the model's newest message, or nil.
func (l *Log) LastReply() *Message {
	for _, m := range slices.Backward(l.Messages()) {
		if m.Role == Assistant {
			return m
		}
	}
	return nil
}

// Unread returns the messages since the model last replied.
func (l *Log) Unread() []*Message {
	messages := l.Messages()
	from := len(messages)
	for from > 0 && messages[from-1].Role != Assistant {
		from--
	}
	return messages[from:]
}

// Events returns the events of one kind, oldest first. Messages, edits and marks
// are not among them, and of epochs only the last.
func (l *Log) Events(kind string) []Event {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Clip(l.events[kind])
}

// Marked reports whether a [MarkEvent] with this key has been logged since the
// history was last summarised. It is how a hook says a thing once.
func (l *Log) Marked(key string) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.marks[key]
}

// File returns the session's latest sight of a file, by its real path. Changed
// is set if any call of the session changed it.
func (l *Log) File(path string) (Touch, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	t, ok := l.files[path]
	return t, ok
}

// Files returns [Log.File] for every file touched, sorted by path.
func (l *Log) Files() []Touch {
	l.mu.RLock()
	defer l.mu.RUnlock()
	files := make([]Touch, 0, len(l.files))
	for _, path := range slices.Sorted(maps.Keys(l.files)) {
		files = append(files, l.files[path])
	}
	return files
}

// OpenTodos returns the items of the current list that are still to be done.
func (l *Log) OpenTodos() []Todo {
	todos, _ := TodosEvent.Last(l)
	return slices.DeleteFunc(slices.Clone(todos), func(t Todo) bool { return !t.Open() })
}
