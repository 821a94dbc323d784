package policy_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/guard/policy/shell"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// rules reads entries of the form "key|pattern|action".
func rules(entries ...string) (all config.Rules) {
	for _, entry := range entries {
		f := strings.Split(entry, "|")
		all = append(all, config.Rule{Key: f[0], Pattern: f[1], Action: config.Action(f[2]), Mapped: true})
	}
	return all
}

func project(t testing.TB, top ...string) *policy.Policy {
	temp := filesys.Resolve(t.TempDir())
	root, home := temp+"/project", temp+"/home"
	if err := os.MkdirAll(root+"/locked", 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"link": "locked", "self": "."} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"HOME": home, "TMPDIR": temp}
	return policy.New(policy.Options{Root: root, Dir: root, Home: home, Temp: []string{temp}, Rules: rules(top...), Env: func(n string) string { return env[n] }})
}

func verdict(s *policy.Scope, key, target string) config.Action {
	return policy.Strictest(s.Judge(policy.Request{Key: key, Target: target})).Action
}

func expect(t *testing.T, s *policy.Scope, key string, cases map[config.Action][]string) {
	t.Helper()
	for want, targets := range cases {
		for _, target := range targets {
			if d := policy.Strictest(s.Judge(policy.Request{Key: key, Target: target})); d.Action != want {
				t.Errorf("%s %q: %s by %s, want %s", key, target, d.Action, d.Reason(), want)
			}
		}
	}
}

func TestCommands(t *testing.T) {
	s := project(t, "bash|*|allow", "bash|rm *|deny", "bash|git push *|deny", "bash|kubectl delete *|deny", "edit|locked/*|deny").For(policy.Agent{})
	expect(t, s, policy.Bash, map[config.Action][]string{
		config.Deny: {
			`\rm x`, `r""m x`, `$'\x72m' x`, `{rm,x}`, `X=rm; $X x`, `f() { rm x; }`, `git -C . push`, `env -S 'rm x'`, "sh <<EOF\nrm x\nEOF",
			`echo -n 'ls; rm x' | sh`, `su root -c 'rm x'`, `strace -f -o log rm x`, `kubectl -n prod delete pod`,
			`su root -lc 'rm x'`, `su --command='rm x'`, `su - root --command 'rm x'`, `strace -E A=b rm x`,
			`trap 'rm x' EXIT`, `echo ${a:-$(rm x)}`, "rm x\n)", `sudo ls`, `cd locked && echo > a`, `cd nowhere; echo > locked/a`, `echo > link/a`,
			`D=locked; echo > $D/a`, `echo | tee locked/a`, strings.Repeat("a", 256<<10+1),
		},
		config.Ask: {`$(echo rm) x`, `$CMD`, `echo ls | sh`, `echo sh | sh`, `git $(echo push)`, `echo "`, `cat ~/notes`, `echo > opencode.json`},
		config.Allow: {
			`echo rm x`, `command -v rm`, `ls 2>&1 >/dev/null`, `echo > "$(mktemp)"`, `$HOME/bin/tool`, `git add "$f"`, `git config user.name`,
			`mkdir b && cd b && make; cd ..`, `(cd locked); echo > a`, `[ -f a ]`, `sh build.sh`, `git commit -m "git push"`,
		},
	})
	expect(t, project(t, "bash|*|allow").For(policy.Agent{}), policy.Bash, map[config.Action][]string{
		config.Deny:  {`rm -rf /`, `rm -fr /*`, `rm -r -f "$HOME"`, `cd ~ && rm -rf *`},
		config.Allow: {`rm -rf build`, `rm -rf ./*`, `$CMD`},
	})
	expect(t, project(t).For(policy.Agent{Own: rules("bash|go test *|allow")}), policy.Bash, map[config.Action][]string{
		config.Deny:  {`ls`, `PATH=. go test`, `PATH=.; go test`, `./go test`, `./timeout 1 go test`, `env PATH=. sh -c 'go test'`, `go test && ls`},
		config.Allow: {`CI=1 go test`, `cd locked && timeout 9 go test ./...`},
	})
}

