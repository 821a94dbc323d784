package api_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/front/server"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/provider/scripted"
)

// A program gives a session one job, and reads its reply and its receipt.
func Example() {
	address, stop := startServer() // in place of `reeve serve`
	defer stop()

	ctx := context.Background()
	conn, err := api.NewClient(address, "", api.Login{Password: os.Getenv("REEVE_SERVER_PASSWORD")})
	if err != nil {
		panic(err)
	}
	session, err := api.Create.Do(ctx, conn, chat.Session{Title: "Greeting"})
	if err != nil {
		panic(err)
	}
	if _, err := api.Check.Do(ctx, conn, api.Words{ID: session.ID, Text: "grep -q hello greeting.txt"}); err != nil {
		panic(err)
	}
	job := api.Job{Asks: api.RefuseAsks, Prompt: api.Prompt{Session: session.ID, Text: "Write a greeting."}}
	reply, err := api.Run(ctx, conn, job)
	if err != nil {
		panic(err)
	}
	fmt.Println(reply.Text)
	fmt.Println("accepted:", reply.Receipt.Accepted())
	// Output:
	// It is in greeting.txt.
	// accepted: true
}

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// startServer serves an empty project whose model is scripted.
func startServer() (address string, stop func()) {
	turns := must(scripted.Parse(strings.NewReader(`
		{"call": "write", "args": {"filePath": "greeting.txt", "content": "hello\n"}}
		{"text": "It is in greeting.txt."}`)))
	model := must(scripted.Start(scripted.Options{Turns: turns}))
	scratch := must(os.MkdirTemp("", "reeve-example-"))
	place := api.Place{Dir: must(os.MkdirTemp(scratch, "project-")), Audience: api.Person}
	variables := map[string]string{
		"HOME": filepath.Join(scratch, "home"), "PATH": os.Getenv("PATH"),
		"OPENCODE_CONFIG_CONTENT": model.Settings("model", 200_000),
	}
	env := func(name string) string { return variables[name] }
	h := host.New(host.Options{Config: must(host.Settings(env, place))})
	web := httptest.NewServer(server.New(server.Options{Connect: func(api.Place) api.Conn { return h.Connect(place) }}))
	return web.URL, func() {
		web.Close()
		_ = h.Close()
		model.Close()
		_ = os.RemoveAll(scratch)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
