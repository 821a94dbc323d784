package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/guard/sandbox"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wellknown"
)

// maxReported bounds the refusals of each kind that are worded for one command.
const maxReported = 5

// Launch describes a process that is about to start.
type Launch struct {
	// Request has its command line and folder.
	policy.Request
	CallID string
	// Unattended says that nobody is to be asked about it, as for a language server.
	Unattended bool
	// Stored, if set, maps a path as the process sees it to the agent's copy of the project.
	Stored func(string) string
}

// Watch judges what one process and its descendants turn out to do, and keeps the record of
// what they were refused. It asks each question once, and the answer holds for all of them.
type Watch struct {
	*Rights
	launch  Launch
	started time.Time
	// asking ends when the process is stopped, and withdraws its questions.
	asking   context.Context
	withdraw context.CancelFunc

	// These are set by Confine, before the process starts.
	confined bool
	analyser bool
	git      repo
	approved []string // the governing paths that the user has let it change
	granted  []string // the outside folders that are open to it
	ignored  []string // the folders that are open to it although the project is not
	unopened []string // see findUnopened
	places   func() []place
	// afterwards, if set, judges what could not be judged call by call.
	afterwards func()
	// named and namedForEdits list the outside paths that the rules for reading and for editing name.
	named, namedForEdits func() []string

	answers sync.Map // question -> func() error
	scripts sync.Map // process -> string; see noteScript
	quiet   sync.Map // the threads that are known to print nothing of git's history
	// learnt holds the work trees whose history has been searched for secrets.
	learnt sync.Map
	// nearSecrets says that it has read that history, or a file of secrets.
	nearSecrets atomic.Bool
	hooks       reinstall
	// newFolders maps the folders that it made, where it may not edit, to whether git ignores them.
	newFolders sync.Map
	// unstaged maps the path of an index to the names that git was told are unchanged; see readIndex.
	unstaged sync.Map

	mu                sync.Mutex
	waiting           int           // calls that wait for an answer
	since             time.Time     // when the first of them began to
	waited            time.Duration // before that
	refusals, blocked tally
}

// Watch returns the judge of a process. Its questions outlast ctx, until [Watch.Withdraw].
func (r *Rights) Watch(ctx context.Context, l Launch) *Watch {
	w := &Watch{Rights: r, launch: l, started: time.Now()}
	w.asking, w.withdraw = context.WithCancel(context.WithoutCancel(ctx))
	return w
}

// Withdraw takes back the questions that wait, and refuses what they were about.
func (w *Watch) Withdraw() { w.withdraw() }

// Settle judges the changes that are known only by their result. Call it when the process has ended.
func (w *Watch) Settle() {
	if w.settleHooks(); w.afterwards != nil {
		w.afterwards()
	}
}

func (w *Watch) stored(path string) string {
	if w.launch.Stored == nil {
		return path
	}
	return w.launch.Stored(path)
}

// Judge returns zero if a call may go on, or the error that its caller is to get. If it is done, the gate has made the call itself.
func (w *Watch) Judge(call *sandbox.Call) (errno syscall.Errno, done bool) {
	if call.Missing {
		return w.missing(call), true
	}
	if call.Action == sandbox.Exec && !w.launch.Unattended {
		if errno = w.outOfReach(call); errno != 0 {
			return errno, true
		}
	}
	if !w.confined {
		return 0, false
	}
	switch call.Action {
	case sandbox.Read:
		return w.read(call, w.stored(call.Path)), true
	case sandbox.Exec:
		return w.exec(call), true
	case sandbox.Connect, sandbox.Send, sandbox.Bind, sandbox.UnknownPeer:
		return w.onSocket(call), true
	case sandbox.Unknown:
		if w.restrictsReads() || w.restrictsEdits() {
			errno = w.block(policy.Read, call.Program(), syscall.EACCES, "The sandbox stops %s, because reeve may not see which files it opens.")
		}
		return errno, errno != 0
	default:
		return w.change(call)
	}
}

