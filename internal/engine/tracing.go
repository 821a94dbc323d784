package engine

import (
	"sync"

	"github.com/reeve/reeve/internal/engine/trace"
)

func (e *Engine) wireTracing() {
	exporter, err := trace.FromEnv(e.Config.Env)
	if err != nil {
		e.warnings = append(e.warnings, err.Error())
	}
	if exporter == nil {
		return
	}
	events := e.Subscribe(0, trace.Wanted)
	var exporting sync.WaitGroup
	exporting.Go(func() {
		exporter.Follow(events.Next, func(err error) { e.Logger.Warn("tracing failed", "error", err) })
	})
	e.closers = append(e.closers, func() error { events.Close(); exporting.Wait(); return nil })
}
