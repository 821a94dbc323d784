package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/sys/text"
)

// listed is a model as models.dev's api.json describes it.
type listed struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Canonical   string `json:"canonical_model_id"` // the same for one model at every provider
	Released    string `json:"release_date"`
	Updated     string `json:"last_updated"`
	Status      string `json:"status"`
	Tools       *bool  `json:"tool_call"`
	Reasoning   bool   `json:"reasoning"`
	Temperature bool   `json:"temperature"`
	Interleaved any    `json:"interleaved"`
	Controls    []struct {
		Type   string   `json:"type"`
		Values []string `json:"values"`
	} `json:"reasoning_options"`
	Modalities struct{ Input, Output []string }       `json:"modalities"`
	Limit      struct{ Context, Input, Output count } `json:"limit"`
	Cost       *listedCost                            `json:"cost"`
	Provider   struct{ NPM, API, Shape string }       `json:"provider"`
}

type listedCost struct {
	Input    *float64             `json:"input"`
	Output   *float64             `json:"output"`
	Read     *float64             `json:"cache_read"`
	Write    *float64             `json:"cache_write"`
	Tier     struct{ Size count } `json:"tier"`
	Tiers    []listedCost         `json:"tiers"`
	Over200K *listedCost          `json:"context_over_200k"`
}

// count is a number of tokens, which a file may also give as 8192.0 or "8192".
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	var number json.Number
	err := json.Unmarshal(data, &number)
	n, _ := number.Float64() // zero for null
	*c = count(min(max(n, 0), math.MaxInt32))
	return err
}

// Convert makes a table from models.dev's api.json. It keeps the models that can
// call tools, of the providers that want accepts. An entry that is not in the
// expected form is left out, so that one of them cannot spoil the rest.
func Convert(api []byte, want func(provider string) bool) (Table, error) {
	offered, err := readAPI(api)
	if err != nil {
		return "", err
	}
	var order []string
	for _, p := range providers {
		order = append(order, p.ID)
		if p.Listed != "" {
			offered[p.ID] = offered[p.Listed]
		}
	}
	order = lists.Union(order, slices.Sorted(maps.Keys(offered)))
	var lines strings.Builder
	var flagships []string
	latest := ""
	for _, id := range order {
		models := offered[id]
		if len(models) == 0 || !want(id) {
			continue
		}
		usual := chooseDefault(id, models, flagships)
		if isMaker(id, models) {
			flagships = append(flagships, models[usual].Canonical)
		}
		known := Find(func(p Provider) bool { return p.ID == id })
		for _, m := range slices.Concat(models[usual:usual+1], models[:usual], models[usual+1:]) {
			lines.WriteString(m.line(id, known))
			latest = max(latest, m.Released, m.Updated)
		}
	}
	if lines.Len() == 0 {
		return "", errors.New("it lists no model that can call tools")
	}
	return Table(heading + text.Line(latest, 20) + "\n" + lines.String()), nil
}

// readAPI returns each provider's usable models, the newest first.
func readAPI(api []byte) (map[string][]listed, error) {
	var all map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text.Decode(api)), &all); err != nil {
		return nil, fmt.Errorf("it is not in the form of models.dev's api.json: %w", err)
	}
	offered := map[string][]listed{}
	var fault error
	for provider, raw := range all {
		var entry struct{ Models map[string]json.RawMessage }
		if json.Unmarshal(raw, &entry) != nil || !plain(provider) {
			continue
		}
		for id, raw := range entry.Models {
			var m listed
			err := json.Unmarshal(raw, &m)
			if m.ID = id; err == nil && m.usable() {
				offered[provider] = append(offered[provider], m)
			} else if err != nil {
				fault = fmt.Errorf("the entry for %.200q is not in the form of models.dev's: %w", provider+"/"+id, err)
			}
		}
		slices.SortFunc(offered[provider], func(a, b listed) int {
			return cmp.Or(cmp.Compare(b.Released, a.Released), cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
		})
	}
	if len(offered) == 0 {
		return offered, fault
	}
	return offered, nil
}

