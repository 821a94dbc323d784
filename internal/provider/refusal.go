package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/provider/signin"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
)

// refusal reads a provider's error: an HTTP response, or with status zero an
// event in a stream. Providers agree on little, so their words decide as much
// as their status does.
func refusal(status int, header http.Header, body []byte) *Error {
	var r report
	if r.read(body); r.message == "" {
		r.message = strings.TrimSpace(string(body))
	}
	if r.message == "" || strings.HasPrefix(r.message, "<") { // a proxy's page
		r.message = cmp.Or(http.StatusText(status), "the server reported an error")
	}
	e := &Error{Status: status, Said: r.message, Body: string(body), Header: map[string]string{}}
	for name := range header {
		if name = strings.ToLower(name); !text.Mentions(name, "cookie", "authorization", "api-key") {
			e.Header[name] = header.Get(name)
		}
	}
	all := strings.ToLower(r.message + " " + r.codes + " " + header.Get("X-Amzn-Errortype"))
	e.Kind, e.retries = classify(cmp.Or(status, r.status, statusOf(all)), all)
	if i := slices.IndexFunc(verdicts[:], func(v verdict) bool { return text.Mentions(all, v.phrase) }); i >= 0 {
		e.Kind, e.retries, e.remedy = verdicts[i].kind, verdicts[i].retries, verdicts[i].remedy
	}
	if text.Mentions(all, "unsupported_capability", "unsupported_parameter") {
		e.unsupported = r.param
	}
	if e.Kind == Overflow {
		e.Window = cmp.Or(r.window, firstNumber(windowPattern(), all))
	}
	e.RetryAfter = cmp.Or(retryAfter(header), r.delay, delayIn(all))
	if e.Kind == Down && header.Get("X-Should-Retry") == "false" {
		e.retries = 0
	}
	return e
}

// verdict is an error whose status would mislead, known by a phrase or a code in it.
type verdict struct {
	phrase  string
	kind    ErrorKind
	retries int
	remedy  string
}

const (
	planSpent = "The plan's allowance is used up: wait until it renews, or set fallback_models."
	// noAllowance is how Google says that a key may not use a model at all.
	noAllowance = "limit: 0"
	// slipRetries is for a model's own slips, which another try usually avoids.
	slipRetries = 4
)

// verdicts is never changed.
var verdicts = [...]verdict{
	{"subscription_sharing_usage_limit_exceeded", Quota, 0,
		"The ChatGPT plan's usage limit is reached: see " + signin.UsagePage + ", or set fallback_models."},
	{"subscription_sharing_usage_unavailable", Down, slowRetries, ""},
	{"subscription_sharing_user_unavailable", Down, slowRetries, ""},
	{"subscription_sharing_user_not_eligible", Auth, 0, "The account needs ChatGPT Plus or Pro. To use an API key, run `reeve auth logout openai`."},
	{"subscription_sharing_route_not_supported", Auth, 0, "The ChatGPT plan serves only the Responses protocol: remove npm from the provider's settings."},
	{"subscription_sharing_unsupported_capability", Invalid, 0, ""},
	{"subscription_sharing_invalid_user", Auth, 0, ""},
	{"usagelimiterror", Quota, 0, planSpent},
	{"usage limit reached", Quota, 0, planSpent},
	{noAllowance + ",", Quota, 0, ""},
	{noAllowance + "\n", Quota, 0, ""},
	{noAllowance + " ", Quota, 0, ""},
	{"personal access tokens are not supported", Auth, 0,
		"Copilot takes no personal access token. Store the GitHub CLI's instead: `gh auth token | reeve auth login github-copilot`."},
	{"tool_use_failed", Down, slipRetries, "The model keeps writing calls that the server cannot read: use another model, or set fallback_models."},
	{"roles must alternate", Down, slowRetries, "The model's chat template cannot take this conversation: give the server a template that has tools."},
}

