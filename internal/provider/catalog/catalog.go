// Package catalog knows the public providers, and their models' limits and prices.
//
// The models come from Catwalk (https://github.com/charmbracelet/catwalk, MIT;
// see LICENSE.catwalk) and, for a few providers, from models.dev. There is one
// to a line, so that looking one up parses no other.
package catalog

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:generate go run -C generate . ../models.tsv

// table has a line for each model, each provider's default first.
//
//go:embed models.tsv
var table string

// Model is a line of the catalogue. Prices are in USD per million tokens.
type Model struct {
	ID, Name                                       string
	Context, Output                                int
	InputPrice, OutputPrice, ReadPrice, WritePrice float64
	Reasoning, Images                              bool
	Efforts                                        []string
}

// Lookup returns one model.
func Lookup(provider, id string) (Model, bool) {
	if strings.ContainsAny(provider+id, "\t\n") {
		return Model{}, false
	}
	return first("\n" + provider + "\t" + id + "\t")
}

// Default returns the model to use when only the provider is known.
func Default(provider string) (Model, bool) { return first("\n" + provider + "\t") }

// IDs returns the ids of a provider's models.
func IDs(provider string) []string {
	var ids []string
	for line := range strings.Lines(table) {
		if rest, ok := strings.CutPrefix(line, provider+"\t"); ok {
			id, _, _ := strings.Cut(rest, "\t")
			ids = append(ids, id)
		}
	}
	return ids
}

func first(start string) (Model, bool) {
	at := strings.Index(table, start)
	if at < 0 {
		return Model{}, false
	}
	line, _, _ := strings.Cut(table[at+1:], "\n")
	f := strings.Split(line, "\t")
	return Model{
		ID: f[1], Name: f[2], Context: int(number(f[3])), Output: int(number(f[4])),
		InputPrice: number(f[5]), OutputPrice: number(f[6]), ReadPrice: number(f[7]), WritePrice: number(f[8]),
		Efforts: strings.Fields(f[9]), Reasoning: f[10] == "1", Images: f[11] == "1",
	}, true
}

func number(s string) float64 {
	n, _ := strconv.ParseFloat(s, 64) // the generator wrote it
	return n
}
