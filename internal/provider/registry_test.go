package provider_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sys/syntax"
)

func TestChoosingAModel(t *testing.T) {
	stored := map[string]api.Credential{"anthropic": {Type: "api", Key: secret}}
	oauth := map[string]api.Credential{"anthropic": {Type: "oauth", Access: secret}}
	for _, c := range []struct {
		name, settings, env string
		auth                map[string]api.Credential
		want                string
	}{
		{"", `{}`, "", nil, "No model is connected.\nHosted"},
		{"", `{}`, "GITHUB_TOKEN=x HF_TOKEN=x", nil, "No model is connected"},
		{"", `{}`, "OPENAI_API_KEY=x ANTHROPIC_API_KEY=x", nil, "ok anthropic/claude-sonnet"},
		{"", `{}`, "GEMINI_API_KEY=x", stored, "ok google/gemini"},
		{"", `{}`, "", stored, "ok anthropic/"},
		{"", `{}`, "", oauth, "OAuth from another program, which reeve does not use. Set ANTHROPIC_API_KEY"},
		{"", `{}`, "ANTHROPIC_API_KEY=x", oauth, "ok anthropic/"},
		{"", `{"disabled_providers":["anthropic"]}`, "OPENAI_API_KEY=x", stored, "ok openai/gpt"},
		{"", `{"provider":{"p":{"api":"https://example.test","models":{"m":{}}}}}`, "OPENAI_API_KEY=x", nil, "ok p/m"},
		{"", `{"model":"openai/gpt-5#high"}`, "", stored, "Set OPENAI_API_KEY"},
		{"haiku", `{}`, "", stored, "ok anthropic/claude-haiku"},
		{"gpt-5", `{}`, "OPENAI_API_KEY=x", nil, "ok openai/gpt-5 400000 272000"},
		{"gpt-5", `{}`, "", stored, "provider/model"},
		{"anthropic/claude-sonnet-4-5", `{}`, "", stored, "ok anthropic/claude-sonnet-4-5 200000 0 {3 15 0.3 3.75"},
		{"anthropic/claude-next", `{}`, "", stored, "not a listed model"},
		{"openai/gpt-5", `{"provider":{"openai":{"models":{"gpt-5":{"limit":{"context":9}}}}}}`, "OPENAI_API_KEY=x", nil, "ok openai/gpt-5 9 0 {1.25"},
		{"openai/gpt-5", `{"provider":{"openai":{"options":{"apiKey":""}}}}`, "OPENAI_API_KEY=x", nil, "apiKey is empty"},
		{"openai/gpt-5", `{"provider":{"openai":{"blacklist":["gpt-5"]}}}`, "OPENAI_API_KEY=x", nil, "turned off"},
		{"openai/gpt-5", `{"enabled_providers":["google"]}`, "OPENAI_API_KEY=x", nil, "turned off"},
		{"openai/gpt-5", `{"experimental":{"policies":[{"action":"provider.use","effect":"deny","resource":"open*"}]}}`, "OPENAI_API_KEY=x", nil, "turned off"},
		{"", `{}`, "MISTRAL_API_KEY=x", nil, "ok mistral/mistral-"},
		{"nano-gpt/m", `{"provider":{"nano-gpt":{"models":{"m":{}}}}}`, "NANO_GPT_API_KEY=x", nil, "ok nano-gpt/m"},
		{"p/m", `{"provider":{"p":{"models":{"m":{}}}}}`, "", nil, "does not know the address of p"},
		{"azure/gpt-5", `{}`, "AZURE_RESOURCE_NAME=r", nil, "Set AZURE_API_KEY, or for Entra ID"},
		{"nobody/m", `{}`, "", nil, `no provider "nobody"`},
		{"p/m", `{"provider":{"p":{"options":{"baseURL":"example.test:80"}}}}`, "", nil, "baseURL"},
		{"azure/gpt-5", `{}`, "AZURE_API_KEY=x", nil, "AZURE_RESOURCE_NAME"},
		{"azure/gpt-5", `{}`, "AZURE_API_KEY=x AZURE_RESOURCE_NAME=example.test/", nil, "letters, digits"},
		{"amazon-bedrock/m", `{}`, "", nil, "has no access key"},
		{"google-vertex/gemini-2.5-pro", `{}`, "", nil, "gcloud auth"},
	} {
		m, err := provider.New(configure(t, c.settings, strings.Fields(c.env)...), c.auth).Resolve(t.Context(), chat.ParseModel(c.name))
		if setup, ok := errors.AsType[*provider.SetupError](err); ok {
			expect(t, setup.Message, c.want)
		} else {
			expect(t, fmt.Sprintln("ok", must(m, err).Ref, m.Context, m.Input, m.Price(), m.Warning), c.want)
		}
	}
}

func TestTheLastPickedModelIsTheDefault(t *testing.T) {
	cfg := configure(t, `{}`, "OPENAI_API_KEY=x")
	recent := `{"recent":[{"providerID":"google","modelID":"gemini-2.5-pro"},{"providerID":"openai","modelID":"gpt-4.1"}]}`
	must(0, os.WriteFile(filepath.Join(cfg.Paths.State, "model.json"), []byte(recent), 0o600))
	if m := resolve(t, cfg, ""); m.Ref.String() != "openai/gpt-4.1" {
		t.Error(m.Ref)
	}
}

