package undo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/tree"
)

// Options say how to undo a prompt. Redo must be given the same.
type Options struct {
	// From names a message with which the user steered the prompt. Only what came after it is taken back.
	From string
	// Force also takes back the files that somebody else has changed. Redo brings their versions back.
	Force bool
	// Only, if set, limits it to these files, which an earlier undo left. Folders and git's own files are not limited.
	Only []string
	// Rehearsal, if set, makes it a dry run. Pass the same one for each of several prompts, newest first.
	Rehearsal Rehearsal
}

// Rehearsal remembers what a dry run would have done so far. Make one with make.
type Rehearsal map[string]version

// Undo returns the files that a prompt changed to how it found them. Running it
// again is harmless and completes one that was cut short. A prompt that changed
// nothing gives an empty report.
func (s *Store) Undo(promptID string, o Options) (api.Restoration, error) {
	return s.restore(promptID, o, false)
}

// Redo returns the files that an undo took back to how it found them.
func (s *Store) Redo(promptID string, o Options) (api.Restoration, error) {
	return s.restore(promptID, o, true)
}

// restorer carries out one undo or redo.
type restorer struct {
	*Journal
	Options
	api.Restoration
	redo bool
	// The parts of the prompt from first up to end are concerned. Those from end on have been taken back already.
	first, end int
	ignores    *tree.Ignores   // nil until it is needed
	replaced   map[string]bool // see [restorer.replacedGitDirs]
}

// move takes one path from one version to another.
type move struct {
	name, path string
	now        status
	// earliest and latest are the ends of the run of changes that it takes back, or brings back.
	earliest, latest *change
	to               version
	// quiet keeps it out of the report.
	quiet bool
	// built says that it lies in a rebuilt folder, whose mark may be gone once the moves are made.
	built bool
}

func (s *Store) restore(promptID string, o Options, redo bool) (_ api.Restoration, err error) {
	j := s.lockLive(promptID)
	switch {
	case j != nil && !j.finished:
		j.mu.Unlock()
		return api.Restoration{}, ErrBusy
	case j != nil:
		j.settleAll()
		j.list()
	case !s.Holds(promptID):
		return api.Restoration{}, nil
	default:
		j = s.Begin(promptID)
		j.finished, j.patience = true, lingering+latest+time.Second
		j.mu.Lock()
		if err := j.open(); err != nil {
			j.mu.Unlock()
			return api.Restoration{}, err
		}
	}
	defer j.mu.Unlock()
	r := restorer{Journal: j, Options: o, redo: redo}
	r.run()
	j.done()
	return r.Restoration, errors.Join(err, j.close())
}

func (r *restorer) run() {
	if len(r.changes)+len(r.parts)+len(r.refs)+len(r.unkept) == 0 && len(r.notes) > 0 { // as after the quota has taken the rest
		if !r.redo {
			r.Restoration.Notes, r.Short = r.notes, true
		}
		return
	}
	if r.From != "" {
		r.first = slices.Index(r.parts, r.From) + 1
		if r.first == 0 && r.version == 1 {
			r.Restoration.Notes, r.Short = []string{"An older reeve recorded this prompt's files as a whole. To take them back, undo the whole prompt."}, true
		}
		if r.first == 0 { // nothing was written after it
			return
		}
	}
	for r.end = r.first + 1; r.end <= len(r.parts) && !r.cuts[r.end]; {
		r.end++
	}
	if r.first > 0 && r.Rehearsal == nil {
		r.setCut(r.first, !r.redo)
	}
	if !r.redo {
		r.Restoration.Notes, r.Short = slices.Concat(r.notes, r.unkeptNotes()), len(r.notes) > 0
	}
	files, checkouts := r.sortPaths()
	r.apply(r.plan(r.limit(files)))
	r.restoreHistory(checkouts)
	slices.Sort(r.Restored)
	slices.Sort(r.Removed)
	slices.Sort(r.Built)
	r.Restored = slices.Compact(r.Restored)
	for _, problems := range [][]api.Unrestored{r.Spared, r.Failed} {
		slices.SortFunc(problems, func(a, b api.Unrestored) int { return strings.Compare(a.Path, b.Path) })
	}
}

// limit applies [Options.Only].
func (r *restorer) limit(names []string) []string {
	if r.Only == nil {
		return names
	}
	only := slices.Sorted(slices.Values(r.Only))
	return slices.DeleteFunc(names, func(name string) bool {
		_, listed := slices.BinarySearch(only, name)
		changes := r.inRange(name)
		return !listed && gitDirOf(name) == "" && (changes[0].before.isFile() || changes[len(changes)-1].after.isFile())
	})
}

// inRange returns the changes of a path that the undo concerns, oldest first.
func (r *restorer) inRange(name string) []*change {
	return slices.DeleteFunc(slices.Clone(r.byPath[name]), func(c *change) bool { return !r.concerns(c.part) })
}

func (r *restorer) concerns(part int) bool { return part >= r.first && part < r.end }

