// Package ask holds the tools that wait for the user: question, plan_enter and
// plan_exit. Where nobody can answer they are not offered, and a call fails at once.
package ask

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

//go:embed question.md
var questionDoc string

const maxQuestions = 10

var errNobody = errors.New("nobody can answer in this run; decide for yourself, and say what you assumed")

// User puts questions to the user, and returns their answer or, if ctx ends
// first, a rejection. It is nil where there is no user.
type User func(context.Context, chat.Ask) chat.Answer

func (u User) offer(s *tool.Scope) bool { return u != nil && s.Level == 1 }

func (u User) ask(ctx context.Context, call *tool.Call, ask chat.Ask) (chat.Answer, error) {
	if !u.offer(&call.Scope) {
		return chat.Answer{}, errNobody
	}
	ask.Session, ask.Agent, ask.CallID = call.SessionID, call.Agent.Name, call.ID
	answer := u(ctx, ask)
	return answer, context.Cause(ctx)
}

type questionArgs struct {
	Questions []chat.Question `json:"questions"`
}

// Question returns the tool that asks the user questions.
func Question(user User) *tool.Tool {
	return tool.New(tool.Spec[questionArgs]{Name: "question", Effect: chat.Talks, Doc: questionDoc, Offer: user.offer, Run: user.question})
}

func (u User) question(ctx context.Context, call *tool.Call, args questionArgs) (tool.Result, error) {
	if n := len(args.Questions); n == 0 || n > maxQuestions {
		return tool.Result{}, fmt.Errorf("give from 1 to %d questions", maxQuestions)
	}
	answer, err := u.ask(ctx, call, chat.Ask{Questions: args.Questions})
	if err != nil {
		return tool.Result{}, err
	}
	if answer.Reply == chat.Reject {
		return tool.Result{}, errors.New(strings.TrimSpace("the user chose not to answer; do not ask this again. " + answer.Message))
	}
	lines := []string{"The user answered:"}
	var decisions []chat.Event
	for i, q := range args.Questions {
		said := "(no answer)"
		if i < len(answer.Answers) && len(answer.Answers[i]) > 0 {
			said = strings.Join(answer.Answers[i], ", ")
			decisions = append(decisions, chat.DecisionEvent.New(fmt.Sprintf("Asked %q, the user said: %s", q.Question, said)))
		}
		lines = append(lines, fmt.Sprintf("%q: %s", q.Question, said))
	}
	title := "Asked " + text.Count(len(args.Questions), "question")
	return tool.Result{Title: title, Text: strings.Join(lines, "\n"), Detail: chat.QuestionDetail{Answers: answer.Answers}, Events: decisions}, nil
}
