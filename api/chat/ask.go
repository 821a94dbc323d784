package chat

// Live events about what waits for the user.
const (
	// AskEvent says that an agent waits for the user.
	AskEvent Kind[Ask] = "ask"
	// AnswerEvent says that it waits no longer, whoever answered or gave up.
	AnswerEvent Kind[Answer] = "answer"
)

// Ask is an approval or a set of questions, from an agent at any depth.
type Ask struct {
	ID      string `json:"id"`
	Session string `json:"sessionID"`
	Agent   string `json:"agent"`
	CallID  string `json:"callID,omitempty"`

	// Exactly one of these is set.
	Approval  *Approval  `json:"approval,omitempty"`
	Questions []Question `json:"questions,omitempty"`

	// Plan is the whole plan, in Markdown, if the question is whether to carry it out.
	Plan string `json:"plan,omitempty"`
}

// Approval is an action that the rules leave to the user.
type Approval struct {
	Tool    string   `json:"tool"`
	Key     string   `json:"key"`
	Targets []string `json:"targets"`
	Preview string   `json:"preview,omitempty"` // a diff
	Rule    string   `json:"rule"`              // why it is asked
	Always  []string `json:"always,omitempty"`  // what "always" would cover; empty if it is not on offer
	Insist  bool     `json:"insist,omitempty"`  // only a person may answer, never --yes
}

// Question is something that an agent wants to know.
type Question struct {
	Question string   `json:"question"`
	Header   string   `json:"header,omitempty"`
	Options  []Option `json:"options,omitempty"`
	Multiple bool     `json:"multiple,omitempty"`
}

// Option is one suggested answer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Reply is the user's word on an [Ask].
type Reply string

// The replies. Questions that are answered get Once.
const (
	Once       Reply = "once"
	ForSession Reply = "session" // as Always, until reeve ends and for this session alone
	Always     Reply = "always"
	Reject     Reply = "reject"
)

// Allows reports whether a reply is a yes.
func (r Reply) Allows() bool { return r == Once || r == ForSession || r == Always }

// Answer ends an [Ask].
type Answer struct {
	ID      string     `json:"id"`
	Reply   Reply      `json:"reply"`
	Message string     `json:"message,omitempty"` // the reason for a rejection
	Answers [][]string `json:"answers,omitempty"` // one list for each question
	Plan    string     `json:"plan,omitempty"`    // the plan as the user edited it, if they did
	// Unattended marks a rejection that no person gave, since the job has nobody to ask.
	Unattended bool `json:"-"`
}
