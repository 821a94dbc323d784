package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/tui/pane"
	"github.com/reeve/reeve/internal/front/tui/style"
	"github.com/reeve/reeve/internal/front/tui/transcript"
)

func (a *app) primaries() []api.AgentSummary {
	return slices.DeleteFunc(slices.Clone(a.project.Agents), func(agent api.AgentSummary) bool { return !agent.Primary })
}

// setAgent chooses the agent for the next prompt. One that has a model of its own gets it.
func (a *app) setAgent(name string) {
	a.Choice.Agent, a.chosen.Agent = name, name
	if slices.ContainsFunc(a.project.Agents, func(agent api.AgentSummary) bool { return agent.Name == name && agent.HasModel }) {
		a.Choice.Model = chat.ModelRef{}
	}
	a.resolve(nil)
}

func (a *app) chooseAgent(name string) {
	if a.setAgent(name); a.busy() {
		a.flash = name + " takes over once this work is done"
	}
}

func (a *app) cycleAgent(step int) {
	if agents := a.primaries(); len(agents) > 0 {
		at := slices.IndexFunc(agents, func(agent api.AgentSummary) bool { return agent.Name == a.chosen.Agent })
		a.chooseAgent(agents[(max(at, 0)+step+len(agents))%len(agents)].Name)
	}
}

func (a *app) pickAgent(name string) {
	var items []pane.Item
	for _, agent := range a.primaries() {
		items = append(items, pane.Item{
			Mark: current(agent.Name == a.chosen.Agent), Label: agent.Name, Detail: agent.Description,
			Pick: func() { a.chooseAgent(agent.Name) },
		})
	}
	a.pickOrTake("Agent", items, name)
}

// setModel chooses a model, unless it cannot be used, and makes it the default.
func (a *app) setModel(ref chat.ModelRef) {
	choice := a.Choice
	choice.Model = ref
	send(a, api.Resolve, choice, func(r api.Resolved) {
		if r.Problem != "" {
			a.view.transcript.Fail(r.Problem)
			return
		}
		a.Choice.Model, a.chosen = r.Model.Ref, r
		a.view.transcript.Say("The model is " + r.Model.Ref.String() + ".")
		send(a, api.Remember, r.Model.Ref, nil)
	})
}

func (a *app) cycleVariant() {
	model := a.chosen.Model
	if len(model.Variants) == 0 {
		a.flash = "this model has no variants"
		return
	}
	variants := append([]string{""}, model.Variants...)
	model.Ref.Variant = variants[(slices.Index(variants, model.Ref.Variant)+1)%len(variants)]
	a.Choice.Model, a.chosen.Model = model.Ref, model
}

func (a *app) pickModel(name string) {
	if name != "" {
		a.setModel(chat.ParseModel(name))
		return
	}
	a.flash = "asking the providers for their models…"
	fetch(a, api.RecentModels, api.None{}, func(recent []api.Model) {
		fetch(a, api.Models, api.None{}, func(listed api.Catalog) {
			a.flash = ""
			for _, used := range recent {
				listed.Models = slices.DeleteFunc(listed.Models, func(m api.Model) bool { return m.Ref.Same(used.Ref) })
			}
			switch items := append(a.modelItems(recent, "recent"), a.modelItems(listed.Models, "")...); {
			case len(items) > 0: // a provider that does not answer is an error only if none does
				a.show(pane.NewPicker("Model", items))
			case listed.Kind != "":
				a.view.transcript.Fail(listed.Error)
			default:
				a.connect("")
			}
		})
	})
}

func (a *app) modelItems(models []api.Model, remark string) (items []pane.Item) {
	for _, m := range models {
		facts := []string{remark}
		if m.Window() > 0 {
			facts = append(facts, transcript.Tokens(m.Window()))
		}
		if m.Price.Input+m.Price.Output > 0 {
			facts = append(facts, fmt.Sprintf("$%.3g in, $%.3g out", m.Price.Input, m.Price.Output))
		}
		items = append(items, pane.Item{
			Mark: current(m.Ref.Same(a.chosen.Model.Ref)), Label: m.Ref.String(), Note: style.Dotted(facts...),
			Pick: func() { a.setModel(m.Ref) },
		})
	}
	return items
}

// noModel helps with the first run. Where a model was named, the trouble is with that one, and is shown.
func (a *app) noModel() {
	if a.chosen.Unconnected {
		a.view.transcript.Say("No model is connected yet. Pick one that runs on this machine, or a provider that you have a key or a plan for. " +
			"Any other server goes under `provider` in the settings.")
		a.connect("")
	} else {
		a.view.transcript.Fail(a.chosen.Problem)
		a.view.transcript.Say("/model picks another model, and /connect adds a key.")
	}
}

func (a *app) connect(string) {
	fetch(a, api.Providers, api.None{}, func(providers []api.Provider) {
		fetch(a, api.LocalModels, api.None{}, func(local []api.Model) { a.offerConnections(providers, local) })
	})
}

func (a *app) offerConnections(providers []api.Provider, local []api.Model) {
	items := a.modelItems(local, "")
	for _, p := range providers {
		if p.Offered && a.StoreKeys {
			items = append(items, pane.Item{Mark: current(false), Label: p.ID, Note: cmp.Or(p.Keys...), Pick: func() { a.askForKey(p.ID) }})
			if label := api.SignInLabel(p.ID); label != "" {
				items = append(items, pane.Item{Mark: current(false), Label: label, Note: "in the browser", Pick: func() { a.signIn(p.ID) }})
			}
		}
	}
	if items == nil {
		a.view.transcript.Say("No local model server answers. To store a key, run `reeve auth login` where the engine runs.")
		return
	}
	a.show(pane.NewPicker("Connect", items))
}

func (a *app) askForKey(provider string) {
	a.show(&pane.Prompt{
		Title: "API key for " + provider, Secret: true, Hint: "paste it; it is stored where only you can read it",
		Submit: func(key string) { a.saveKey(provider, strings.TrimSpace(key)) },
	})
}

func (a *app) saveKey(provider, key string) {
	t := a.view.transcript
	if !api.IsKey(key) {
		t.Fail("That is not an API key, so nothing was saved. Paste the key alone.")
		a.askForKey(provider)
		return
	}
	send(a, api.SetKey, api.Key{Provider: provider, Credential: &api.Credential{Type: "api", Key: key}}, func(said string) {
		t.Say(said)
		a.resolve(func() { a.pickModel("") })
	})
}
