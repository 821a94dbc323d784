package gate_test

import (
	"context"
	"slices"
	"testing"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
)

func answering(reply chat.Reply) gate.Options {
	return gate.Options{Ask: func(context.Context, chat.Ask) chat.Answer { return chat.Answer{Reply: reply} }}
}

func approve(t *testing.T, r *gate.Rights, req policy.Request) {
	t.Helper()
	if got := r.Judge(req).Action; got != config.Ask {
		t.Fatalf("%s %s is no ask, but %s", req.Key, req.Target, got)
	}
	if err := r.Check(t.Context(), "c", req); err != nil {
		t.Fatal(err)
	}
}

func TestReadingAndWritingOutsideAreApprovedApart(t *testing.T) {
	const dir = "/usr/share" // which exists, and is only judged
	r := open(t, answering(chat.Always), nil).For("s", policy.Agent{})
	writable := func() bool {
		return slices.Contains(must(r.Watch(t.Context(), gate.Launch{}).Confine("", true)).Writable, dir)
	}

	approve(t, r, policy.Request{Key: policy.Read, Target: dir + "/a"})
	if got := r.Judge(policy.Request{Key: policy.Bash, Target: "cat " + dir + "/b"}).Action; got != config.Allow || writable() {
		t.Errorf("after approving a read, another is %s and writing is %t", got, writable())
	}
	approve(t, r, policy.Request{Key: policy.Edit, Target: dir + "/a"})
	if !writable() {
		t.Error("approving a write did not open the folder to commands")
	}

	approve(t, r, policy.Request{Key: policy.Edit, Target: "/usr/lib/a"})
	if got := r.Judge(policy.Request{Key: policy.Read, Target: "/usr/lib/b"}).Action; got != config.Allow {
		t.Errorf("reading where writing is approved is %s", got)
	}
}

func TestASessionsApprovalReachesItsChildrenAndNothingElse(t *testing.T) {
	g, req := open(t, answering(chat.ForSession), nil), policy.Request{Key: policy.Bash, Target: "make all", Unsandboxed: true}
	approve(t, g.For("s", policy.Agent{}), req)
	child, other := g.For("s", policy.Agent{}).Child("c", policy.Agent{}).Judge(req), g.For("other", policy.Agent{}).Judge(req)
	if saved := must(g.Approvals.List()); child.Action != config.Allow || other.Action != config.Ask || len(saved) > 0 {
		t.Errorf("child: %s, another session: %s, saved: %v", child.Action, other.Action, saved)
	}
}

func TestLeavingTheSandboxIsApprovedOnlyForCommandsThatStartAlike(t *testing.T) {
	g := open(t, answering(chat.Always), map[string]string{"opencode.json": `{"permission": {"bash": {"*": "allow", "touch *": "ask"}}}`})
	approve(t, g.For("s", policy.Agent{}), policy.Request{Key: policy.Bash, Target: "touch a"})
	approve(t, g.For("s", policy.Agent{}), policy.Request{Key: policy.Bash, Target: "docker build .", Unsandboxed: true})
	for line, want := range map[string]config.Action{
		"docker build -t x .":           config.Allow,
		"docker run x":                  config.Ask,
		"docker build . && ls":          config.Ask,
		"docker build $(ls)":            config.Ask,
		"docker build . > log":          config.Ask,
		"PATH=. docker build .":         config.Ask,
		"./docker build .":              config.Ask,
		"export PATH=.; docker build .": config.Ask,
		"touch a":                       config.Ask,
	} {
		if got := g.For("later", policy.Agent{}).Judge(policy.Request{Key: policy.Bash, Target: line, Unsandboxed: true}).Action; got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestYesDoesNotLeaveTheSandbox(t *testing.T) {
	r := open(t, gate.Options{}, nil).For("s", policy.Agent{})
	if r.Check(gate.WithYes(t.Context()), "c", policy.Request{Key: policy.Bash, Target: "ls", Unsandboxed: true}) == nil {
		t.Error("the command was let out")
	}
}