func TestPatternsWithPipesAndRedirections(t *testing.T) {
	s := project(t, "bash|*|allow", "bash|* > *|ask", "bash|git *|allow").For(policy.Agent{Own: config.Rules{
		{Key: policy.Bash, Pattern: "curl * | sh", Action: config.Deny, Mapped: true},
		{Key: policy.Bash, Pattern: "ls *", Action: config.Allow, Mapped: true},
	}})
	expect(t, s, policy.Bash, map[config.Action][]string{
		config.Deny:  {`curl x|sh`, `ls | curl x |  sh 2>&1 | cat`, `bash -c 'curl x | sh'`},
		config.Ask:   {`echo a > b`},
		config.Allow: {`curl x | cat`, `echo a 2>&1`, `git log > b`},
	})
}

func TestAnAskThatNamesAFileBindsTheShell(t *testing.T) {
	expect(t, project(t, "read|lock*|ask", "edit|db/*|ask").For(policy.Agent{}), policy.Bash, map[config.Action][]string{
		config.Ask: {`cat locked`, `git show HEAD:locked`, `rm db/1.sql`}, config.Allow: {`cat .env`, `cat db/1.sql`, `rm a`},
	})
}

func TestAFolderDeniedByNameBindsEveryReader(t *testing.T) {
	expect(t, project(t, "external_directory|~/n/*|deny").For(policy.Agent{}), policy.Bash, map[config.Action][]string{
		config.Deny: {`head ~/n/a`, `wc < ~/n/a`}, config.Allow: {`head ~/m/a`},
	})
}

func TestOwnGitAllowsOnlyNamedCommandsAndPrinting(t *testing.T) {
	s := project(t).For(policy.Agent{Own: rules("edit|*|deny", "bash|*|allow", "bash|git *|allow")})
	for text, want := range map[string]bool{"git commit 2>&1 | tail -3; echo done": true, "git add . && make": false, "git add . | ./cat": false, "ls": false} {
		if line, err := shell.Analyse(text, s.Root(), func(string) string { return "" }); err != nil || s.OwnGit(line) != want {
			t.Errorf("%s: want %v; %v", text, want, err)
		}
	}
}

func TestAToolLeftOutIsRefusedWhateverItsKey(t *testing.T) {
	var reader config.Agent
	if _, _, err := config.ParseMarkdown("a.md", "---\nname: a\ntools:\u00a0Read, Grep\n---", &reader); err != nil {
		t.Fatal(err)
	}
	s := project(t).For(policy.Agent{Tools: reader.Tools})
	if d := policy.Strictest(s.Judge(policy.Request{Key: policy.Edit, Tool: "write", Target: "a"})); d.Action != config.Deny || !s.Offers("read", "") {
		t.Errorf("write is %s by %s", d.Action, d.Reason())
	}
}

func TestUntrustedRulesOnlyTighten(t *testing.T) {
	own := rules("bash|*|allow", "bash|ls *|deny", "read|*|allow", "external_directory|*|allow")
	for i := range own {
		own[i].Untrusted = true
	}
	s := project(t, "bash|rm *|deny", "read|locked/*|deny").For(policy.Agent{Own: own})
	for _, s := range []*policy.Scope{s, s.Child(policy.Agent{Own: own})} {
		expect(t, s, policy.Bash, map[config.Action][]string{config.Deny: {"rm a", "ls"}, config.Allow: {"pwd"}})
		expect(t, s, policy.Read, map[config.Action][]string{config.Deny: {"locked/a"}, config.Ask: {"../home/a"}})
	}
}

func TestProtectBindsChildrenAndCopies(t *testing.T) {
	p := project(t, "edit|*|allow")
	s := p.For(policy.Agent{}).Protect([]string{"*_test.go", "locked/", "./docs/**/*.md"})
	for _, s := range []*policy.Scope{s, s.Child(policy.Agent{Own: rules("edit|*|allow")}), s.In(t.TempDir())} {
		expect(t, s, policy.Edit, map[config.Action][]string{
			config.Deny: {"a_test.go", "b/c_test.go", "locked/a/b", "docs/a.md", "docs/a/b.md", p.Root + "/link/a"}, config.Allow: {"a.go", "docs/a.txt"},
		})
	}
}

func TestDotEnvNeedsARuleThatNamesIt(t *testing.T) {
	expect(t, project(t, "read|*|allow", "read|a/.env|allow").For(policy.Agent{}), policy.Read, map[config.Action][]string{
		config.Ask: {".env", "b/.env.local"}, config.Allow: {".env.example", "a/.env"},
	})
}

