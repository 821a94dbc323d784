package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/protect"
	"github.com/reeve/reeve/internal/guard/secrets"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// These stand in for a secret value, and for a line of a file that the agent may not read.
const (
	masked     = "[REDACTED: credential]"
	maskedLine = "[REDACTED: you may not read this]"
)

// known holds the secrets that the gate has come across, for all agents.
type known struct {
	searched    sync.Once
	credentials secrets.Set
	listed      sync.Once
	toolFiles   []string
	stamps      sync.Map // credential file -> stamp
	envFiles    sync.Map // path -> *envFile
	disclosed   sync.Map // the env files that the user agreed to show

	segments sync.Map // path -> segmented
	// unspoken has the lines of segments that programs may read and models may not.
	unspoken secrets.Set
}

// envFile has every value that a file of variables has been seen with.
type envFile struct {
	secrets.Set
	mu    sync.Mutex
	stamp stamp
}

// hiddenContent is what git has been shown of the files and segments that a family of agents may not read.
type hiddenContent struct {
	// lines are masked in what commands print. Only values are masked in every result, since
	// a readable file may share a line with a hidden one, and must stay editable.
	lines, values secrets.Set
	// short has the rest of their lines, and those of env files. It is masked only for a process that has been near them.
	short         secrets.Lines
	blobs, stamps sync.Map // what has been added
	paths         sync.Map // the project's files that it came from

	mu sync.Mutex // held while lines are sifted
	// unsifted says that lines has grown since [Rights.siftLines] last ran.
	unsifted atomic.Bool
}

func (h *hiddenContent) add(content string) {
	if !strings.Contains(content, "\x00") {
		h.lines.Add(secrets.Telltales(content)...)
		h.values.Add(secrets.RandomWords(content)...)
		h.short.Add(secrets.ShortLines(content)...)
		h.unsifted.Store(true)
	}
}

// hideFile adds what a file holds now to the masks.
func (w *Watch) hideFile(path string) {
	h, now := &w.family.hidden, stampOf(path)
	w.nearSecrets.Store(true)
	h.paths.Store(w.scope.Original(path), true)
	if then, _ := h.stamps.Load(path); then != now {
		h.add(readSecrets(path))
		h.stamps.Store(path, now)
	}
}

// hideVariables adds the lines of a version of an env file to the masks, unless the agent may read that file.
func (r *Rights) hideVariables(path, content string) {
	if h := &r.family.hidden; r.masksEnvFile(path) {
		h.short.Add(secrets.Assignments(content, examplesBeside(path))...)
		h.unsifted.Store(true)
	}
}

func (r *Rights) masksEnvFile(path string) bool {
	_, shown := r.gate.known.disclosed.Load(path)
	return !shown && r.scope.Content(path).Action != config.Allow
}

// readSecrets returns the text of a regular file of a usual size, or "".
func readSecrets(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSecretFile {
		return ""
	}
	content, _ := config.ReadText(path) // what reeve cannot read, a command cannot either
	return content
}

// Mask hides credentials, the values in env files that the agent may not
// read, and segments that are denied to llm.
func (r *Rights) Mask(text string) string {
	g, k := r.gate, &r.gate.known
	k.searched.Do(g.findSecrets)
	if here := g.Config.Paths.Dir + "/output"; g.Security.Segmented(here) { // for old copies, such as git's
		content := []byte(text)
		text = string(protect.Redact(content, g.Security.Spans(protect.Read, here, content)))
	}
	text = k.credentials.Mask(k.unspoken.Mask(text, protect.Marker), masked)
	k.envFiles.Range(func(key, _ any) bool {
		if path := key.(string); r.masksEnvFile(path) {
			text = k.envFile(path).Mask(text, masked)
		}
		return true
	})
	return r.family.hidden.values.Mask(text, masked)
}

// MaskOutput is [Rights.Mask] for what a command prints. It also hides the lines of files
// that the agent may not read, which git can print, and the passwords in URLs.
func (r *Rights) MaskOutput(text string) string {
	return secrets.MaskAddresses(r.Mask(r.maskLines(text, r.family.hidden.lines.Mask)), masked)
}

// MaskOutput also hides short lines, if the process has read git's history or a file of secrets.
func (w *Watch) MaskOutput(text string) string {
	if text = w.Rights.MaskOutput(text); w.nearSecrets.Load() {
		return w.maskLines(text, w.family.hidden.short.Mask)
	}
	return text
}

// maskLines applies a mask of lines, which are sifted only once one of them turns up.
func (r *Rights) maskLines(text string, mask func(text, mark string) string) string {
	if mask(text, maskedLine) == text {
		return text
	}
	r.siftLines()
	return mask(text, maskedLine)
}

// siftLines stops masking the lines that a tracked and readable file has too, as the settings for development share many with those for production.
func (r *Rights) siftLines() {
	h, git := &r.family.hidden, findRepo(r.scope.Root())
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.unsifted.Swap(false) || git.dir == "" {
		return
	}
	left := 32 << 20 // bytes to read, past which the lines stay masked
	for _, name := range r.gate.historyOf(git).trackedFiles() {
		path := git.root + "/" + name
		_, hidden := h.paths.Load(r.scope.Original(path))
		if hidden || !r.CanRead(path) || r.Redacts(path) || filesys.Resolve(path) != path {
			continue
		}
		content := readSecrets(path)
		h.lines.Forget(content)
		h.short.Forget(content)
		if left -= len(content); left < 0 {
			return
		}
	}
}

