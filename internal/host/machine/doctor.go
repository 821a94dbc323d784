package machine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
)

// The statuses of a finding. Only a failure changes the exit code.
const (
	healthy = "ok"
	limited = "warn"
	// Broken is a failure.
	Broken = "fail"
)

// Finding is one line of the doctor's report.
type Finding struct {
	Status string `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

// Examine checks the set-up. It starts no plugin and no server. Unless it is live, it sends nothing to a model.
func (s *Setup) Examine(ctx context.Context, logger *slog.Logger, live bool, named []string) []Finding {
	cfg := s.Config
	// This engine has no database, since opening a damaged one can discard a log that salvage would read.
	e, err := engine.Open(engine.Options{Config: cfg, Logger: logger, Store: store.Absent()})
	if err != nil {
		return []Finding{{Broken, "settings", err.Error()}}
	}
	defer e.Close()
	models, inUse := checkModels(ctx, e, live)
	findings := slices.Concat(checkSettings(e), checkOthers(e), checkStorage(ctx, cfg), models, checkPrograms(cfg), checkCodeTools(cfg), checkSandbox(ctx, cfg))
	if live {
		findings = append(findings, checkLive(ctx, e, liveModels(e, named, inUse))...)
	}
	return findings
}

func checkSettings(e *engine.Engine) []Finding {
	roster := e.Roster
	findings := []Finding{{healthy, "settings", fmt.Sprintf("%s, with %s, %s and %s (`reeve debug paths` names the files)", e.Config.Paths.Root,
		text.Count(len(roster.Agents()), "agent"), text.Count(len(roster.Commands()), "command"), text.Count(len(roster.Skills()), "skill"))}}
	for _, warning := range e.Warnings() {
		findings = append(findings, Finding{limited, "settings", warning})
	}
	return findings
}

// checkOthers accounts for the files and keys of other programs. What the user
// would miss is among the warnings too.
func checkOthers(e *engine.Engine) (findings []Finding) {
	for _, f := range e.Config.Account() {
		check, _, _ := strings.Cut(strings.ToLower(f.Program), " ")
		findings = append(findings, Finding{healthy, check, f.String()})
	}
	return findings
}

func checkStorage(ctx context.Context, cfg *config.Config) []Finding {
	const patience = 2 * time.Second
	complete, err := store.Check(ctx, cfg.Paths.Data, patience)
	if err != nil {
		return []Finding{{Broken, "storage", err.Error()}}
	}
	s, err := store.Open(cfg.Paths.Data)
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		return []Finding{{Broken, "storage", err.Error()}}
	}
	if !complete {
		const partly = " (the database is large, so only part was checked; `reeve session salvage --dry-run` checks all of it)"
		return []Finding{{healthy, "storage", cfg.Paths.Data + partly}}
	}
	return []Finding{{healthy, "storage", cfg.Paths.Data}}
}

// checkModels resolves the model that a prompt would get, and then every other
// that the settings name. Those that fail for one reason share a line.
// It also returns those that can be used.
func checkModels(ctx context.Context, e *engine.Engine, live bool) (findings []Finding, usable []chat.ModelRef) {
	main, err := e.AgentFor("", "")
	if err != nil {
		return []Finding{{Broken, "model", err.Error()}}, nil
	}
	users := map[string][]string{} // by problem
	if model, _, err := e.ModelFor(ctx, "", main, chat.ModelRef{}); err != nil {
		users[err.Error()] = []string{main.Name}
	} else {
		detail := fmt.Sprintf("%s runs on %s", main.Name, model.Ref)
		if !live {
			detail += " (no request was sent to it; --live sends one)"
		}
		findings, usable = append(findings, Finding{healthy, "model", detail}), append(usable, model.Ref)
	}
	try := func(user string, refs ...chat.ModelRef) {
		for _, ref := range refs {
			if ref.Provider == "" { // a bare name is only a wish
				continue
			}
			if _, err := e.Models.Resolve(ctx, ref); err == nil {
				usable = append(usable, ref)
			} else if !slices.Contains(users[err.Error()], user) {
				users[err.Error()] = append(users[err.Error()], user)
			}
		}
	}
	for _, found := range e.Roster.Agents() {
		try(found.Name, found.Model)
	}
	for _, category := range e.Roster.Categories() {
		try("category "+category.Name, category.Model)
	}
	for _, command := range e.Roster.Commands() {
		try("/"+command.Name, command.Model)
	}
	try("small_model", e.Config.SmallModel.Ref())
	for _, fallback := range e.Config.FallbackModels {
		try("fallback_models", fallback.Model.Ref())
	}
	for _, problem := range slices.Sorted(maps.Keys(users)) {
		findings = append(findings, Finding{limited, "model", "for " + strings.Join(users[problem], ", ") + ": " + problem})
	}
	return findings, usable
}

func checkPrograms(cfg *config.Config) (findings []Finding) {
	shell := [2]string{"bash", "commands run in sh"}
	if cfg.Shell != "" {
		shell = [2]string{cfg.Shell, "no command can run; change the shell setting"}
	}
	for _, program := range [][2]string{shell, {"git", "there are no worktrees"}} {
		if path, err := exec.LookPath(program[0]); err == nil {
			findings = append(findings, Finding{healthy, "programs", path})
		} else {
			findings = append(findings, Finding{limited, "programs", program[0] + " is not installed, so " + program[1]})
		}
	}
	return findings
}

func checkSandbox(ctx context.Context, cfg *config.Config) (findings []Finding) {
	pool := sandbox.NewPool(sandbox.Options{})
	defer pool.Close()
	status, err := pool.Probe()
	var trials []sandbox.Trial
	if err == nil {
		trials, err = pool.Try(ctx)
	}
	if err != nil {
		return []Finding{{Broken, "sandbox", err.Error()}}
	}
	if cfg.Sandbox.Mode == "off" {
		findings = append(findings, Finding{limited, "sandbox", `sandbox.mode is "off", so commands do not get what follows`})
	}
	// A promise that fails is a fault, unless the method is known to lack it.
	method, failure := Finding{healthy, "sandbox", "method: " + string(status.Method)}, Broken
	if status.Gap != "" {
		if cfg.Sandbox.Mode != "required" {
			failure = limited
		}
		method.Status, method.Detail = failure, method.Detail+"; "+status.Gap+". "+status.Remedy
	}
	observing := Finding{healthy, "undo", "the kernel reports each write of a command"}
	if why := pool.Blind(sandbox.Spec{Off: cfg.Sandbox.Mode == "off"}); why != "" {
		observing = Finding{limited, "undo", "it goes by snapshots, since a command cannot be observed: " + why}
	}
	findings = append(findings, observing, method)
	for _, trial := range trials {
		if trial.Holds {
			findings = append(findings, Finding{healthy, "sandbox", trial.Promise})
		} else {
			findings = append(findings, Finding{failure, "sandbox", "does not hold: " + trial.Promise})
		}
	}
	return findings
}
