package tui

import (
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/front/tui/style"
)

func (a *app) addCheck(command string) {
	if command == "off" {
		command = ""
	}
	a.view.stored = true
	send(a, api.Check, api.Words{ID: a.view.id, Text: command}, nil)
}

func (a *app) verify(string) { a.order(api.VerifyJob) }

func (a *app) showReceipt(name string) {
	send(a, api.Receipt, a.view.id, func(r *receipt.Receipt) {
		if name != "" {
			a.save(name, string(r.Content(name)), nil)
			return
		}
		t := a.view.transcript
		var rows []style.Line
		for line := range strings.Lines(r.Text()) {
			body := strings.TrimLeft(line, " ")
			rows = append(rows, style.Hang(style.Plain.Text(line[:len(line)-len(body)]), style.Plain.Text(strings.TrimSpace(body)), t.Inner())...)
		}
		t.Note(rows...)
	})
}
