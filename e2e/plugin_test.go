package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/reeve/reeve/internal/testenv"
)

func TestPluginHeadersReachTheProvider(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "node")
	var got atomic.Value
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			got.Store(r.Header.Get("X-Agent") + ", " + r.Header.Get("Authorization"))
		}
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer provider.Close()
	p := newProject(t)
	const plugin = `export default async () => ({ "chat.headers": async ({ agent }, { headers }) => { headers["X-Agent"] = agent; } });`
	if err := writeFile(filepath.Join(p.Home, ".config/opencode/plugin/tag.js"), plugin); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "REEVE_PLUGIN_RUNTIME=node",
		`OPENCODE_CONFIG_CONTENT={"provider": {"own": {"options": {"baseURL": "`+provider.URL+`", "apiKey": "key"}, "models": {"m": {}}}}}`)
	out, _ := p.Command("reeve", "run", "--model", "own/m", "--agent", "build", "go").CombinedOutput() // the provider refuses
	if got.Load() != "build, Bearer key" {
		t.Errorf("the provider got %v\n%s", got.Load(), out)
	}
}
