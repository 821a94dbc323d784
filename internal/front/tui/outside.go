package tui

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/environ"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

const (
	maxImage      = 20 << 20
	clipboardTime = 5 * time.Second
)

// lend gives the terminal to another program for a while.
func (a *app) lend(use func() error) error {
	defer a.resize()
	return errors.Join(a.screen.Release(), a.terminal.Lend(use))
}

func (a *app) suspend() {
	err := a.lend(func() error {
		resumed := make(chan os.Signal, 1)
		signal.Notify(resumed, syscall.SIGCONT)
		defer signal.Stop(resumed)
		err := syscall.Kill(0, syscall.SIGTSTP)
		select {
		case <-resumed:
		case <-time.After(time.Second): // without a shell to resume it, a process is not stopped
		}
		return err
	})
	if err != nil {
		a.view.transcript.Fail("Could not suspend: " + err.Error())
	}
}

func (a *app) openEditor(string) {
	draft := a.editor.Draft()
	if edited, ok := a.editOutside("draft", draft.Text()); ok {
		a.editor.Set(draft.Rewritten(strings.TrimRight(edited, "\r\n")))
	}
}

// editPlan returns a plan as the user leaves it in their editor, and prints it again if it has changed.
func (a *app) editPlan(plan string) string {
	edited, ok := a.editOutside("plan", plan)
	if !ok || strings.TrimSpace(edited) == "" || edited == plan {
		return plan
	}
	a.view.transcript.Plan(edited)
	return edited
}

// editOutside returns a text as the user leaves it in their editor, or says why that failed.
func (a *app) editOutside(what, content string) (edited string, ok bool) {
	program := cmp.Or(a.Config.Env("VISUAL"), a.Config.Env("EDITOR"), "vi")
	edited, err := a.runEditor(program, content)
	if err != nil {
		a.view.transcript.Fail("The editor (" + program + ") failed, and the " + what + " is as it was: " + err.Error() + ". Set $EDITOR to choose another.")
	}
	return edited, err == nil
}

func (a *app) runEditor(program, draft string) (string, error) {
	file, err := os.CreateTemp("", "reeve-prompt-*.md")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(draft)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(a.ctx, "/bin/sh", "-c", program+` "$1"`, "sh", file.Name())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.In, a.Out, a.Out
	if err := a.lend(cmd.Run); err != nil {
		return "", err
	}
	data, err := os.ReadFile(file.Name())
	return text.Shown(data), err
}

// paste attaches an image whose path was pasted or dropped, and inserts any other text.
func (a *app) paste(pasted string) {
	if path := imagePath(pasted); path != "" {
		path = a.Config.Paths.Abs(a.Config.Paths.Dir, path)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > maxImage {
			a.flash = "that image is over the limit of 20 MiB, so only its path was pasted"
		} else if err == nil && info.Mode().IsRegular() {
			if data, err := os.ReadFile(path); err == nil && a.attach(filepath.Base(path), data) {
				return
			}
		}
	}
	a.editor.Paste(pasted)
}

// imagePath undoes the quoting that terminals give a dropped file. It returns "" unless that is named like an image.
func imagePath(pasted string) string {
	path := strings.Trim(strings.TrimSpace(pasted), `'"`)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp":
		return cmp.Or(filesys.FromURI(path), strings.NewReplacer(`\ `, " ", `\(`, "(", `\)`, ")").Replace(path))
	}
	return ""
}

func (a *app) attach(name string, data []byte) bool {
	switch mime := http.DetectContentType(data); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		a.editor.Attach(chat.File{Name: name, MIME: mime, Data: data})
		return true
	}
	return false
}

// clipboard returns the commands that copy text and paste an image here, or nils if there is no desktop.
func clipboard(env environ.Env) (copyText, pasteImage []string) {
	switch {
	case runtime.GOOS == "darwin" && env("SSH_CONNECTION") == "":
		return []string{"pbcopy"}, []string{"pngpaste", "-"}
	case env("WAYLAND_DISPLAY") != "":
		return []string{"wl-copy"}, []string{"wl-paste", "--type", "image/png"}
	case env("DISPLAY") != "":
		return []string{"xclip", "-selection", "clipboard"}, []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}
	}
	return nil, nil
}

// helper runs a clipboard program without holding up the interface, then calls then.
func (a *app) helper(argv []string, prepare func(*exec.Cmd), then func(error)) {
	go func() {
		ctx, cancel := context.WithTimeout(a.ctx, clipboardTime)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		prepare(cmd)
		err := cmd.Run()
		a.post(func() { then(err) })
	}()
}

func (a *app) pasteImage() {
	_, argv := clipboard(a.Config.Env)
	if argv == nil {
		a.flash = "there is no clipboard to read here; paste the image's path instead"
		return
	}
	var image strings.Builder
	a.helper(argv, func(cmd *exec.Cmd) { cmd.Stdout = &image }, func(err error) {
		switch {
		case errors.Is(err, exec.ErrNotFound):
			a.flash = "install " + argv[0] + " to paste images, or paste the image's path"
		case image.Len() > maxImage:
			a.flash = "that image is over the limit of 20 MiB"
		case err != nil || !a.attach("clipboard.png", []byte(image.String())):
			a.flash = "the clipboard holds no image"
		}
	})
}

// copyReply claims a copy only when a program confirms it.
func (a *app) copyReply(string) {
	if a.view.said == nil {
		a.flash = "there is no reply to copy yet"
		return
	}
	reply := text.Clean(a.view.said.Text())
	report := func(err error) {
		if a.flash = "copied the last reply"; err != nil {
			a.screen.Copy(reply)
			a.flash = "asked the terminal to copy it (OSC 52); if it did not, select the text"
		}
	}
	if argv, _ := clipboard(a.Config.Env); argv != nil {
		a.helper(argv, func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(reply) }, report)
	} else {
		report(exec.ErrNotFound)
	}
}
