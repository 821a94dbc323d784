package hook

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
)

func saying(name string, action Action) Hook {
	return Hook{Name: name, Calling: func(context.Context, *Calling) (Outcome, error) {
		return Outcome{Action: action, Events: []chat.Event{{Kind: name}}}, nil
	}}
}

func TestChainRunsInOrderUntilOneActs(t *testing.T) {
	external := saying("external", Proceed)
	external.External = true
	broken := Hook{Name: "proof-order", Calling: func(context.Context, *Calling) (Outcome, error) { panic("oops") }}
	var logged strings.Builder
	out, err := Chains{}.With(saying("unlisted", Halt), saying("lsp-diagnostics", Refuse), saying("write-existing-file-guard", Proceed), external, broken).
		Run(t.Context(), slog.New(slog.NewTextHandler(&logged, nil)), &Calling{})
	var ran []string
	for _, e := range out.Events {
		ran = append(ran, e.Kind)
	}
	if got := strings.Join(ran, " "); err != nil || out.Action != Refuse || got != "external write-existing-file-guard lsp-diagnostics" {
		t.Errorf("ran %s, to action %d and error %v", got, out.Action, err)
	}
	if !strings.Contains(logged.String(), "panic in the hook proof-order: oops") {
		t.Errorf("logged %q", logged.String())
	}
}

func TestRequiredHookFailsTheChain(t *testing.T) {
	fault := errors.New("fault")
	required := Hook{Required: true, Calling: func(context.Context, *Calling) (Outcome, error) { return Outcome{}, fault }}
	if _, err := (Chains{}).With(required).Run(t.Context(), slog.Default(), &Calling{}); !errors.Is(err, fault) {
		t.Errorf("got %v", err)
	}
}
