package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/hooks/plugin"
	"github.com/reeve/reeve/internal/sys/text"
)

// Installing says how to install plugins.
type Installing struct {
	Force         bool // install again what is installed
	Global        bool // name the global settings as the place to list a new plugin
	Out, Progress io.Writer
}

// InstallPlugins installs npm packages or, given none, those that the settings name.
func (s *Setup) InstallPlugins(ctx context.Context, specs []string, o Installing) error {
	if len(specs) == 0 {
		for _, p := range s.Plugin {
			if !filepath.IsAbs(p.Spec) {
				specs = append(specs, p.Spec)
			}
		}
	}
	var errs []error
	if o.Force || !plugin.SharedInstalled(s.Paths) {
		fmt.Fprintln(o.Progress, "Installing OpenCode's plugin library and a TypeScript transpiler.")
		errs = append(errs, plugin.InstallShared(ctx, s.Paths, o.Progress))
	}
	for _, spec := range specs {
		errs = append(errs, s.installPlugin(ctx, spec, o))
	}
	return errors.Join(errs...)
}

func (s *Setup) installPlugin(ctx context.Context, spec string, o Installing) error {
	if o.Force || plugin.Installed(s.Paths, spec) == "" {
		if err := plugin.Install(ctx, s.Paths, spec, o.Progress); err != nil {
			return err
		}
	}
	fmt.Fprintf(o.Out, "%s is installed.\n", text.Clean(spec))
	if !slices.ContainsFunc(s.Plugin, func(p config.Plugin) bool { return p.Spec == spec }) {
		folder := s.Paths.Root
		if o.Global {
			folder = s.Paths.OpenCodeConfig
		}
		fmt.Fprintf(o.Out, "To use it, add %q to the \"plugin\" list in %s.\n", spec, text.Clean(filepath.Join(folder, "opencode.json")))
	}
	return nil
}
