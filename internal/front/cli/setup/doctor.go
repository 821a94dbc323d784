package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/front/cli/kit"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
)

// The statuses of a finding. Only a failure changes the exit code.
const (
	healthy = "ok"
	limited = "warn"
	broken  = "fail"
)

// finding is one line of the doctor's report.
type finding struct {
	Status string `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	c := &cobra.Command{Use: "doctor [--live [MODEL...]]", Short: "Check the set-up, and try the sandbox on scratch files"}
	live := c.Flags().Bool("live", false, "also send one small tool round trip to each configured model, or to those named; it costs a few cents each")
	format := kit.FormatFlag(c)
	c.RunE = func(c *cobra.Command, models []string) error {
		if len(models) > 0 && !*live {
			return api.Usagef("doctor takes a model only with --live, as in `reeve doctor --live %s`", models[0])
		}
		findings := a.examine(a.Interruptible(c.Context()), *live, models)
		failures := 0
		for _, f := range findings {
			if f.Status == broken {
				failures++
			}
			if !format.JSON() { // not a table, which would cut a remedy short
				fmt.Fprintf(a.Stdout, "%-4s  %-8s  %s\n", f.Status, f.Check, text.Line(f.Detail, 2000))
			}
		}
		var err error
		if format.JSON() {
			err = a.PrintJSON(findings)
		}
		if failures > 0 {
			err = errors.Join(err, fmt.Errorf("%s failed", text.Count(failures, "check")))
		}
		return err
	}
	return c
}

// examine starts no plugin and no server. Unless it is live, it sends nothing to a model.
func (a *app) examine(ctx context.Context, live bool, named []string) []finding {
	cfg, err := a.Config()
	if err != nil {
		return []finding{{broken, "settings", err.Error()}}
	}
	logger, err := a.Logger(cfg)
	if err != nil {
		return []finding{{broken, "settings", err.Error()}}
	}
	// This engine has no database, since opening a damaged one can discard a log that salvage would read.
	e, err := engine.Open(engine.Options{Config: cfg, Logger: logger, Store: store.Absent()})
	if err != nil {
		return []finding{{broken, "settings", err.Error()}}
	}
	a.OnClose(e.Close)
	models, inUse := checkModels(ctx, e, live)
	findings := slices.Concat(checkSettings(e), checkOthers(e), checkStorage(ctx, cfg), models, checkPrograms(cfg), checkCodeTools(cfg), checkSandbox(ctx, cfg))
	if live {
		findings = append(findings, checkLive(ctx, e, liveModels(e, named, inUse))...)
	}
	return findings
}

func checkSettings(e *engine.Engine) []finding {
	roster := e.Roster
	findings := []finding{{healthy, "settings", fmt.Sprintf("%s, with %s, %s and %s (`reeve debug paths` names the files)", e.Config.Paths.Root,
		text.Count(len(roster.Agents()), "agent"), text.Count(len(roster.Commands()), "command"), text.Count(len(roster.Skills()), "skill"))}}
	for _, warning := range e.Warnings() {
		findings = append(findings, finding{limited, "settings", warning})
	}
	return findings
}

// checkOthers accounts for the files and keys of other programs. What the user
// would miss is among the warnings too.
func checkOthers(e *engine.Engine) (findings []finding) {
	for _, f := range e.Config.Account() {
		check, _, _ := strings.Cut(strings.ToLower(f.Program), " ")
		findings = append(findings, finding{healthy, check, f.String()})
	}
	return findings
}

func checkStorage(ctx context.Context, cfg *config.Config) []finding {
	const patience = 2 * time.Second
	complete, err := store.Check(ctx, cfg.Paths.Data, patience)
	if err != nil {
		return []finding{{broken, "storage", err.Error()}}
	}
	s, err := store.Open(cfg.Paths.Data)
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		return []finding{{broken, "storage", err.Error()}}
	}
	if !complete {
		const partly = " (the database is large, so only part was checked; `reeve session salvage --dry-run` checks all of it)"
		return []finding{{healthy, "storage", cfg.Paths.Data + partly}}
	}
	return []finding{{healthy, "storage", cfg.Paths.Data}}
}

// checkModels resolves the model that a prompt would get, and then every other
// that the settings name. Those that fail for one reason share a line.
// It also returns those that can be used.
func checkModels(ctx context.Context, e *engine.Engine, live bool) (findings []finding, usable []chat.ModelRef) {
	main, err := e.AgentFor("", "")
	if err != nil {
		return []finding{{broken, "model", err.Error()}}, nil
	}
	users := map[string][]string{} // by problem
	if model, _, err := e.ModelFor(ctx, "", main, chat.ModelRef{}); err != nil {
		users[err.Error()] = []string{main.Name}
	} else {
		detail := fmt.Sprintf("%s runs on %s", main.Name, model.Ref)
		if !live {
			detail += " (no request was sent to it; --live sends one)"
		}
		findings, usable = append(findings, finding{healthy, "model", detail}), append(usable, model.Ref)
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
	try("fallback_models", e.Config.FallbackModels.Refs()...)
	for _, problem := range slices.Sorted(maps.Keys(users)) {
		findings = append(findings, finding{limited, "model", "for " + strings.Join(users[problem], ", ") + ": " + problem})
	}
	return findings, usable
}

func checkPrograms(cfg *config.Config) (findings []finding) {
	shell := [2]string{"bash", "commands run in sh"}
	if cfg.Shell != "" {
		shell = [2]string{cfg.Shell, "no command can run; change the shell setting"}
	}
	for _, program := range [][2]string{shell, {"git", "there are no worktrees"}} {
		if path, err := exec.LookPath(program[0]); err == nil {
			findings = append(findings, finding{healthy, "programs", path})
		} else {
			findings = append(findings, finding{limited, "programs", program[0] + " is not installed, so " + program[1]})
		}
	}
	return findings
}

func checkSandbox(ctx context.Context, cfg *config.Config) (findings []finding) {
	pool := sandbox.NewPool(sandbox.Options{})
	defer pool.Close()
	status, err := pool.Probe()
	var trials []sandbox.Trial
	if err == nil {
		trials, err = pool.Try(ctx)
	}
	if err != nil {
		return []finding{{broken, "sandbox", err.Error()}}
	}
	if cfg.Sandbox.Mode == "off" {
		findings = append(findings, finding{limited, "sandbox", `sandbox.mode is "off", so commands do not get what follows`})
	}
	// A promise that fails is a fault, unless the method is known to lack it.
	method, failure := finding{healthy, "sandbox", "method: " + string(status.Method)}, broken
	if status.Gap != "" {
		if cfg.Sandbox.Mode != "required" {
			failure = limited
		}
		method.Status, method.Detail = failure, method.Detail+"; "+status.Gap+". "+status.Remedy
	}
	observing := finding{healthy, "undo", "the kernel reports each write of a command"}
	if why := pool.Blind(sandbox.Spec{Off: cfg.Sandbox.Mode == "off"}); why != "" {
		observing = finding{limited, "undo", "it goes by snapshots, since a command cannot be observed: " + why}
	}
	findings = append(findings, observing, method)
	for _, trial := range trials {
		if trial.Holds {
			findings = append(findings, finding{healthy, "sandbox", trial.Promise})
		} else {
			findings = append(findings, finding{failure, "sandbox", "does not hold: " + trial.Promise})
		}
	}
	return findings
}
