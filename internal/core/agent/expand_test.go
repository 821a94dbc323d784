package agent

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reeve/reeve/api"
)

func runShell(command string) (string, error) {
	if strings.HasPrefix(command, "refused") {
		return "", errors.New("a rule denies it")
	}
	out, err := exec.Command("sh", "-c", command).Output()
	return string(out), err
}

func TestDollarsThatAreNoArgumentsStay(t *testing.T) {
	if got, _ := (&Command{CommandInfo: api.CommandInfo{Source: "skill", Template: "Spend $5 on $1."}}).Expand("tests", runShell); got != "Spend $5 on tests." {
		t.Errorf("a skill gave %q", got)
	}
	if got, _ := (&Command{dialect: claudeCode, CommandInfo: api.CommandInfo{Template: "!`echo x | awk '{print $0}'` $1 $2"}}).Expand("a b", runShell); got != "x a b" {
		t.Errorf("a command gave %q", got)
	}
}

func TestExpand(t *testing.T) {
	for _, c := range []struct {
		template, args, want string
		mentions             []string
	}{
		{template: "$1 then $2", args: `"a b" c 'd e'`, want: "a b then c d e"},
		{template: "[$1][$3] $ARGUMENTS", args: `x "y"`, want: `[x][] x "y"`},
		{template: "Do it.", args: "now", want: "Do it.\n\nnow"},
		{template: "Do it.", want: "Do it."},
		{template: "$1 $2", args: "$2 $ARGUMENTS", want: "$2 $ARGUMENTS"},
		{template: "Got $ARGUMENTS", args: "!`echo ran`", want: "Got !`echo ran`"},
		{template: "!$ARGUMENTS", args: "`echo ran`", want: "!`echo ran`"},
		{template: "<!`printf %s, $ARGUMENTS`>", args: "a; echo $(id)", want: "<a;,echo,$(id),>"},
		{template: "!`echo \"<$ARGUMENTS>\" '<$1>'`", args: `it's "$HOME"`, want: `<it's "$HOME"> <it's $HOME>`},
		{template: "!`echo one two | awk '{print $2}'`", want: "two"},
		{template: "(@a.go) or @app/(auth)? @c:", want: "(@a.go) or @app/(auth)? @c:", mentions: []string{"a.go", "app/(auth)", "c"}},
		{template: "!`env -u X A=b echo $1`", args: "a", want: "a"},
		{template: "!`refused`", want: "[`refused` was not run: a rule denies it]"},
		{
			template: "See @a.go, @docs/b.md. Not me@x.org, `@c` or !`echo @d`; $1", args: "@e",
			want: "See @a.go, @docs/b.md. Not me@x.org, `@c` or @d; @e", mentions: []string{"a.go", "docs/b.md", "e"},
		},
	} {
		got, mentions := (&Command{CommandInfo: api.CommandInfo{Template: c.template}}).Expand(c.args, runShell)
		if got != c.want || !slices.Equal(mentions, c.mentions) {
			t.Errorf("%q with %q gave %q and %q, want %q and %q", c.template, c.args, got, mentions, c.want, c.mentions)
		}
	}
}

func TestClaudeCommandsCountFromZero(t *testing.T) {
	if got, _ := (&Command{CommandInfo: api.CommandInfo{Template: "$0/$1"}, dialect: claudeCode}).Expand("a b", runShell); got != "a/b" {
		t.Errorf("got %q", got)
	}
}

func TestArgumentsNeverBecomeCode(t *testing.T) {
	for _, source := range []string{
		"$ARGUMENTS", "eval $1", `sh -c "echo $1"`, "echo $1 | bash", "env A=b $1", "timeout 5 $1",
		"echo $(( $1 ))", "x=$1; $x", "$(echo $1)", "node -e 'f($1)'", "echo $'$1'", "cat <<E\n$1\nE",
		"timeout -s KILL 5 $1", "env -u X sh -c $1", "setsid $1", "stdbuf -oL $1", "ksh -c $1", "watch echo $1", "flock f -c $1",
	} {
		got, _ := (&Command{CommandInfo: api.CommandInfo{Template: "!`" + source + "`"}}).Expand("id", func(command string) (string, error) {
			t.Errorf("%q ran as %q", source, command)
			return "", nil
		})
		if !strings.Contains(got, "was not run") {
			t.Errorf("%q gave %q", source, got)
		}
	}
}

// Whatever the arguments, the shell sees one call with exactly those words.
func FuzzQuoting(f *testing.F) {
	for _, seed := range []string{`a 'b c'`, `"; id; "`, "$(id) `id` \\", "'\n'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r") {
			t.Skip()
		}
		args := parseArguments(text, &Command{}, []piece{{text: allArguments}})
		command, err := args.quoteInto(`echo "<$ARGUMENTS>" '$ARGUMENTS' $ARGUMENTS`)
		if err != nil {
			t.Fatal(err)
		}
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%q is not one command: %v", command, err)
		}
		got, err := expand.Fields(nil, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
		if want := append([]string{"echo", "<" + text + ">", text}, Words(text)...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gives %q (%v), want %q", command, got, err, want)
		}
	})
}