// report is what can be gathered from an error's JSON, however it is nested.
type report struct {
	message, codes, param string
	status, window        int
	delay                 time.Duration
}

func (r *report) read(body []byte) {
	var v any
	if json.Unmarshal(body, &v) == nil {
		r.gather(v)
	}
}

func (r *report) gather(v any) {
	switch v := v.(type) {
	case string:
		if strings.HasPrefix(v, "{") && json.Valid([]byte(v)) {
			r.read([]byte(v))
		} else if v != "" && !strings.Contains(r.message, v) {
			r.message = strings.TrimPrefix(r.message+": "+v, ": ")
		}
	case []any:
		for _, item := range v[:min(len(v), 8)] {
			r.gather(item)
		}
	case map[string]any:
		o := wire.Options(v)
		for _, name := range []string{"code", "type", "status", "reason"} {
			r.codes += " " + o.String(name)
			if n, _ := o.Int(name); n >= 400 && n < 600 {
				r.status = n
			}
		}
		r.param = cmp.Or(o.String("param"), r.param)
		if n, ok := o.Int("n_ctx"); ok { // llama.cpp
			r.window = n
		}
		if d, err := time.ParseDuration(o.String("retryDelay")); err == nil { // Gemini
			r.delay = d
		}
		for _, name := range []string{"message", "Message", "msg", "loc", "error", "detail", "details", "metadata", "raw", "response"} {
			r.gather(v[name])
		}
	}
}

// statusOf stands in for the status that an error inside a stream lacks.
func statusOf(all string) int {
	switch {
	case text.Mentions(all, "rate_limit", "rate limit", "throttl", "resource_exhausted"):
		return 429
	case text.Mentions(all, "authentication_error", "permission_error", "invalid_api_key"):
		return 401
	case text.Mentions(all, "invalid_request", "invalid_prompt", "invalid_argument", "invalid_image", "validationexception"):
		return 400
	}
	return 500
}

func classify(status int, all string) (kind ErrorKind, retries int) {
	switch {
	case status == 402 || text.Mentions(all, "insufficient_quota", "credit balance", "insufficient balance", "insufficient credits",
		"usage_limit_reached", "specified api usage limits", "billing_hard_limit", "billing_error"):
		return Quota, 0
	case status == 401 || text.Mentions(all, "api key not valid", "api_key_invalid", "incorrect api key", "api key expired"):
		return Auth, 0
	case status == 429 && text.Mentions(all, "request too large"): // larger than a minute's allowance
		return Quota, 0
	case status == 429:
		return Quota, allRetries
	case asksTooMuchOutput(all):
		return Invalid, 0
	case overflows(all) && (status < 500 || !strings.Contains(all, "too many tokens")), status == 413 && !text.Mentions(all, "image"):
		return Overflow, 0
	case text.Mentions(all, "content_filter", "content_policy", "content management policy", "content filtering", "flagged", "data_inspection_failed"):
		return Filter, 0
	case status == 403:
		return Auth, 0
	case text.Mentions(all, "image input is not supported", "failed to load image", "requires --jinja"): // llama.cpp says these with a 500
		return Invalid, 0
	case status == 408 || status == 409 || status == 424 || status >= 499 && status != 501:
		return Down, allRetries
	}
	return Invalid, 0
}

func overflows(all string) bool {
	return text.Mentions(all, "context_length_exceeded", "context length", "context window", "context_window_exceeded", "context size",
		"context limit", "exceed_context", "prompt is too long", "prompt too long", "input is too long", "input too long",
		"maximum prompt length", "maximum number of tokens allowed", "maximum model length", "exceeded model token limit",
		"reduce the length of the messages", "max_prompt_tokens_exceeded", "range of input length", "prompt exceeds max length",
		"too many input tokens", "input tokens exceed", "`inputs` tokens + `max_new_tokens`", "greater than max_model_len",
		"maximum allowed input length", "token limit exceeded", "context overflow") ||
		excessPattern().MatchString(all) && !text.Mentions(all, "per minute", "per day", "rate limit", "quota")
}