// plain reports whether a name is safe in a column and on a terminal.
func plain(name string) bool {
	return name != "" && len(name) <= 200 && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (m listed) usable() bool {
	callsTools := m.Tools == nil || *m.Tools
	writes := len(m.Modalities.Output) == 0 || slices.Contains(m.Modalities.Output, "text")
	// An address with variables belongs to a cloud's side door, which reeve has no client for.
	return plain(m.ID) && callsTools && writes && !strings.Contains(m.Provider.API, "${")
}

func (m listed) line(provider string, known Provider) string {
	var f [columns]string
	f[providerColumn], f[idColumn], f[nameColumn] = provider, m.ID, text.Line(strings.Join(strings.Fields(cmp.Or(m.Name, m.ID)), " "), 100)
	f[limitsColumn] = fmt.Sprint(m.Limit.Context, m.Limit.Input, m.Limit.Output)
	f[pricesColumn], f[effortsColumn] = m.prices(), strings.Join(m.efforts(), " ")
	for _, trait := range []struct {
		letter string
		has    bool
	}{
		{reasons, m.Reasoning}, {temperature, m.Temperature}, {deprecated, m.Status == "deprecated"},
		{seesImages, slices.Contains(m.Modalities.Input, "image")}, {readsPDFs, slices.Contains(m.Modalities.Input, "pdf")},
		{interleaved, m.Interleaved != nil && m.Interleaved != false},
	} {
		if trait.has {
			f[traitsColumn] += trait.letter
		}
	}
	switch npm := m.Provider.NPM; {
	case m.Provider.Shape == "completions":
		f[protocolColumn] = string(Chat)
	case m.Provider.Shape == "responses":
		f[protocolColumn] = string(Responses)
	case npm != "" && known.URL != "":
		f[protocolColumn] = string(ProtocolOf(npm))
	}
	// Keys are sent to this address, so a download must not move it to another host.
	api := m.Provider.API
	if f[protocolColumn] != "" && api != known.URL && plain(api) && known.URL != "" && origin(api) == origin(known.URL) {
		f[urlColumn] = api
	}
	return strings.Join(f[:], "\t") + "\n"
}

// origin returns an address up to its path.
func origin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

// Levels returns the names of the efforts, from least to most.
func Levels() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

func (m listed) efforts() (efforts []string) {
	for _, control := range m.Controls {
		if control.Type == "effort" {
			efforts = slices.DeleteFunc(Levels(), func(level string) bool { return !slices.Contains(control.Values, level) })
		}
	}
	return efforts
}

// stated reports whether a cost has the two prices that every request needs.
func (c *listedCost) stated() bool {
	return c != nil && c.Input != nil && c.Output != nil && *c.Input >= 0 && *c.Output >= 0
}

func (m listed) prices() string {
	if !m.Cost.stated() {
		return ""
	}
	tiers := slices.Clone(m.Cost.Tiers)
	if over := m.Cost.Over200K; len(tiers) == 0 && over != nil {
		tiers = []listedCost{*over}
		tiers[0].Tier.Size = 200_000
	}
	slices.SortFunc(tiers, func(a, b listedCost) int { return cmp.Compare(a.Tier.Size, b.Tier.Size) })
	var words []string
	for _, c := range slices.Insert(tiers, 0, *m.Cost) {
		if !c.stated() {
			continue
		}
		read, write := max(*cmp.Or(c.Read, c.Input), 0), *cmp.Or(c.Write, c.Input) // without a price of its own, cached input is input
		words = append(words, fmt.Sprintf("%d %.6g %.6g %.6g %.6g", c.Tier.Size, *c.Input, *c.Output, read, max(write, 0)))
	}
	return strings.Join(words, " ")
}
