package workspace_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/charset"
)

func TestSegmentsStayHiddenAndWhole(t *testing.T) {
	const segment = "// @start\ndummy-1\n\ndummy-2\n// @end\n"
	const source = "top\n" + segment + "middle\n" + segment + "bottom\n"
	dos, wide := strings.NewReplacer("\n", "\r\n").Replace, charset.Of([]byte("\xff\xfe")).Encode
	d := newDoor(t, map[string]string{
		".opencode-security.json": `{"version": "1.0", "segments": {"markers": [{"start": "@start", "end": "@end", "deniedOperations": ["read"], "allowedRoles": []}]}}`,
		"a.js":                    source, "dos.js": dos(source), "wide.js": string(wide(source)),
	}, gate.Options{})
	for _, e := range []workspace.Edit{substitute("a.js", "dummy-1", "x"), substitute("a.js", "REDACTED", "x"), put("a.js", "gone\n")} {
		if err := d.apply(e); err == nil || strings.Contains(err.Error(), "dummy") {
			t.Errorf("got %v", err)
		}
	}
	changes, err := d.Apply(t.Context(), substitute("a.js", "middle", "a\nb"), substitute("dos.js", "middle", "a\r\nb"), substitute("wide.js", "m\x00i\x00", "M\x00I\x00"))
	if err != nil || strings.Contains(fmt.Sprint(changes), "dummy") {
		t.Errorf("got %+v, %v", changes, err)
	}
	want := strings.Replace(source, "middle", "a\nb", 1)
	d.expect(map[string]string{"a.js": want, "dos.js": dos(want), "wide.js": string(wide(strings.Replace(source, "mi", "MI", 1)))})
	content, err := d.ReadFile(t.Context(), "wide.js")
	if text, _, _ := charset.Decode(content); err != nil || strings.Contains(text, "dummy") || !strings.Contains(text, "bottom") {
		t.Errorf("read %q, %v", text, err)
	}
}

func TestWhileTheUserIsAsked(t *testing.T) {
	var meanwhile func(chat.Ask)
	asked := 0
	d := newDoor(t, map[string]string{
		"opencode.json": `{"permission": {"edit": "ask", "read": {"*": "allow", "dir/*": "ask"}}}`,
		"a":             "old\n", "alias": "-> a", "dir/f": "judged", "other/f": "never judged",
	}, gate.Options{Ask: func(_ context.Context, q chat.Ask) chat.Answer {
		asked++
		meanwhile(q)
		return chat.Answer{Reply: chat.Once}
	}})

	meanwhile = func(q chat.Ask) {
		if !strings.Contains(q.Approval.Preview, "-old\n+new\n") {
			t.Errorf("the preview is %q", q.Approval.Preview)
		}
	}
	failed := d.apply(substitute("a", "absent", "x"))
	if d.must(d.apply(substitute("alias", "old", "new"))); failed == nil || asked != 1 {
		t.Errorf("asked %d times, and an edit that cannot match gave %v", asked, failed)
	}

	meanwhile = func(chat.Ask) {
		meanwhile = func(chat.Ask) {}
		d.must(d.apply(put("a", "another agent's"))) // would hang if the file were locked
	}
	if err := d.apply(put("a", "mine")); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("got %v", err)
	}
	d.expect(map[string]string{"a": "another agent's"})

	meanwhile = func(chat.Ask) {
		d.must(os.RemoveAll(d.Abs("dir")))
		d.must(os.Symlink("other", d.Abs("dir")))
	}
	if content, err := d.ReadFile(t.Context(), "dir/f"); err == nil {
		t.Errorf("read %q through a folder that became a link", content)
	}
}
