package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider/catalog"
	"github.com/reeve/reeve/internal/provider/wire"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	discoveryTime = 5 * time.Second
	maxListing    = 8 << 20
)

// LocalServer is a place where a model server may be listening.
type LocalServer struct{ Provider, URL string }

// LocalServers returns the usual addresses of Ollama, LM Studio, llama.cpp and vLLM.
func LocalServers() []LocalServer {
	var servers []LocalServer
	for _, p := range catalog.Providers() {
		if p.Local {
			servers = append(servers, LocalServer{p.ID, p.URL})
		}
	}
	return servers
}

// ProbeLocal returns the models of those servers that answer, which from then
// on count as connected. It passes over providers that the settings mention,
// and sends no key. Nothing else looks at an address that the user did not name.
func (r *Registry) ProbeLocal(ctx context.Context, servers []LocalServer) []*Model {
	var probes []*service
	for _, server := range servers {
		if probe := r.newService(server.Provider); probe.known.Local && !probe.configured && r.allows(probe.id) {
			probe.probedURL, probe.key = server.URL, ""
			probes = append(probes, probe)
		}
	}
	lists, _ := listEach(ctx, probes) // most of them are not running
	for i, probe := range probes {
		if s := r.service(probe.id); len(lists[i]) > 0 {
			s.mu.Lock()
			s.probedURL = probe.probedURL
			s.mu.Unlock()
		}
	}
	return slices.Concat(lists...)
}

// listsItself reports whether only the server can say which models it has.
func (s *service) listsItself() bool {
	if s.table() != "" {
		return false
	}
	onCloud := text.Mentions(s.npm(config.Model{}), "azure", "bedrock", "google") // these list models their own way, if at all
	return !onCloud && s.baseURL(config.Model{}) != ""
}

// nearby reports whether an address is on this machine or a private network.
func nearby(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := u.Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	return !strings.Contains(host, ".") || strings.HasSuffix(host, ".local") || host == "host.docker.internal"
}

// servedModel is what a server says of one of its models.
type servedModel struct {
	name            string
	context         int
	images, reasons bool
	warning         string
}

type listedModel struct {
	ID      string `json:"id"`
	Owner   string `json:"owned_by"`
	VLLM    int    `json:"max_model_len"`
	Length  int    `json:"context_length"`
	Mistral int    `json:"max_context_length"`
	Loaded  int    `json:"loaded_context_length"`
	Type    string `json:"type"`
}

type listing struct {
	Data []listedModel `json:"data"`
}

// discover asks the server about its models: all of them, or only one.
func (s *service) discover(ctx context.Context, only string) (map[string]servedModel, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTime)
	defer cancel()
	base := strings.TrimRight(s.baseURL(config.Model{}), "/")
	var list listing
	if err := s.ask(ctx, base+"/models", nil, &list); err != nil {
		return nil, setupf("%s did not list its models: %s. Start the server, or correct provider.%[1]s.options.baseURL.",
			s.id, text.Line(s.mask(unreachable(err, base).Said), 200))
	}
	root, models := strings.TrimSuffix(base, "/v1"), map[string]servedModel{}
	if len(list.Data) == 1 && list.Data[0].Owner == "llamacpp" { // with one model it answers to any name
		id := list.Data[0].ID
		models[cmp.Or(only, id)] = s.askLlamaCpp(ctx, root, id)
		for key, own := range s.settings.Models {
			models[cmp.Or(own.ID, key)] = models[cmp.Or(only, id)]
		}
		return models, nil
	}
	var studio listing
	if len(list.Data) > 0 && list.Data[0].Owner == "organization_owner" && s.ask(ctx, root+"/api/v0/models", nil, &studio) == nil && len(studio.Data) > 0 {
		list = studio
	}
	for _, m := range list.Data {
		if m.ID == "" || only != "" && m.ID != only || strings.Contains(strings.ToLower(m.ID+m.Type), "embed") {
			continue
		}
		switch {
		case m.Owner == "llamacpp":
			models[m.ID] = s.askLlamaCpp(ctx, root, m.ID)
		case m.Owner == "library" || s.id == "ollama":
			models[m.ID] = s.askOllama(ctx, root, m.ID)
		default:
			models[m.ID] = servedModel{context: cmp.Or(m.Loaded, m.VLLM, m.Length, m.Mistral), images: m.Type == "vlm"}
		}
	}
	return models, nil
}

func (s *service) askLlamaCpp(ctx context.Context, root, id string) servedModel {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision bool }
	}
	_ = s.ask(ctx, root+"/props?autoload=false&model="+url.QueryEscape(id), nil, &props) // else an overflow error tells the window
	return servedModel{context: props.Settings.Context, images: props.Modalities.Vision}
}

// askOllama wants the window that the model is run with, not the one it was
// trained for: Ollama drops the start of a longer prompt without a word.
func (s *service) askOllama(ctx context.Context, root, id string) servedModel {
	var shown struct {
		Parameters   string
		Capabilities []string
	}
	var running struct {
		Models []struct {
			Name    string
			Context int `json:"context_length"`
		}
	}
	_ = s.ask(ctx, root+"/api/show", map[string]string{"model": id}, &shown) // without an answer the warning below stands
	_ = s.ask(ctx, root+"/api/ps", nil, &running)
	m := servedModel{images: slices.Contains(shown.Capabilities, "vision")}
	words := strings.Fields(shown.Parameters)
	if at := slices.Index(words, "num_ctx"); at >= 0 && at+1 < len(words) {
		m.context, _ = strconv.Atoi(words[at+1])
	}
	for _, loaded := range running.Models {
		if loaded.Name == id {
			m.context = cmp.Or(loaded.Context, m.context)
		}
	}
	if m.context < 16384 && nearby(root) {
		m.warning = "Ollama may run " + id + " with too small a window for an agent, and cuts longer prompts silently. " +
			"Start it with OLLAMA_CONTEXT_LENGTH=32768 or more, and set the model's limit.context to match."
	}
	return m
}

// ask gets JSON from the server, or posts question if there is one.
func (s *service) ask(ctx context.Context, address string, question, answer any) error {
	method, payload := http.MethodGet, ""
	if question != nil {
		method, payload = http.MethodPost, string(wire.JSON(question))
	}
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(payload))
	if err != nil {
		return err
	}
	if s.plan != nil {
		if err := s.authorizePlan(req); err != nil {
			return err
		}
	} else if s.key != "" {
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	for name, value := range s.settings.Options.Headers {
		req.Header.Set(name, value)
	}
	resp, err := s.net.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxListing))
	switch {
	case err != nil:
		return err
	case resp.StatusCode != http.StatusOK:
		return errors.New("it answered " + resp.Status)
	case !json.Valid(data):
		return errors.New("its answer is not JSON")
	}
	if list, ok := answer.(*listing); ok && data[0] == '[' { // Together sends the bare list
		answer = &list.Data
	}
	return wire.Decode(data, answer)
}
