package chat

import "encoding/json"

// Event is one thing that happened in a session. A logged event has a Seq and
// names the one before it as its Parent. A live event, such as a delta, has
// neither: it only reaches those who are watching.
type Event struct {
	Seq     int64  `json:"seq,omitempty"`
	Parent  int64  `json:"parent,omitempty"`
	Session string `json:"sessionID,omitempty"`
	Time    int64  `json:"time"`
	Kind    string `json:"kind"`

	// Data is the payload, or its JSON if the event was read back. Use [Kind.Of].
	Data any `json:"data"`
}

// UnmarshalJSON keeps the payload as JSON, until a [Kind] gives it a type.
func (e *Event) UnmarshalJSON(data []byte) error {
	type plain Event
	var payload json.RawMessage
	decoded := plain{Data: &payload}
	if err := json.Unmarshal(data, &decoded); err != nil {
		return err
	}
	*e = Event(decoded)
	e.Data = payload
	return nil
}

// Kind ties the name of a kind of event to the type of its payload. Any package
// can declare one as a constant; the name is stored, so it must never change.
type Kind[T any] string

// New returns an event that carries v.
func (k Kind[T]) New(v T) Event { return Event{Kind: string(k), Data: v} }

// Of returns the event's payload, if the event is of this kind.
func (k Kind[T]) Of(e Event) (v T, ok bool) {
	if e.Kind != string(k) {
		return v, false
	}
	if raw, stored := e.Data.(json.RawMessage); stored {
		var decoded T
		err := json.Unmarshal(raw, &decoded)
		return decoded, err == nil
	}
	v, ok = e.Data.(T)
	return v, ok
}

// Last returns the payload of the log's newest event of this kind.
func (k Kind[T]) Last(log *Log) (v T, ok bool) {
	events := log.Events(string(k))
	if len(events) == 0 {
		return v, false
	}
	return k.Of(events[len(events)-1])
}

// All returns the payloads of the log's events of this kind, oldest first.
func (k Kind[T]) All(log *Log) []T {
	var all []T
	for _, e := range log.Events(string(k)) {
		if v, ok := k.Of(e); ok {
			all = append(all, v)
		}
	}
	return all
}