func TestNoWrappingLiftsADeny(t *testing.T) {
	s := project(t, "bash|*|allow", "bash|rm *|deny").For(policy.Agent{})
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom([]string{"", "env -i ", "A=1 ", "nice -n 1 ", "timeout -s KILL 1 ", "xargs -n1 ", "nohup command "}).Draw(t, "prefix") + "/bin/rm x"
		for _, wrap := range rapid.SliceOfN(rapid.SampledFrom([]string{"( @ )", "ls && @", "ls | { @; }", "echo $( @ )", "if ls; then @; fi", "eval %", "bash -ec %", "find . -exec sh -c % \\;"}), 0, 4).Draw(t, "wraps") {
			quoted, _ := syntax.Quote(line, syntax.LangBash)
			line = strings.NewReplacer("@", line, "%", quoted).Replace(wrap)
		}
		if got := verdict(s, policy.Bash, line); got != config.Deny {
			t.Fatalf("%s: %s", line, got)
		}
	})
}

func TestNoSpellingLiftsADeny(t *testing.T) {
	p := project(t, "read|locked/*|deny")
	rapid.Check(t, func(t *rapid.T) {
		detours := rapid.SliceOf(rapid.SampledFrom([]string{"./", "self/", "link/../", "../project/", "locked//../"})).Draw(t, "detours")
		path := rapid.SampledFrom([]string{"", p.Root + "/"}).Draw(t, "start") + strings.Join(detours[:min(len(detours), 20)], "") +
			rapid.SampledFrom([]string{"locked/a", "link/a"}).Draw(t, "end")
		if got := verdict(p.For(policy.Agent{}), policy.Read, path); got != config.Deny {
			t.Fatalf("%s: %s", path, got)
		}
	})
}

func TestNoChildExceedsItsCap(t *testing.T) {
	p := project(t)
	own := rapid.SliceOf(rapid.StringMatching(`(edit|read|bash|\*)\|(\*|a\*|ab|b)\|(allow|ask|deny)`))
	rapid.Check(t, func(t *rapid.T) {
		parent := p.For(policy.Agent{Own: rules(own.Draw(t, "parent")...)})
		child := parent.Child(policy.Agent{Name: "child", Own: rules(own.Draw(t, "child")...)})
		key, target := rapid.StringMatching(`edit|read|bash`).Draw(t, "key"), rapid.StringMatching(`a|ab|b`).Draw(t, "target")
		if above, below := verdict(parent, key, target), verdict(child, key, target); above != config.Allow && below != above && below != config.Deny {
			t.Fatalf("the parent gets %s and the child %s", above, below)
		}
	})
}

func FuzzLine(f *testing.F) {
	s := project(f, "bash|rm *|deny").For(policy.Agent{})
	for _, seed := range []string{"a=$(b) env -C c d > e", "find -exec {} +", "cat <<E\n$a\nE", "xargs -I% sh -c %", "export a=(b) c", "alias; trap; cd -"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if got := verdict(s, policy.Bash, "rm x\n"+line); got != config.Deny {
			t.Fatalf("%q: %s", line, got)
		}
	})
}

func FuzzMatch(f *testing.F) {
	f.Add("a*?c *", "abéc")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) || strings.Contains(pattern+text, `\`) || len(pattern) > 200 {
			return
		}
		expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		if bare, ok := strings.CutSuffix(expr, " .*"); ok {
			expr = bare + "( .*)?"
		}
		if want := regexp.MustCompile("(?s)^" + expr + "$").MatchString(text); policy.Match(pattern, text) != want {
			t.Fatalf("Match(%q, %q) is not %v", pattern, text, want)
		}
	})
}

func TestRulesThatNameAnOption(t *testing.T) {
	s := project(t, "bash|*|allow", "bash|kubectl -n prod *|deny", "bash|npm publish *|deny", "bash|cargo publish *|deny",
		"bash|aws *|deny", "bash|aws --profile sandbox *|allow", "bash|aws iam *|deny").For(policy.Agent{})
	expect(t, s, policy.Bash, map[config.Action][]string{
		config.Deny: {
			`/usr/local/bin/kubectl -n prod delete pod`, `aws --profile prod s3 ls`, `aws --profile sandbox iam create-user`,
			`npm -w pkg publish`, `npm --registry https://example.com publish`, `cargo +nightly publish`,
		},
		config.Ask:   {`for ns in dev prod; do kubectl -n $ns delete pod; done`},
		config.Allow: {`kubectl -n dev delete pod`, `aws --profile sandbox s3 ls`, `git -C "$(pwd)" status`},
	})
}