func TestSecrets(t *testing.T) {
	cfg := configure(t, `{"provider":{"p":{"env":["MY_KEY"],"options":{"apiKey":"in-the-file","headers":{"Authorization":"Bearer in-a-header","X-Team":"not-secret"}}},
		"local":{"options":{"apiKey":"ollama"}}}}`, "MY_KEY=from-my-env", "OPENAI_API_KEY=from-the-env", "GITHUB_TOKEN=for-gh-too")
	names, values := provider.New(cfg, map[string]api.Credential{"x": {Type: "api", Key: "stored-key"}}).Secrets()
	if got := fmt.Sprint(names, values); got != "[MY_KEY OPENAI_API_KEY] [for-gh-too from-my-env from-the-env in-a-header in-the-file stored-key]" {
		t.Error(got)
	}
}

func TestAGeneralTokenIsAKeyOnceItsProviderIsUsed(t *testing.T) {
	r := provider.New(configure(t, `{}`, "HF_TOKEN=for-the-hub-too"), nil)
	before := r.KeysInUse()
	must(r.Resolve(t.Context(), config.ModelName("huggingface/some/model").Ref()))
	if got := fmt.Sprint(before, r.KeysInUse()); got != "[] [HF_TOKEN]" {
		t.Error(got)
	}
}

func pages(byPath map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if page, ok := byPath[r.URL.Path]; ok {
			answer(200, page)(w, r)
		} else {
			http.NotFound(w, r)
		}
	}
}

func TestAPriceThatIsLookedUpLateIsTheModels(t *testing.T) {
	server := httptest.NewServer(pages(map[string]string{"/api.json": `{"deepseek": {"models": {"deepseek-next":
		{"release_date": "2099-01-01", "tool_call": true, "limit": {"context": 123456}, "cost": {"input": 7, "output": 9}}}}}`}))
	defer server.Close()
	settings := `{"provider": {"deepseek": {"options": {"apiKey": "none", "baseURL": "` + server.URL + `"}, "models": {"deepseek-next": {"limit": {"context": 9000}}}}}}`
	cfg := configure(t, settings, "OPENCODE_MODELS_URL="+server.URL)
	cfg.Paths.Cache = t.TempDir()
	m := resolve(t, cfg, "deepseek/deepseek-next")
	expect(t, fmt.Sprintln(m.Priced(), m.Countable(t.Context()), m.Price().Input, m.Price().Output), "false <nil> 7 9")
}

func TestLocalServersListTheirModels(t *testing.T) {
	servers := []provider.LocalServer{
		{Provider: "llama.cpp", URL: serve(t, pages(map[string]string{
			"/v1/models": `{"data":[{"id":"a.gguf","owned_by":"llamacpp"}]}`, "/props": `{"default_generation_settings":{"n_ctx":4096}}`})).URL + "/v1"},
		{Provider: "ollama", URL: serve(t, pages(map[string]string{
			"/v1/models": `{"data":[{"id":"b:7b","owned_by":"library"},{"id":"nomic-embed-text"}]}`,
			"/api/show":  `{"parameters":"top_k 20\nnum_ctx   32768","capabilities":["vision"]}`})).URL + "/v1"},
		{Provider: "lmstudio", URL: serve(t, pages(map[string]string{
			"/v1/models":     `{"data":[{"id":"c","owned_by":"organization_owner"}]}`,
			"/api/v0/models": `{"data":[{"id":"c","max_context_length":131072,"loaded_context_length":8192}]}`})).URL + "/v1"},
		{Provider: "vllm", URL: serve(t, pages(nil)).URL + "/v1"},
	}
	describe := func(models []*provider.Model) (s string) {
		for _, m := range models {
			s += fmt.Sprintln(m.Ref, m.Context, m.Images)
		}
		return s
	}
	registry := provider.New(configure(t, `{}`), nil)
	if got := describe(registry.ProbeLocal(t.Context(), servers)); got != "llama.cpp/a.gguf 4096 false\nollama/b:7b 32768 true\nlmstudio/c 8192 false\n" {
		t.Error(got)
	}
	if got := describe(must(registry.List(t.Context(), ""))); strings.Count(got, "\n") != 3 {
		t.Errorf("after probing: %s", got)
	}

	own := serve(t, pages(map[string]string{"/v1/models": `{"data":[{"id":"d","max_model_len":16384}]}`}))
	if m := resolve(t, configure(t, `{"provider":{"box":{"options":{"baseURL":"`+own.URL+`/v1/"}}}}`), ""); m.Ref.String() != "box/d" || m.Context != 16384 || m.Warning != "" {
		t.Errorf("got %+v", m)
	}
}

func TestOpenCodesVariables(t *testing.T) {
	const settings = `{"provider":{"p":{"api":"https://example.test","models":{"m":{"status":"alpha","limit":{"output":64000}}}}}}`
	cfg := configure(t, settings, "OPENCODE_ENABLE_EXPERIMENTAL_MODELS=1", "OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX=50000")
	if models := must(provider.New(cfg, nil).List(t.Context(), "p")); len(models) != 1 || models[0].MaxOutput() != 50000 {
		t.Errorf("got %+v", models)
	}
}

func TestALimitOnClaudeKeepsTheDefaultWithClaude(t *testing.T) {
	cfg := configure(t, `{}`, "OPENROUTER_API_KEY=x")
	cfg.Others.Models = setup.ModelLimits{Available: &syntax.Pos{File: "settings.json"}, Allowed: []string{"opus"}}
	if m := resolve(t, cfg, ""); !strings.Contains(m.ID, "claude-opus") {
		t.Error(m.Ref)
	}
}
