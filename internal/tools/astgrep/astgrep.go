// Package astgrep finds and rewrites code by its syntax, with the ast-grep program.
//
// ast-grep only computes ranges. It is given the files that the agent may read,
// matches on protected lines are dropped, and the workspace does the writing.
package astgrep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/workspace"
)

// Program is the name that ast-grep must have on the PATH.
const Program = "ast-grep"

// Install says how to get it.
const Install = "npm install -g @ast-grep/cli"

// span is a range of bytes.
type span struct{ Start, End int }

// match is one line of ast-grep's output.
type match struct {
	File, Text, RuleID string
	Range              struct{ ByteOffset span }
	Replacement        string
	ReplacementOffsets span
	MetaVariables      struct {
		Single map[string]struct{ Text string }
	}
}

// run runs ast-grep, and returns its matches and its first warning.
func run(ctx context.Context, w *workspace.Workspace, args []string, input []byte) (matches []match, warning string, err error) {
	program := w.Find(Program)
	if program == "" {
		return nil, "", fmt.Errorf("%s is not installed (%s); use grep", Program, Install)
	}
	// In the project it would obey an sgconfig.yml, which can load any library.
	result, err := w.Exec(ctx, workspace.Program{Argv: append([]string{program}, args...), Dir: "/"}, input)
	if err != nil {
		return nil, "", err
	}
	said := strings.Join(strings.Fields(text.Head(result.Stderr, 600)), " ")
	// Exit code 1 is also how it says that nothing matched.
	if result.Exit > 1 || result.Exit == 1 && strings.HasPrefix(said, "Error") {
		return nil, "", errors.New(cmp.Or(said, fmt.Sprintf("%s failed with exit code %d", Program, result.Exit)))
	}
	for line := range bytes.Lines(result.Stdout) {
		var m match
		if err := json.Unmarshal(line, &m); err != nil {
			return nil, "", fmt.Errorf("cannot read what %s printed: %w", Program, err)
		}
		matches = append(matches, m)
	}
	return matches, said, nil
}

// languages lists each language with its other names, and then its file endings.
const languages = `bash sh shell: sh bash zsh ksh bats
c: c h
cpp c++ cc cxx: cc cpp cxx c++ hh hpp hxx cu ino
csharp cs c#: cs
css: css scss
elixir ex: ex exs
go golang: go
haskell hs: hs
html: html htm xhtml
java: java
javascript js jsx: js jsx mjs cjs
json: json
kotlin kt: kt kts ktm
lua: lua
nix: nix
php: php
python py: py pyi py3 bzl
ruby rb: rb rbw gemspec
rust rs: rs
scala: scala sc sbt
solidity sol: sol
swift: swift
tsx: tsx
typescript ts: ts mts cts
yaml yml: yml yaml`

// language returns a language's name for ast-grep, and its file endings.
func language(name string) (canonical string, endings []string, err error) {
	var known []string
	for line := range strings.Lines(languages) {
		names, list, _ := strings.Cut(line, ":")
		canonical, _, _ = strings.Cut(names, " ")
		if text.Among(strings.ToLower(name), names) {
			return canonical, strings.Fields(list), nil
		}
		known = append(known, canonical)
	}
	return "", nil, fmt.Errorf("lang must be one of %s", strings.Join(known, ", "))
}
