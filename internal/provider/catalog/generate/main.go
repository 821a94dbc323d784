// Command generate writes the model catalogue from Catwalk's. It is a module of
// its own so that reeve does not depend on Catwalk.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// sources pairs OpenCode's provider ids with Catwalk's. Without a third word
// the default model is Catwalk's.
const sources = `anthropic anthropic
openai openai
google gemini
openrouter openrouter
opencode opencode-zen claude-sonnet-4-6
opencode-go opencode-go
deepseek deepseek
xai xai
moonshotai moonshot
kimi-for-coding kimi-coding
zai zai
zai-coding-plan zai
zhipuai zhipu
zhipuai-coding-plan zhipu-coding
minimax minimax
minimax-cn minimax-china
alibaba alibaba-singapore
vercel vercel anthropic/claude-sonnet-4.6
fireworks-ai fireworks
groq groq
cerebras cerebras
baseten baseten
chutes chutes
nebius nebius
synthetic synthetic
venice venice
aihubmix aihubmix
azure azure
google-vertex vertexai
google-vertex-anthropic vertexai claude-sonnet-4-6
amazon-bedrock bedrock us.anthropic.claude-sonnet-4-6
amazon-bedrock bedrock-europe
scaleway scaleway
cortecs cortecs
io-net ionet
neuralwatt neuralwatt
kimi-code-plan-global kimi-coding
kimi-code-plan-cn kimi-coding
minimax-coding-plan minimax
minimax-cn-coding-plan minimax-china
huggingface huggingface
github-copilot copilot`

// more has the main models of providers that Catwalk lacks.
//
//go:embed more.tsv
var more string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FILE")
	}
	out := bytes.NewBufferString("# Generated from Catwalk (MIT); do not edit. " +
		"Provider, id, name, context, output, prices (input, output, cache read, cache write), efforts, reasoning, images.\n")
	all := embedded.GetAll()
	for line := range strings.Lines(sources) {
		words := strings.Fields(line)
		at := slices.IndexFunc(all, func(p catwalk.Provider) bool { return string(p.ID) == words[1] })
		if at < 0 {
			log.Fatalf("Catwalk has no provider %s", words[1])
		}
		for _, m := range defaultFirst(all[at].Models, append(words, all[at].DefaultLargeModelID)[2]) {
			for _, id := range names(words[0], m.ID) {
				write(out, words[0], id, m)
			}
		}
	}
	out.WriteString(more)
	if err := os.WriteFile(os.Args[1], out.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

func defaultFirst(models []catwalk.Model, id string) []catwalk.Model {
	at := slices.IndexFunc(models, func(m catwalk.Model) bool { return m.ID == id })
	if at < 0 {
		log.Fatalf("the default model %s is not listed", id)
	}
	return slices.Concat(models[at:at+1], models[:at], models[at+1:])
}

// names returns the ids by which a provider knows a model.
func names(provider, id string) []string {
	dated := regexp.MustCompile(`^(claude-.*-\d-\d)-(\d{8})$`).FindStringSubmatch(id)
	switch {
	case provider == "google-vertex-anthropic" && !strings.HasPrefix(id, "claude"):
		return nil
	case dated != nil && provider == "anthropic":
		return []string{dated[1], id}
	case dated != nil && strings.HasPrefix(provider, "google-vertex"):
		return []string{dated[1] + "@" + dated[2]}
	case provider == "amazon-bedrock" && strings.HasPrefix(id, "us."):
		return []string{id, "global." + id[3:], id[3:]}
	}
	return []string{id}
}

func write(out *bytes.Buffer, provider, id string, m catwalk.Model) {
	// Catwalk's two cache prices change meaning between providers. Reading
	// costs less than plain input, and writing never does.
	read, write := m.CostPer1MIn, max(m.CostPer1MIn, m.CostPer1MInCached)
	for _, price := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if price > 0 {
			read = min(read, price)
		}
	}
	if strings.HasSuffix(provider, "-coding-plan") { // paid by the month
		m.CostPer1MIn, m.CostPer1MOut, read, write = 0, 0, 0, 0
	}
	bit := map[bool]int{true: 1}
	fmt.Fprintf(out, "%s\t%s\t%s\t%d\t%d\t%.6g\t%.6g\t%.6g\t%.6g\t%s\t%d\t%d\n", provider, id, strings.Join(strings.Fields(m.Name), " "),
		m.ContextWindow, m.DefaultMaxTokens, m.CostPer1MIn, m.CostPer1MOut, read, write,
		strings.Join(m.ReasoningLevels, " "), bit[m.CanReason], bit[m.SupportsImages])
}