// outOfReach catches a forced push or a publication that a script makes. If the
// command itself spelled out the same loss, that has been agreed to.
func (w *Watch) outOfReach(call *sandbox.Call) syscall.Errno {
	if !policy.MayBeOutOfReach(call.Path) {
		return 0
	}
	argv := call.Argv()
	if len(argv) > 0 && !policy.MayBeOutOfReach(argv[0]) {
		argv[0] = call.Path // it goes by another name
	}
	line, why := policy.OutOfReach(argv)
	if why == "" {
		return 0
	}
	return errnoOf(w.hold(call, "run "+line, func() error {
		typed, _ := shell.Analyse(w.launch.Target, w.launch.Dir, w.gate.env) // what cannot be parsed spells out nothing
		for _, c := range typed.Commands {
			if _, spelled := policy.OutOfReach(c.Argv()); spelled == why {
				return nil
			}
		}
		return w.Check(w.asking, w.launch.CallID, policy.Request{Key: policy.Bash, Tool: w.launch.Tool, Target: line, Dir: w.launch.Dir})
	}))
}

// Lose asks whether the command may destroy what undo cannot save. The call, which waits for the answer, may be nil.
func (w *Watch) Lose(call *sandbox.Call, loss error) error {
	return w.hold(call, "lose", func() error {
		return w.put(policy.Decision{Key: policy.Bash, Target: w.launch.Target, Why: loss.Error()})
	})
}

// put asks the user about something that the command is doing.
func (w *Watch) put(d policy.Decision) error {
	d.Action, d.Agent = config.Ask, w.scope.Agent()
	if d.Rule.Pattern == "" {
		d.Source = policy.FromReeve
	}
	if w.launch.Unattended {
		return fmt.Errorf("%s %s needs approval (%s)", d.Key, text.Line(d.Target, maxTarget), d.Reason())
	}
	return w.ask(w.asking, w.launch.CallID, []policy.Request{w.launch.Request}, []policy.Decision{d})
}

// hold keeps a call, which may be nil, waiting for the answer to a question, and records a refusal.
func (w *Watch) hold(call *sandbox.Call, question string, ask func() error) error {
	answer, _ := w.answers.LoadOrStore(question, sync.OnceValue(func() error {
		w.wait(1)
		defer w.wait(-1)
		err := ask()
		if err != nil && w.asking.Err() == nil {
			w.note(&w.refusals, err.Error())
		}
		return err
	}))
	if call != nil {
		call.Yield()
	}
	return answer.(func() error)()
}

func (w *Watch) wait(more int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == 0 {
		w.since = time.Now()
	}
	if w.waiting += more; w.waiting == 0 {
		w.waited += time.Since(w.since)
	}
}

// Waited returns how long the process has waited for answers.
func (w *Watch) Waited() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting > 0 {
		return w.waited + time.Since(w.since)
	}
	return w.waited
}

func errnoOf(refusal error) syscall.Errno {
	if refusal != nil {
		return syscall.EPERM
	}
	return 0
}

// deny records that a rule stopped a call.
func (w *Watch) deny(d policy.Decision) syscall.Errno {
	if w.note(&w.refusals, denial(d).Error()) {
		w.refuse(w.launch.Tool, d, "", nil)
	}
	return syscall.EACCES
}

// block records that the sandbox's own bounds stopped a call. The explanation has a %s for the target.
func (w *Watch) block(key, target string, errno syscall.Errno, explanation string) syscall.Errno {
	if !isBytecode(target) && w.note(&w.blocked, fmt.Sprintf(explanation, text.Line(target, maxTarget))) {
		w.audit(w.launch.Tool, policy.Decision{Key: key, Target: target, Why: "the sandbox"}, "denied", "", nil)
	}
	return errno
}

// isBytecode reports whether a path is where Python tries to keep compiled modules. It does without, so a refusal is no news.
func isBytecode(path string) bool { return strings.Contains(path, "/"+wellknown.Bytecode) }

// A tally keeps the first of some sentences, and counts the rest.
type tally struct {
	first []string
	more  int
}

// note reports whether the sentence is one that is kept.
func (w *Watch) note(t *tally, sentence string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case slices.Contains(t.first, sentence):
		return false
	case len(t.first) == maxReported:
		t.more++
		return false
	}
	t.first = append(t.first, sentence)
	return true
}

// Record returns what the rules and the user have refused the process so far, and what
// the sandbox's own bounds have, each with its path or host and what would lift it.
func (w *Watch) Record() (refusals, blocked []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	words := func(t tally) (sentences []string) {
		for _, sentence := range t.first {
			sentences = append(sentences, w.Mask(sentence))
		}
		if t.more > 0 {
			sentences = append(sentences, fmt.Sprintf("%d more calls were refused.", t.more))
		}
		return sentences
	}
	return words(w.refusals), words(w.blocked)
}
