package agent

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
)

var (
	//go:embed prompts/workflow.md
	workflow string
	//go:embed prompts/report.md
	reportForm string
)

// Preload is the key for a skill that an agent starts with, which takes no skill tool.
const Preload = "preload"

// Situation is where an agent runs.
type Situation struct {
	// Child is set when another agent started it.
	Child bool
	// May reports whether its rights could allow the named agent (key "task")
	// or skill (key "skill", or [Preload]).
	May func(key, name string) bool
}

// Sections returns the generated parts of an agent's system prompt, which follow
// [Agent.Prompt]: whom it can delegate to, the skills that it can load, those it
// starts with, and how to report.
func (r *Roster) Sections(a *Agent, in Situation) []chat.Section {
	sections := []chat.Section{
		{Name: "delegation", Text: r.delegation(a, in)},
		{Name: "skills", Text: r.skillList(a, in)},
	}
	for _, name := range a.Skills {
		if s, err := r.Skill(name); err == nil && in.May(Preload, s.Name) {
			sections = append(sections, chat.Section{Name: "skill " + s.Name, Text: s.Render()})
		}
	}
	if in.Child && r.cfg.Features.WorkflowManager {
		sections = append(sections, chat.Section{Name: "report", Text: strings.TrimSpace(reportForm)})
	}
	return slices.DeleteFunc(sections, func(s chat.Section) bool { return s.Text == "" })
}

func (r *Roster) delegation(a *Agent, in Situation) string {
	var b strings.Builder
	for _, name := range r.Subagents() {
		if e := r.agents().items[name]; in.May(policy.Task, name) && worthListing(a, e) {
			b.WriteString(row(name, e.description()))
		}
	}
	if b.Len() == 0 {
		return ""
	}
	categories := slices.DeleteFunc(r.Categories(), func(c *Category) bool {
		_, configured := r.cfg.Categories[c.Name]
		return !configured // without a model of its own, it is the general agent under another name
	})
	if a.Name == Sisyphus && len(categories) > 0 && in.May(policy.Task, r.worker()) {
		b.WriteString("\nOr a category:")
		for _, c := range categories {
			b.WriteString(row(c.Name, c.Description))
		}
	}
	if r.cfg.Features.WorkflowManager && a.Name != Build { // build works alone unless it is asked not to
		b.WriteString("\nWhen you delegate: " + strings.TrimSpace(workflow))
	}
	return "## Subagents" + b.String()
}

// worthListing keeps near-duplicates of general and explore from the everyday agents'
// prompts, unless the user has set them up. They are answered all the same.
func worthListing(reader *Agent, e *entry) bool {
	everyday := reader.Name == Sisyphus || reader.Name == Build || reader.Name == Plan
	duplicate := strings.HasPrefix(e.name, "engineer") || e.name == "omo-explore" || e.name == "validator"
	return !everyday || !duplicate || e.builtin == "" || !reflect.ValueOf(e.user).IsZero()
}

func (r *Roster) skillList(a *Agent, in Situation) string {
	var b strings.Builder
	var methods []string // their names say enough, and every request carries them
	for _, s := range r.Skills() {
		switch {
		case s.Description == "" || s.UserOnly || slices.Contains(a.Skills, s.Name) || !in.May("skill", s.Name):
		case !s.Builtin():
			b.WriteString(row(s.Name, s.Description))
		case !in.Child:
			methods = append(methods, s.Name)
		}
	}
	builtin := ""
	if len(methods) > 0 {
		builtin = "\nSkills for hard problems: " + strings.Join(methods, ", ") + "."
	}
	if b.Len() == 0 {
		return strings.TrimSpace(builtin)
	}
	return "## Skills\nWhen one fits the task, load it with the skill tool before you start.\n<available_skills>" + b.String() + "\n</available_skills>" + builtin
}

func row(name, description string) string {
	if description == "" {
		return "\n- " + name
	}
	return "\n- " + name + ": " + text.Line(description, MaxDescription)
}

// MaxDescription is how many characters of a description stand in a prompt's tables.
const MaxDescription = 1024
