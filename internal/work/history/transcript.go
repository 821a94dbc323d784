package history

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/text"
)

// Transcript returns a session's conversation as Markdown.
func (r *Records) Transcript(id string) (string, error) {
	info, infoErr := r.Session(id)
	events, eventsErr := r.store.Path(id)
	if err := cmp.Or(infoErr, eventsErr); err != nil {
		return "", err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n", text.Line(info.Title, 200))
	speaker := ""
	for _, e := range events {
		switch m, ok := chat.MessageEvent.Of(e); {
		case !ok:
		case m.FromUser():
			speaker = ""
			fmt.Fprintf(&b, "\n## You\n\n%s\n", m.Words())
		case m.Result != nil:
			detail := chat.DetailOf[chat.EditDetail](m.Result)
			output := strings.TrimRight(cmp.Or(detail.Diff, m.Text()), "\n")
			fmt.Fprintf(&b, "\n**%s** %s\n\n%s\n", text.Literal(m.Result.Tool), text.Literal(m.Result.Title), text.Fenced(output, ""))
		case m.Role == chat.Assistant:
			if m.Agent != speaker {
				fmt.Fprintf(&b, "\n## %s (%s)\n", m.Agent, m.Model)
			}
			if speaker = m.Agent; m.Text() != "" {
				fmt.Fprintf(&b, "\n%s\n", m.Text())
			}
		}
	}
	return text.Clean(b.String()), nil
}