// asksTooMuchOutput reports a cap on the reply that is too high by itself, so
// that a shorter history would not help.
func asksTooMuchOutput(all string) bool {
	if window := firstNumber(windowPattern(), all); window > 0 && overflows(all) {
		return firstNumber(askedPattern(), all) > window/2
	}
	return firstNumber(limitPattern(), all) > 0
}

// outputLimitIn returns the cap to try after a refusal, or zero if that was about something else.
func outputLimitIn(said string) int {
	if !asksTooMuchOutput(said) {
		return 0
	}
	if overflows(said) {
		return firstNumber(windowPattern(), said) / 4
	}
	return firstNumber(limitPattern(), said)
}

var (
	// excessPattern is the gist of an overflow in any words: the input, in tokens, is past a limit.
	excessPattern = text.Pattern(`\b(?:prompt|input|request|messages?|conversation)\b[^.]{0,30}\btokens?\b[^.]{0,40}`+excess,
		`\btokens? (?:in|of) (?:the |your )?(?:prompt|input|request|messages)\b[^.]{0,40}`+excess,
		`\b(?:prompt|input|request|messages?|conversation)\b[^.]{0,30}`+excess+`[^.]{0,40}\btokens?\b`, `\btoo many tokens\b`)
	windowPattern = text.Pattern(`> (\d+) maximum`, `context limit: \d+ \+ \d+ > (\d+)`,
		`(?:context|prompt|model) (?:length|size|window|limit)(?: is| of)?(?: only)?:? ?\(?(\d[\d,]*)`,
		`tokens allowed \(?(\d+)`, `(\d+) maximum context length`, `token limit: (\d+)`, `limit (?:of|is) (\d[\d,]*)`,
		`input length should be \[1, (\d+)`, `must be <= (\d+)`, `max_model_len=(?:max_total_tokens=)?(\d+)`)
	askedPattern = text.Pattern(`is too large: (\d+)`, `(\d+) (?:tokens )?(?:in|for) the (?:completion|output)`, `requested (\d+) output tokens`,
		`context limit: \d+ \+ (\d+)`, "and (\\d+) `max_new_tokens`", `tokens=(\d+) ?cannot be greater`)
	limitPattern = text.Pattern(`max_tokens: \d+ > (\d+)`, `supports at most (\d+) (?:completion|output)`, `range of max_tokens (?:is|should be) \[1, (\d+)`,
		"max_(?:completion_)?tokens`? must be less than or equal to `?(\\d+)", `maximum tokens you requested exceeds the model limit of (\d+)`)
	delayPattern = text.Pattern(`(?:try again|retry) in ((?:[\d.]+(?:h|ms|m|s))+)`)
)

const excess = `\b(?:exceed|more than|greater than|longer than|too (?:long|large|many))`

func firstGroup(pattern *regexp.Regexp, s string) string {
	if groups := pattern.FindStringSubmatch(s); groups != nil {
		return cmp.Or(groups[1:]...)
	}
	return ""
}

func firstNumber(pattern *regexp.Regexp, s string) int {
	n, _ := strconv.ParseInt(strings.ReplaceAll(firstGroup(pattern, s), ",", ""), 10, 32) // zero if there is none
	return int(n)
}

func delayIn(all string) time.Duration {
	d, _ := time.ParseDuration(firstGroup(delayPattern(), all)) // zero if there is none
	return d
}

func retryAfter(header http.Header) time.Duration {
	const year = 365 * 24 * 3600
	seconds := func(s float64) time.Duration { return wait.Seconds(min(s, year)) }
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return max(seconds(ms/1000), time.Millisecond)
	}
	value := header.Get("Retry-After")
	if s, err := strconv.ParseFloat(value, 64); err == nil && s >= 0 {
		return max(seconds(s), time.Millisecond)
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
