// Package skill is the tool that loads a skill's instructions on demand. A skill
// is sent once while the model can still see it, and is named again after a
// compaction has taken it away.
package skill

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/agent"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
)

const name = "skill"

type args struct {
	Name string `json:"name"`
}

// Tool returns the skill tool. It is offered only where there is a skill to load.
func Tool(roster *agent.Roster) *tool.Tool {
	return tool.New(tool.Spec[args]{
		Name: name, Doc: "Load a listed skill's instructions.", Effect: chat.Recalls,
		Offer: func(s *tool.Scope) bool { return len(usable(roster, s)) > 0 },
		Needs: func(a args) []policy.Request {
			if skill, err := roster.Skill(a.Name); err == nil {
				a.Name = skill.Name
			}
			return []policy.Request{{Key: name, Target: a.Name}}
		},
		Run: func(_ context.Context, call *tool.Call, a args) (tool.Result, error) {
			skill, err := roster.SkillForModel(a.Name)
			if unknown, ok := errors.AsType[*agent.UnavailableError](err); ok {
				unknown.Choices = usable(roster, &call.Scope)
			}
			if err != nil {
				return tool.Result{}, err
			}
			result := tool.Result{Title: skill.Name, Text: skill.Render(), Detail: chat.SkillDetail{Name: skill.Name, Dir: skill.Dir()}}
			if inView(call.Log, result.Text) {
				result.Text = "The skill " + skill.Name + " is already loaded, above. Follow it."
			} else {
				result.Events, result.Pinned = []chat.Event{agent.SkillEvent.New(skill.Name)}, true
			}
			return result, nil
		},
	})
}

func usable(roster *agent.Roster, s *tool.Scope) (names []string) {
	for _, skill := range roster.Skills() {
		if !skill.UserOnly && s.Workspace.Rights().Judge(policy.Request{Key: name, Target: skill.Name}).Action != config.Deny {
			names = append(names, skill.Name)
		}
	}
	return names
}

func inView(log *chat.Log, rendered string) bool {
	return slices.ContainsFunc(log.Messages(), func(m *chat.Message) bool {
		return slices.ContainsFunc(m.Parts, func(p chat.Part) bool { return strings.HasPrefix(p.Text, rendered) })
	})
}

// Anchor returns the hook that carries loaded skills over a compaction: whole
// while they fit, the latest first, and the rest by name.
func Anchor(roster *agent.Roster) hook.Hook {
	return hook.Hook{
		Name: "compaction-skill-preserver",
		Compacting: func(_ context.Context, in *hook.Compacting) (hook.Outcome, error) {
			var texts []string
			seen, room := map[string]bool{}, in.Room/2
			for _, loaded := range slices.Backward(agent.SkillEvent.All(in.Log)) {
				skill, err := roster.Skill(loaded)
				if err != nil || seen[loaded] {
					continue
				}
				seen[loaded] = true
				text := in.Workspace.Rights().Mask(skill.Render())
				if len(text) > room {
					text = "You had loaded the skill " + loaded + ". Load it again if it still applies."
				}
				texts, room = append(texts, text), room-len(text)
			}
			if len(texts) > 0 {
				in.Anchors = append(in.Anchors, chat.Section{Name: "Loaded skills", Text: strings.Join(texts, "\n")})
			}
			return hook.Outcome{}, nil
		},
	}
}
