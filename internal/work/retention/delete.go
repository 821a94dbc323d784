package retention

import (
	"errors"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/lists"
	"github.com/reeve/reeve/internal/tree/undo"
)

// Delete removes a session for good, with its children and what undo kept for it.
func (k *Keeper) Delete(id string) error {
	if err := k.Runtime.Release(id); err != nil {
		return err
	}
	family, err := k.Runtime.Store.Family(id)
	if err != nil {
		return err
	}
	prompts, err := k.Runtime.Store.Events(id, string(chat.PromptEvent))
	if err != nil {
		return err
	}
	if err := k.Runtime.Store.Delete(idsOf(family)...); err != nil {
		return err
	}
	return k.dropUndo(family[0], prompts)
}

// Discard deletes a session in which nothing has happened, and leaves any other alone.
func (k *Keeper) Discard(id string) error {
	info, err := k.Runtime.Store.Recall(id)
	if err != nil || info.Agent != "" || info.State == chat.Custom {
		return err
	}
	return k.Delete(id)
}

// dropUndo removes the undo journals of a session's own prompts.
func (k *Keeper) dropUndo(s chat.Session, prompts []chat.Event) (err error) {
	journals := undo.Open(k.Runtime.Config.Paths.Data, s.Project)
	for _, event := range prompts {
		if prompt, ok := chat.PromptEvent.Of(event); ok && prompt.Session == s.ID {
			err = errors.Join(err, journals.Drop(prompt.ID))
		}
	}
	return err
}

func idsOf(sessions []chat.Session) []string {
	return lists.Map(sessions, func(s chat.Session) string { return s.ID })
}
