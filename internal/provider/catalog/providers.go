package catalog

// Provider is a service that can be used with nothing but credentials.
type Provider struct {
	ID   string // OpenCode's
	NPM  string // the AI SDK package, which names the protocol; empty for Chat Completions
	URL  string
	Keys string // variables that may hold the key, separated by spaces
	// General marks credentials that people have for other reasons, so that
	// finding them is no sign that this provider is wanted.
	General bool
	// Local marks a server on this machine: it needs no key, and lists its own models.
	Local bool
}

// Providers returns every known provider, best default first.
func Providers() []Provider {
	const anthropic = "@ai-sdk/anthropic"
	return []Provider{
		{ID: "anthropic", NPM: anthropic, URL: "https://api.anthropic.com/v1", Keys: "ANTHROPIC_API_KEY"},
		{ID: "openai", NPM: "@ai-sdk/openai", URL: "https://api.openai.com/v1", Keys: "OPENAI_API_KEY"},
		{ID: "google", NPM: "@ai-sdk/google", URL: "https://generativelanguage.googleapis.com/v1beta", Keys: "GOOGLE_GENERATIVE_AI_API_KEY GEMINI_API_KEY"},
		{ID: "openrouter", NPM: "@openrouter/ai-sdk-provider", URL: "https://openrouter.ai/api/v1", Keys: "OPENROUTER_API_KEY"},
		{ID: "opencode", URL: "https://opencode.ai/zen/v1", Keys: "OPENCODE_API_KEY"},
		{ID: "opencode-go", URL: "https://opencode.ai/zen/go/v1", Keys: "OPENCODE_API_KEY"},
		{ID: "deepseek", URL: "https://api.deepseek.com", Keys: "DEEPSEEK_API_KEY"},
		{ID: "xai", NPM: "@ai-sdk/xai", URL: "https://api.x.ai/v1", Keys: "XAI_API_KEY"},
		{ID: "moonshotai", URL: "https://api.moonshot.ai/v1", Keys: "MOONSHOT_API_KEY"},
		{ID: "kimi-for-coding", NPM: anthropic, URL: "https://api.kimi.com/coding/v1", Keys: "KIMI_API_KEY"},
		{ID: "zai", URL: "https://api.z.ai/api/paas/v4", Keys: "ZHIPU_API_KEY"},
		{ID: "zai-coding-plan", URL: "https://api.z.ai/api/coding/paas/v4", Keys: "ZHIPU_API_KEY"},
		{ID: "zhipuai", URL: "https://open.bigmodel.cn/api/paas/v4", Keys: "ZHIPU_API_KEY"},
		{ID: "zhipuai-coding-plan", URL: "https://open.bigmodel.cn/api/coding/paas/v4", Keys: "ZHIPU_API_KEY"},
		{ID: "minimax", NPM: anthropic, URL: "https://api.minimax.io/anthropic/v1", Keys: "MINIMAX_API_KEY"},
		{ID: "minimax-cn", NPM: anthropic, URL: "https://api.minimaxi.com/anthropic/v1", Keys: "MINIMAX_API_KEY"},
		{ID: "alibaba", NPM: "@ai-sdk/alibaba", URL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", Keys: "DASHSCOPE_API_KEY"},
		{ID: "vercel", NPM: "@ai-sdk/gateway", URL: "https://ai-gateway.vercel.sh/v1", Keys: "AI_GATEWAY_API_KEY"},
		{ID: "fireworks-ai", URL: "https://api.fireworks.ai/inference/v1", Keys: "FIREWORKS_API_KEY"},
		{ID: "groq", NPM: "@ai-sdk/groq", URL: "https://api.groq.com/openai/v1", Keys: "GROQ_API_KEY"},
		{ID: "cerebras", NPM: "@ai-sdk/cerebras", URL: "https://api.cerebras.ai/v1", Keys: "CEREBRAS_API_KEY"},
		{ID: "baseten", URL: "https://inference.baseten.co/v1", Keys: "BASETEN_API_KEY"},
		{ID: "chutes", URL: "https://llm.chutes.ai/v1", Keys: "CHUTES_API_KEY"},
		{ID: "nebius", URL: "https://api.tokenfactory.nebius.com/v1", Keys: "NEBIUS_API_KEY"},
		{ID: "synthetic", URL: "https://api.synthetic.new/openai/v1", Keys: "SYNTHETIC_API_KEY"},
		{ID: "venice", URL: "https://api.venice.ai/api/v1", Keys: "VENICE_API_KEY"},
		{ID: "aihubmix", URL: "https://aihubmix.com/v1", Keys: "AIHUBMIX_API_KEY"},
		{ID: "mistral", NPM: "@ai-sdk/mistral", URL: "https://api.mistral.ai/v1", Keys: "MISTRAL_API_KEY"},
		{ID: "togetherai", NPM: "@ai-sdk/togetherai", URL: "https://api.together.xyz/v1", Keys: "TOGETHER_API_KEY"},
		{ID: "deepinfra", NPM: "@ai-sdk/deepinfra", URL: "https://api.deepinfra.com/v1/openai", Keys: "DEEPINFRA_API_KEY"},
		{ID: "perplexity", NPM: "@ai-sdk/perplexity", URL: "https://api.perplexity.ai", Keys: "PERPLEXITY_API_KEY", General: true},
		{ID: "cohere", NPM: "@ai-sdk/cohere", URL: "https://api.cohere.ai/compatibility/v1", Keys: "COHERE_API_KEY"},
		{ID: "nvidia", URL: "https://integrate.api.nvidia.com/v1", Keys: "NVIDIA_API_KEY"},
		{ID: "ollama-cloud", URL: "https://ollama.com/v1", Keys: "OLLAMA_API_KEY"},
		{ID: "azure", NPM: "@ai-sdk/azure", Keys: "AZURE_API_KEY AZURE_OPENAI_API_KEY"},
		{ID: "google-vertex", NPM: "@ai-sdk/google-vertex"},
		{ID: "google-vertex-anthropic", NPM: "@ai-sdk/google-vertex/anthropic"},
		{ID: "amazon-bedrock", NPM: "@ai-sdk/amazon-bedrock", Keys: "AWS_BEARER_TOKEN_BEDROCK"},
		{ID: "huggingface", URL: "https://router.huggingface.co/v1", Keys: "HF_TOKEN", General: true},
		{ID: "github-copilot", NPM: "@ai-sdk/github-copilot", URL: "https://api.githubcopilot.com", Keys: "GITHUB_TOKEN", General: true},
		{ID: "ollama", URL: "http://127.0.0.1:11434/v1", Local: true},
		{ID: "lmstudio", URL: "http://127.0.0.1:1234/v1", Keys: "LMSTUDIO_API_KEY", Local: true},
		{ID: "llama.cpp", URL: "http://127.0.0.1:8080/v1", Local: true},
		{ID: "vllm", URL: "http://127.0.0.1:8000/v1", Local: true},
	}
}
