package worktree

import (
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/plan"
)

// commit wraps a tree in a commit, which is the same on every machine. Parent may be empty.
func (r *Repo) commit(tree, parent plan.ObjectID, message string) (plan.ObjectID, error) {
	const who = "reeve <reeve@localhost> 946684800 +0000"
	head := "tree " + tree
	if parent != "" {
		head += "\nparent " + parent
	}
	return r.put("commit", fmt.Appendf(nil, "%s\nauthor %s\ncommitter %s\n\n%s\n", head, who, who, message))
}

const noteName = "note.json"

// Wrap makes a commit in which git can carry a note and up to ten trees to another machine.
func (r *Repo) Wrap(parent plan.ObjectID, note []byte, trees ...plan.ObjectID) (plan.ObjectID, error) {
	blob, err := r.put("blob", note)
	if err != nil {
		return "", err
	}
	content := node{modeRegular, blob}.appendEntry(nil, noteName)
	for i, tree := range trees {
		if tree != "" {
			content = node{modeFolder, tree}.appendEntry(content, fmt.Sprint("tree", i))
		}
	}
	root, err := r.put("tree", content)
	if err != nil {
		return "", err
	}
	return r.commit(root, parent, "reeve")
}

// Unwrap returns the parent and the note that [Repo.Wrap] was given.
func (r *Repo) Unwrap(commit plan.ObjectID) (parent plan.ObjectID, note []byte, err error) {
	var root plan.ObjectID
	err = r.view("commit", commit, func(content []byte) error {
		if words := strings.Fields(string(content)); len(words) > 3 {
			if root = plan.ObjectID(words[1]); words[2] == "parent" {
				parent = plan.ObjectID(words[3])
			}
		}
		return nil
	})
	var entries listing
	if err == nil {
		entries, err = r.entries(root)
	}
	if err == nil {
		note, err = r.content(entries[noteName])
	}
	return parent, note, err
}