// disclose stops masking the env files among the names of a file that the agent has been let read.
func (r *Rights) disclose(names []string) {
	for _, name := range names {
		if policy.DotEnv(name) {
			r.gate.known.disclosed.Store(name, true)
			r.family.hidden.short.Forget(readSecrets(name))
		}
	}
}

// Conceal adds credentials for [Rights.Mask]. One that is short enough to occur by chance is left out.
func (g *Gate) Conceal(values ...string) {
	for _, value := range values {
		g.known.credentials.Add(secrets.Credential(value)...)
	}
}

// ConcealVariables is [Gate.Conceal] for the secrets in some variables, each given as NAME=value.
func (g *Gate) ConcealVariables(variables []string) {
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		g.known.credentials.Add(secrets.InVariable(name, value)...)
	}
}

// findSecrets conceals the credentials that reeve was given or that its environment and
// the user's tools hold, and notes the env files from the root to the starting folder.
func (g *Gate) findSecrets() {
	g.Conceal(g.Secrets...)
	g.ConcealVariables(os.Environ())
	for _, path := range g.known.files(g) {
		g.known.noteCredentials(path)
	}
	for _, dir := range g.Config.Paths.Chain() {
		g.findEnvFiles(dir)
	}
}

// files lists the tools' credential files.
func (k *known) files(g *Gate) []string {
	k.listed.Do(func() {
		for _, path := range g.toolCredentials() {
			// A link leads to the user's collection of settings.
			if target, err := os.Readlink(path); err == nil {
				k.toolFiles = append(k.toolFiles, filesys.Resolve(filepath.Join(filepath.Dir(path), target)), filesys.Resolve(path))
			}
			k.toolFiles = append(k.toolFiles, path)
		}
	})
	return k.toolFiles
}

func (k *known) noteCredentials(path string) {
	now := stampOf(path)
	if then, _ := k.stamps.Load(path); then != now && now != (stamp{}) {
		k.credentials.Add(secrets.InCredentialFile(readSecrets(path))...)
		k.stamps.Store(path, now)
	}
}

// noteOpened learns the secrets in a file that a program is about to read, if it is one that holds some.
func (w *Watch) noteOpened(path string) {
	switch g, name := w.gate, filepath.Base(path); {
	case policy.DotEnv(path):
		g.known.envFile(path)
		w.nearSecrets.Store(true)
		now := stampOf(path)
		if then, _ := w.family.hidden.stamps.Load("variables of " + path); then != now {
			w.hideVariables(path, readSecrets(path))
			w.family.hidden.stamps.Store("variables of "+path, now)
		}
	case text.Among(name, ".npmrc .netrc .pypirc .git-credentials"), slices.Contains(g.known.files(g), path), filesys.WithinAny(g.policy.Exposed, path):
		g.known.noteCredentials(path)
	}
}

func (g *Gate) findEnvFiles(dir string) {
	for _, entry := range g.disk.list(dir).entries {
		if name := entry.Name(); policy.DotEnv(name) && !entry.IsDir() {
			g.known.envFiles.LoadOrStore(filepath.Join(dir, name), new(envFile))
		}
	}
}

// envFile returns the values of a file of variables, with those that it has now.
func (k *known) envFile(path string) *envFile {
	stored, _ := k.envFiles.LoadOrStore(path, new(envFile))
	e, now := stored.(*envFile), stampOf(path)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stamp != now {
		e.stamp = now
		e.Add(secrets.InEnvFile(readSecrets(path), examplesBeside(path))...)
	}
	return e
}

// noteVersion adds the values that a file of variables once had.
func (k *known) noteVersion(path, content string) {
	k.envFile(path).Add(secrets.InEnvFile(content, examplesBeside(path))...)
}

func examplesBeside(path string) (content string) {
	for _, example := range under(filepath.Dir(path), ".env.example .env.sample .env.template .env.dist") {
		content += readSecrets(example) + "\n"
	}
	return content
}

// segmented is what the segment rules mean for one file.
type segmented struct {
	stamp  stamp
	shown  []byte // the redacted copy, if a segment is denied to read
	secret string // the text of those segments
	locked bool   // it has a protected segment, which a program must not move or change
}

// segments looks at a file of the project, which reeve reaches at seen, and adds its protected lines to the masks.
func (r *Rights) segments(path, seen string) segmented {
	const largest = 64 << 20
	g, now := r.gate, stampOf(seen)
	cached, _ := g.known.segments.Load(path)
	seg, _ := cached.(segmented)
	if seg.stamp != now {
		seg = segmented{stamp: now}
		if info, err := os.Stat(seen); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			content, _ := os.ReadFile(seen) // what reeve cannot read, a command cannot either
			original := r.scope.Original(path)
			spans := g.Security.Spans(protect.Read, original, content)
			seg.locked = len(spans)+len(g.Security.Spans(protect.Write, original, content)) > 0
			for _, span := range spans {
				seg.secret += string(content[span.Start:span.End]) + "\n"
			}
			if g.Security.Unreadable(original, content) {
				seg.shown = protect.Redact(content, spans)
			} else {
				g.known.unspoken.Add(secrets.Telltales(seg.secret)...)
			}
		}
		g.known.segments.Store(path, seg)
	}
	if then, _ := r.family.hidden.stamps.Swap("segments of "+path, now); seg.shown != nil && then != now {
		r.family.hidden.add(seg.secret)
	}
	return seg
}