// plan decides what is to become of some paths, which are sorted.
func (r *restorer) plan(names []string) (moves []move) {
	for _, name := range names {
		changes := r.inRange(name)
		m := move{name: name, path: r.store.abs(name), earliest: changes[0], latest: changes[len(changes)-1], quiet: gitDirOf(name) != ""}
		// The agent's work from before somebody else's cannot be told from theirs.
		for _, c := range changes[1:] {
			if c.has(interrupted) && !r.Force {
				m.earliest = c
			}
		}
		var err error
		if m.now, err = lookDirect(m.path); err != nil {
			r.fail(m, err.Error())
			continue
		}
		if !r.redo && m.latest.has(suspect) && r.is(&m, changes[0].before) { // the user has taken it back already
			continue
		}
		decide := r.planUndo
		if r.redo {
			decide = r.planRedo
		}
		if decide(&m) {
			m.built = r.rebuilt.folderOf(name) != ""
			moves = append(moves, m)
		}
		if earlier := changes[:slices.Index(changes, m.earliest)]; len(earlier) > 0 && !r.redo && m.earliest.before.isFile() && !r.reported(name) {
			if slices.ContainsFunc(earlier, isAgents) {
				r.spare(m, "somebody else changed it between two of the agent's changes, and only the later was taken back")
			} else {
				r.spareSuspect(m, "an earlier change to it may be yours, and only the agent's later one was taken back")
			}
		}
	}
	return moves
}

func isAgents(c *change) bool { return !c.has(suspect) }

func (r *restorer) reported(name string) bool {
	last := func(problems []api.Unrestored) bool {
		return len(problems) > 0 && problems[len(problems)-1].Path == name
	}
	return last(r.Spared) || last(r.Failed)
}

// is reports whether a path holds a version, or in a dry run would by now.
func (r *restorer) is(m *move, v version) bool {
	if pretended, ok := r.Rehearsal[m.name]; ok {
		return pretended.same(v)
	}
	return holds(m.path, m.now, v)
}

func (r *restorer) planUndo(m *move) (needed bool) {
	m.to = m.earliest.before
	_, pretended := r.Rehearsal[m.name]
	asLeft := r.is(m, m.latest.after) || !pretended && r.isAsLeft(m.latest, m.now)
	// A file that became another name of an equal one would follow that one when it is restored.
	joined := asLeft && !pretended && m.now.links > 1 && m.to.isRegular() && m.to.inode != 0 && m.to.inode != m.now.inode
	switch {
	case r.is(m, m.to) && !joined, m.earliest.before.same(m.latest.after) && !asLeft:
		return false
	case r.Force:
		return true
	case m.latest.has(contested) && m.now.inode == m.latest.before.inode:
		r.spare(*m, "it may be yours: another program had it open for writing")
	case asLeft && !m.latest.has(suspect):
		return true
	case m.now.Exists() && !slices.ContainsFunc(r.inRange(m.name), isAgents):
		r.spareSuspect(*m, "it may be yours: it changed while no command ran, or was moved in from elsewhere")
	case m.now.Exists():
		r.spare(*m, "it changed after the agent left it")
	default:
		r.fail(*m, "somebody else deleted it; --force brings it back")
	}
	return false
}

func (r *restorer) planRedo(m *move) (needed bool) {
	if m.to = m.latest.after; m.latest.has(wasForced) {
		m.to = m.latest.forced
	}
	switch {
	case !m.latest.has(undone) || r.is(m, m.to):
	case r.is(m, m.earliest.before), m.now.isRegular() && r.sameIndex(m.earliest, m.path, m.earliest.before):
		return true
	case m.now.Exists():
		r.spare(*m, "it changed since the undo")
	default:
		r.fail(*m, "it was deleted since the undo")
	}
	return false
}

// spare and fail name a file. A folder goes unnamed: what matters is the files in it.
func (r *restorer) spare(m move, why string) { r.Spared = r.problem(r.Spared, m, why) }
func (r *restorer) fail(m move, why string)  { r.Failed = r.problem(r.Failed, m, why) }

// spareSuspect names a file that may be the user's alone. Undo falls short by it only
// if there was no snapshot, since the agent is then known to have written it too.
func (r *restorer) spareSuspect(m move, why string) {
	short := r.Short
	r.spare(m, why)
	r.Short = short || len(r.spans) == 0
}

func (r *restorer) problem(list []api.Unrestored, m move, why string) []api.Unrestored {
	_, rest := inGit(m.name)
	bookkeeping := m.latest.has(byGit) && !isSetting(rest) && !strings.Contains(m.name, "/objects/")
	if !m.earliest.before.isFile() && !m.latest.after.isFile() || bookkeeping {
		return list
	}
	r.Short = true
	return append(list, api.Unrestored{Path: m.name, Reason: why})
}

// record adds a move that was made to the report. The files of a git folder count as one.
func (r *restorer) record(m move) {
	name := m.name
	if gitDir, rest := inGit(name); m.quiet && (m.now.isFile() || m.to.isFile()) && (!m.latest.has(byGit) || !isSetting(rest)) {
		if !m.latest.has(byGit) || !isCheckoutState(rest) && !strings.HasPrefix(rest, "objects/") {
			r.once(m.to.Exists(), gitDir)
		}
		return
	}
	switch {
	case m.to.isFile():
		r.Restored = append(r.Restored, name)
	case m.now.isFile():
		r.Removed = append(r.Removed, name)
	default:
		return
	}
	if m.built {
		r.Built = append(r.Built, name)
	}
}

func (r *restorer) once(restored bool, name string) {
	list := &r.Removed
	if restored {
		list = &r.Restored
	}
	if !slices.Contains(r.Restored, name) && !slices.Contains(r.Removed, name) {
		*list = append(*list, name)
	}
}

func (r *restorer) notef(format string, args ...any) {
	r.Restoration.Notes = append(r.Restoration.Notes, fmt.Sprintf(format, args...))
}
