package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// A git command may change the project's tracked settings, as when it switches branches. Whatever in the new
// ones runs a program or opens something needs trust anyway. So that they cannot lift a restriction either,
// the rules that held before are kept, and hold beside the new ones until the user trusts the project again.

const earlierVersion = 1

type earlierRecord struct {
	Version int                     `json:"version"`
	Trusted time.Time               `json:"trusted"` // when the user had last trusted the project
	File    string                  `json:"file"`    // the first that was changed
	Top     []storedRule            `json:"top"`
	Own     map[string][]storedRule `json:"own"`
}

// storedRule is a [config.Rule] with all of its fields in its JSON.
type storedRule struct {
	Key, Pattern   string
	Action         config.Action
	Mapped         bool
	File           string
	Line           int
	Untrusted      bool
	Written        string
	Firm           bool
	Syntax         setup.Syntax
	Except, Unless string
	Direct         bool
}

func toStored(rules config.Rules) (stored []storedRule) {
	for _, r := range rules {
		stored = append(stored, storedRule(r))
	}
	return stored
}

func fromStored(stored []storedRule) (rules config.Rules) {
	for _, s := range stored {
		rules = append(rules, config.Rule(s))
	}
	return rules
}

func (g *Gate) earlierFile() string { return projectFile(g.Config.Paths, "earlier-rules", ".json") }

// holdRules keeps the rules in force, before a command changes a file of settings.
func (g *Gate) holdRules(scope *policy.Scope, path string) error {
	if scope.Root() != g.Config.Paths.Root || filesys.Exists(g.earlierFile()) {
		return nil // a copy's settings are never loaded, and the oldest rules are the user's
	}
	record := earlierRecord{Version: earlierVersion, Trusted: g.Config.TrustedSince(), File: strings.TrimPrefix(path, scope.Root()+"/")}
	record.Top, record.Own = toStored(g.Config.Permission), map[string][]storedRule{}
	for name, agent := range g.Config.Agent {
		record.Own[name] = toStored(agent.Permission)
	}
	g.ownRules.Range(func(name, rules any) bool {
		record.Own[name.(string)] = toStored(rules.(config.Rules))
		return true
	})
	content, _ := json.Marshal(record) // rules always encode
	return filesys.Replace(g.earlierFile(), content, 0o600)
}

// earlierRules returns the rules that were kept, unless the user has trusted the project since.
func (g *Gate) earlierRules() (policy.Earlier, error) {
	var record earlierRecord
	content, err := os.ReadFile(g.earlierFile())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return policy.Earlier{}, nil
	}
	if trusted := g.Config.TrustedSince(); err == nil {
		if err = json.Unmarshal(content, &record); trusted.After(record.Trusted) {
			return policy.Earlier{}, os.Remove(g.earlierFile())
		}
	}
	if err == nil && record.Version > earlierVersion {
		err = errors.New("a newer reeve wrote it")
	}
	if err != nil {
		return policy.Earlier{}, &config.Error{Problem: fmt.Sprintf("cannot read %s: %v", g.earlierFile(), err), Remedy: "look over the project's settings, and delete that file"}
	}
	earlier := policy.Earlier{Top: fromStored(record.Top), Own: map[string]config.Rules{}}
	for name, rules := range record.Own {
		earlier.Own[name] = fromStored(rules)
	}
	if differs(earlier, g.Config) {
		g.warnings = append(g.warnings, fmt.Sprintf("an agent's git command changed %s, so the asks and denies from before still hold. "+
			"To use the new settings alone, look them over and run `reeve trust`", record.File))
	}
	return earlier, nil
}

// differs reports whether earlier rules may have been stricter than those in cfg.
func differs(r policy.Earlier, cfg *config.Config) bool {
	differ := func(before, now config.Rules) bool {
		same := func(a, b config.Rule) bool { return a.Key == b.Key && a.Pattern == b.Pattern && a.Action == b.Action }
		return len(before) > 0 && !slices.EqualFunc(before, now, same)
	}
	for name, agent := range cfg.Agent {
		if differ(r.Own[name], agent.Permission) {
			return true
		}
	}
	return differ(r.Top, cfg.Permission)
}
