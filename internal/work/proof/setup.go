package proof

import (
	"context"
	"os/exec"
	"strings"
	"syscall"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/delegate"
)

// New returns the prover of a project. Ask is nil where there is nobody to ask.
func New(rt *session.Runtime, crew *delegate.Crew, ask func(context.Context, chat.Ask) chat.Answer) (*Prover, error) {
	p, cfg := &Prover{Runtime: rt, Crew: crew, Detached: crew.Detached, Pause: crew.Pause, Ask: ask}, rt.Config
	for _, raw := range cfg.Algorithm.Checks {
		var c check.Check
		warnings, err := raw.Decode(&c)
		if err != nil {
			return nil, err
		}
		if c != (check.Check{}) {
			p.Checks = append(p.Checks, c.Above(cfg.LevelsBelow(raw)))
		}
		cfg.Warnings = append(cfg.Warnings, warnings...)
	}
	if cfg.Algorithm.Voice != "" {
		p.Speak = p.speak
	}
	return p, nil
}

// speak hands words to algorithm.voice as its last argument.
// It may go on speaking after reeve has exited, so it is not the sandbox pool's child.
func (p *Prover) speak(words string) {
	words = strings.TrimLeft(text.Line(words, 500), "- ")
	voice := exec.Command("/bin/sh", "-c", strings.TrimSpace(p.Runtime.Config.Algorithm.Voice)+` "$1"`, "voice", words) //nolint:noctx // see above
	voice.Dir, voice.SysProcAttr = p.Runtime.Config.Paths.Dir, &syscall.SysProcAttr{Setsid: true}
	if err := voice.Start(); err != nil {
		p.Runtime.Notice("cannot run algorithm.voice: " + err.Error())
		return
	}
	go func() { _ = voice.Wait() }()
}
