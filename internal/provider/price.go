package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
)

// Price is in USD per million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
	// Long is the price of a request whose prompt has more than Long.Above tokens.
	Long  *Price `json:"context_over_200k,omitempty"`
	Above int    `json:"above,omitempty"`
}

// Of returns what a request cost, in USD.
func (p Price) Of(u chat.Usage) float64 {
	for p.Long != nil && u.Input+u.Cache.Read+u.Cache.Write > p.Long.Above {
		p = *p.Long
	}
	return (float64(u.Input)*p.Input + float64(u.Output+u.Reasoning)*p.Output +
		float64(u.Cache.Read)*p.CacheRead + float64(u.Cache.Write)*p.CacheWrite) / 1e6
}

// listedPrice returns nil if the catalogue has no price for the model.
func listedPrice(entry catalog.Model) (price *Price) {
	for _, tier := range slices.Backward(entry.Prices) {
		price = &Price{Input: tier.Input, Output: tier.Output, CacheRead: tier.CacheRead, CacheWrite: tier.CacheWrite, Above: tier.Above, Long: price}
	}
	return price
}

// configuredPrice returns nil if the settings have no price for the model.
func configuredPrice(c *config.Cost) *Price {
	if c == nil {
		return nil
	}
	price := &Price{Input: c.Input, Output: c.Output, CacheRead: c.CacheRead, CacheWrite: c.CacheWrite, Long: configuredPrice(c.ContextOver200k)}
	if price.Long != nil {
		price.Long.Above = 200_000
	}
	return price
}

// setPrice gives the model the first of the prices that is not nil.
func (m *Model) setPrice(prices ...*Price) {
	if price := cmp.Or(prices...); price != nil {
		m.price.Store(price)
	}
}

// Price returns zeros if the price is unknown: see [Model.Priced].
func (m *Model) Price() Price { return *cmp.Or(m.price.Load(), &Price{}) }

// Priced reports whether the model's price is known. It may be known to be zero.
func (m *Model) Priced() bool { return m.price.Load() != nil }

// Countable returns nil if what the model spends can be counted against a budget,
// and otherwise a [*SetupError]. A price that is missing is looked up first.
func (m *Model) Countable(ctx context.Context) error {
	if m.Priced() || m.manner.has(statesCost) || m.service == nil {
		return nil
	}
	problem := m.service.updateCatalogue(ctx)
	entry, _ := m.service.lookup(m.ID)
	if price := listedPrice(entry); price != nil {
		m.price.Store(price)
		return nil
	}
	why := ""
	if problem != nil {
		why = fmt.Sprintf(" (%v)", problem)
	}
	return setupf("The cost limit cannot be kept, because %s has no known price%s. "+
		`Set provider.%s.models.%s.cost to {"input": N, "output": N} in USD per million tokens, with zeros if it is free, or use --max-turns instead.`,
		m.Ref, why, m.Ref.Provider, m.Ref.Model)
}

// cost returns what a reply cost: what the provider says, or else what the price comes to.
func (m *Model) cost(stated float64, u chat.Usage) float64 {
	if price := m.price.Load(); stated <= 0 && price != nil {
		return price.Of(u)
	}
	return max(stated, 0)
}
