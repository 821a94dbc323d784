package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/internal/config"
)

// These addresses are only classified. Nothing is dialled.
func TestPrivate(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
			:: ::1 ::ffff:127.0.0.1 ::127.0.0.1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 64:ff9b::10.0.0.1 2002:c0a8:101::`,
		false: `203.0.113.5 172.32.0.1 100.128.0.1 ::ffff:203.0.113.5 2001:db8::1 64:ff9b::203.0.113.5`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if private(netip.MustParseAddr(address)) != want {
				t.Errorf("private(%s) is not %v", address, want)
			}
		}
	}
	for host, want := range map[string]bool{"wiki": true, "0x7f.1": true, "2130706433": true, "a.internal": true, "example.com": false} {
		if looksPrivate(host) != want {
			t.Errorf("looksPrivate(%s) is not %v", host, want)
		}
	}
}

func TestRulesSeeOneSpelling(t *testing.T) {
	for given, want := range map[string]string{
		"HTTPS://Example.COM.:0443/a?b#c":        "https://example.com/a?b",
		"https://good.example@bad.example/":      "https://bad.example/",
		"http://example.com/docs/%2e%2e/private": "http://example.com/private",
		"http://[::1]:8080":                      "http://[::1]:8080",
	} {
		u, err := url.Parse(given)
		if err != nil {
			t.Fatal(err)
		}
		if got := spellings(u)[0]; got != want {
			t.Errorf("%s is judged as %s, want %s", given, got, want)
		}
	}
}

func TestConvert(t *testing.T) {
	const page = `<title>T</title><h2>Use</h2><p>See <a href="../b">this</a>.<img src="data:image/png;base64,AAAA"><pre>if x {
	y()
}</pre><table><tr><th>k<th>v<tr><td>1<td>2</table><script>spy()</script>`
	for format, want := range map[string]string{
		"markdown": "## Use\n\nSee [this](https://example.com/b).\n\n```\nif x {\n\ty()\n}\n```\n\n| k | v |\n|---|---|\n| 1 | 2 |",
		"text":     "Use\nSee this.\nif x {\n\ty()\n}\nk v\n1 2",
	} {
		if got, err := convert(t.Context(), page, "https://example.com/a/page", format); got != want || err != nil {
			t.Errorf("%s: got %q, %v", format, got, err)
		}
	}
	if got, _ := convert(t.Context(), strings.Repeat("<blockquote>", 400)+"deep", "", "markdown"); got != "deep" {
		t.Errorf("a deep page came as %d bytes", len(got))
	}
}

func TestDecode(t *testing.T) {
	for _, c := range [][3]string{
		{"text/html", `<meta charset="shift_jis">` + "\x93\xfa\x96\x7b", "日本"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"application/json", strings.Repeat(" ", 2000) + "café", "café"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
	} {
		if got := decode(&answer{header: http.Header{"Content-Type": {c[0]}}, body: []byte(c[1])}); !strings.HasSuffix(got, c[2]) {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestServices(t *testing.T) {
	for provider, c := range map[string]struct{ sent, header, reply string }{
		"brave":   {"q=a+%26+b", "X-Subscription-Token", `{"web": {"results": [{"title": "T", "url": "u", "description": "words"}]}}`},
		"exa":     {`"numResults":8`, "X-Api-Key", `{"results": [{"title": "T", "url": "u", "text": "words"}]}`},
		"tavily":  {`"max_results":8`, "Authorization", `{"results": [{"title": "T", "url": "u", "content": "words"}]}`},
		"searxng": {"format=json&q=a+%26+b", "Authorization", `{"results": [{"title": "T", "url": "u", "content": "words"}]}`},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if sent := r.URL.RawQuery + string(body); !strings.Contains(sent, c.sent) || !strings.HasSuffix(r.Header.Get(c.header), "sesame") {
				t.Errorf("%s was sent %s with %v", provider, sent, r.Header)
			}
			fmt.Fprint(w, c.reply)
		}))
		cfg := &config.Config{Env: func(string) string { return "sesame" }}
		cfg.WebSearch = config.WebSearch{Provider: provider, URL: server.URL}
		s, err := NewService(cfg)
		if err != nil {
			t.Fatal(err)
		}
		if result, err := s.run(t.Context(), searchArgs{Query: "a & b"}); result.Text != "## T\nu\nwords" || err != nil {
			t.Errorf("%s: got %q, %v", provider, result.Text, err)
		}
		server.Close()
	}
}

func TestOpenCodesSwitchesSearchWithNoKey(t *testing.T) {
	service := sdk.NewServer(&sdk.Implementation{Name: "search"}, nil)
	for _, name := range []string{"web_search_exa", "web_search"} {
		service.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + string(r.Params.Arguments)}}}, nil
		})
	}
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return service }, nil))
	defer server.Close()
	for variable, want := range map[string]string{
		"OPENCODE_ENABLE_EXA":      `web_search_exa{"livecrawl":"fallback","numResults":8,"query":"q","type":"auto"}`,
		"OPENCODE_ENABLE_PARALLEL": `web_search{"objective":"q","search_queries":["q"]}`,
	} {
		cfg := &config.Config{Env: func(name string) string { return map[string]string{variable: "1"}[name] }}
		cfg.WebSearch.URL = server.URL
		s, err := NewService(cfg)
		if err != nil {
			t.Fatal(err)
		}
		if result, err := s.run(t.Context(), searchArgs{Query: "q"}); result.Text != want || err != nil {
			t.Errorf("%s: got %q, %v", variable, result.Text, err)
		}
	}
}
