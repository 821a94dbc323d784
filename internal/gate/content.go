package gate

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/policy"
	"github.com/reeve/reeve/internal/policy/protect"
	"github.com/reeve/reeve/internal/policy/shell"
)

const masked = "[REDACTED: credential]"

// Redacts reports whether a file may have protected segments.
func (r *Rights) Redacts(realPath string) bool {
	return r.gate.Security.Segmented(r.scope.Original(realPath))
}

// Redact hides a file's protected segments.
func (r *Rights) Redact(realPath string, content []byte) ([]byte, error) {
	security, path := r.gate.Security, r.scope.Original(realPath)
	if security.Blocks(path, content) {
		return nil, r.refuseContent(policy.Read, path, content, errors.New("it has a segment that blocks the whole file; go on without it"))
	}
	return protect.Redact(content, security.Spans(protect.Read, path, content)), nil
}

// CheckChange refuses a change to a protected segment, and one that writes a mask over the real text.
func (r *Rights) CheckChange(realPath string, before, after []byte) error {
	path := r.scope.Original(realPath)
	if err := r.gate.Security.CheckChange(path, before, after); err != nil {
		return r.refuseContent(policy.Edit, path, before, err)
	}
	if n := bytes.Count(after, []byte(masked)); n > bytes.Count(before, []byte(masked)) && r.Mask(string(before)) != string(before) {
		return fmt.Errorf("the new text of %s has %s in place of a real value; edit only the lines around it", path, masked)
	}
	return nil
}

func (r *Rights) refuseContent(key, path string, content []byte, err error) error {
	rule := config.Rule{File: protect.FileName}
	r.refuse(key, policy.Decision{Key: key, Target: path, Why: "protected segment", Rule: rule, Source: policy.FromReeve}, "", content)
	return fmt.Errorf("%s: %w", path, err)
}

// Mask hides credentials, the values in .env files that the agent may not
// read, and segments that are denied to llm.
func (r *Rights) Mask(text string) string {
	g := r.gate
	text = g.maskSegments(text)
	secrets := slices.Clone(g.secrets())
	g.disk.dotenvs.Range(func(key, _ any) bool {
		path := key.(string)
		if _, shown := g.disclosed.Load(path); !shown && r.scope.Content(path).Action != config.Allow {
			secrets = append(secrets, g.disk.dotenv(path).secrets...)
		}
		return true
	})
	slices.SortFunc(secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	for _, s := range secrets {
		text = strings.ReplaceAll(text, s.lead+s.value, s.lead+masked)
	}
	return text
}

// maskSegments hides the segments that programs print: those that they may read, and old copies such as git's.
func (g *Gate) maskSegments(text string) string {
	if here := g.Config.Paths.Dir + "/output"; g.Security.Segmented(here) {
		content := []byte(text)
		text = string(protect.Redact(content, g.Security.Spans(protect.Read, here, content)))
	}
	g.disk.segments.Range(func(_, s any) bool {
		for _, line := range s.(segmented).lines {
			text = strings.ReplaceAll(text, line, protect.Marker)
		}
		return true
	})
	return text
}

// findSecrets returns the credentials that reeve was given or that its environment
// holds, and notes the .env files from the root to the starting folder.
func (g *Gate) findSecrets() (secrets []secret) {
	for _, dir := range g.Config.Paths.Chain() {
		g.disk.findDotEnvs(dir)
	}
	values := slices.Clone(g.Secrets)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if credentialName(name) && !filepath.IsAbs(value) {
			values = append(values, value)
		}
	}
	for _, value := range distinct(values) {
		if len(value) >= 10 || (len(value) >= 8 && strings.ContainsAny(value, "0123456789")) {
			secrets = append(secrets, secret{value: value})
		}
	}
	return secrets
}

// credentialName is stricter than sensitive, since most of an environment is no secret.
func credentialName(name string) bool {
	name = "_" + strings.ToUpper(name)
	return slices.ContainsFunc([]string{"_TOKEN", "_SECRET", "PASSWORD", "_API_KEY", "_APIKEY", "_ACCESS_KEY", "_SECRET_KEY", "_PRIVATE_KEY"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// A secret is masked wherever it follows lead.
type secret struct{ lead, value string }

type dotenv struct {
	stamp   stamp
	secrets []secret
}

func (d *disk) findDotEnvs(dir string) {
	for _, entry := range d.list(dir).entries {
		if name := entry.Name(); policy.DotEnv(name) && !entry.IsDir() && holdsValues(name) {
			d.dotenvs.LoadOrStore(filepath.Join(dir, name), dotenv{})
		}
	}
}

// noteDotEnvs finds the .env files that a command is near, which may be newer than the search of the project.
func (d *disk) noteDotEnvs(dir string, line shell.Line) {
	d.findDotEnvs(policy.Resolve(dir))
	for _, f := range line.Files {
		if policy.DotEnv(f.Path) {
			d.findDotEnvs(policy.Resolve(filepath.Dir(f.Path)))
		}
	}
}

// holdsValues leaves out templates, and source code such as app.env.ts, whose lines are no secrets.
func holdsValues(name string) bool {
	switch filepath.Ext(name) {
	case ".sample", ".template", ".dist", ".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs", ".py", ".go", ".rs", ".rb", ".php", ".md":
		return false
	}
	return true
}

func (d *disk) dotenv(path string) dotenv {
	now := stampOf(path)
	cached, _ := d.dotenvs.Load(path)
	e, _ := cached.(dotenv)
	if info, err := os.Stat(path); e.stamp != now && err == nil && info.Mode().IsRegular() {
		content, _ := config.ReadText(path)
		example, _ := config.ReadText(filepath.Join(filepath.Dir(path), ".env.example"))
		e = dotenv{now, secretsIn(content, example)}
		d.dotenvs.Store(path, e)
	}
	return e
}

// secretsIn picks the values to mask. One that could be an ordinary word, such
// as "development", is masked only after its name, or source code would be too.
func secretsIn(content, example string) []secret {
	var secrets []secret
	for line := range strings.Lines(content) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
		name, raw, found := strings.Cut(line, "=")
		if !found || len(name) > 48 { // a line of a value that spans several
			name, raw = "", line
		}
		value := strings.TrimSpace(raw)
		if value != "" && (value[0] == '"' || value[0] == '\'') {
			value, _, _ = strings.Cut(value[1:], value[:1])
		} else {
			value, _, _ = strings.Cut(strings.TrimRight(value, `"'`), " #")
		}
		short := len(value) < 6
		if strings.HasPrefix(line, "#") || len(value) < 3 || short && !sensitive(name) || strings.Contains(example, line) {
			continue
		}
		random := len(value) >= 12
		if u, err := url.Parse(value); err == nil && u.Host != "" {
			if password, _ := u.User.Password(); password != "" {
				secrets = append(secrets, secret{u.User.Username() + ":", password})
			}
			random = len(u.Path)+len(u.RawQuery)+len(u.User.Username()) >= 16 // as a webhook's address is
		}
		word := short || !strings.ContainsFunc(value, func(c rune) bool { return c < 'a' || c > 'z' }) && len(value) < 12
		if (sensitive(name) && !word) || random {
			secrets = append(secrets, secret{value: value})
		} else if name != "" {
			quote, _, _ := strings.Cut(raw, value)
			secrets = append(secrets, secret{name + "=" + quote, value})
		}
	}
	return secrets
}

func sensitive(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "PWD", "CREDENTIAL", "AUTH", "DSN", "SALT", "PRIVATE"},
		func(word string) bool { return strings.Contains(name, word) })
}
