package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/sandbox"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/text"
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

// doctorChecks lists the checks that need the settings, in the order shown.
func doctorChecks() []func(context.Context, *config.Config) []finding {
	return []func(context.Context, *config.Config) []finding{
		checkSettings,
		checkStorage,
		checkModel,
		checkPrograms,
		checkCodeTools,
		checkSandbox,
	}
}

func (a *app) doctorCommand() *cobra.Command {
	c := &cobra.Command{Use: "doctor", Short: "Check the set-up, and try the sandbox on scratch files", Args: cobra.NoArgs}
	format := formatFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		findings := a.examine(a.interruptible(c.Context()))
		failures := 0
		for _, f := range findings {
			if f.Status == broken {
				failures++
			}
			if !format.json() { // not a table, which would cut a remedy short
				fmt.Fprintf(a.stdout, "%-4s  %-8s  %s\n", f.Status, f.Check, text.Line(f.Detail, 2000))
			}
		}
		var err error
		if format.json() {
			err = a.printJSON(findings)
		}
		if failures > 0 {
			err = errors.Join(err, fmt.Errorf("%s failed", text.Count(failures, "check")))
		}
		return err
	}
	return c
}

func (a *app) examine(ctx context.Context) (findings []finding) {
	cfg, err := a.config()
	if err != nil {
		return []finding{{broken, "settings", err.Error()}}
	}
	for _, check := range doctorChecks() {
		findings = append(findings, check(ctx, cfg)...)
	}
	return findings
}

func checkSettings(_ context.Context, cfg *config.Config) []finding {
	findings := []finding{{healthy, "settings", "loaded for " + cfg.Paths.Root}}
	for _, warning := range cfg.Warnings {
		findings = append(findings, finding{limited, "settings", warning})
	}
	return findings
}

func checkStorage(_ context.Context, cfg *config.Config) []finding {
	s, err := store.Open(cfg.Paths.Data)
	if err == nil {
		err = s.Close()
	}
	if err != nil {
		return []finding{{broken, "storage", err.Error()}}
	}
	return []finding{{healthy, "storage", cfg.Paths.Data}}
}

func checkModel(ctx context.Context, cfg *config.Config) []finding {
	auth, err := config.LoadAuth(cfg.Paths, cfg.Env)
	if err != nil {
		return []finding{{broken, "model", err.Error()}}
	}
	model, err := provider.New(cfg, auth).Resolve(ctx, chat.ModelRef{})
	if err != nil {
		return []finding{{limited, "model", err.Error()}}
	}
	return []finding{{healthy, "model", model.Ref.String() + " is the default (no request was sent to it)"}}
}

func checkPrograms(_ context.Context, cfg *config.Config) (findings []finding) {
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
	findings = append(findings, method)
	for _, trial := range trials {
		if trial.Holds {
			findings = append(findings, finding{healthy, "sandbox", trial.Promise})
		} else {
			findings = append(findings, finding{failure, "sandbox", "does not hold: " + trial.Promise})
		}
	}
	return findings
}
