package secrets

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// Credential returns a known credential as a secret, unless it is short enough to occur by chance.
func Credential(value string) []Secret {
	if len(value) >= 10 || len(value) >= 8 && hasDigit(value) {
		return []Secret{{Value: value}}
	}
	return nil
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// InVariable returns the secrets in an environment variable.
func InVariable(name, value string) []Secret {
	found := inAddresses(value)
	if !IsCredential(name, value) {
		return found
	}
	if whole := Credential(value); whole != nil {
		return slices.Concat(found, whole, pieces(value, "\n"))
	}
	return append(found, Secret{name + "=", value})
}

// IsCredential reports whether a variable or a header holds a credential, and not a switch or the path to one.
func IsCredential(name, value string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(value, "/"), "/") // a key in base 64 may start with a slash too
	return credentialName(name) && len(value) >= 4 && !isSetting(value) && (value[0] != '/' || !filesys.Exists("/"+top))
}

// isSetting reports whether a value only switches something on or off.
func isSetting(value string) bool {
	return slices.Contains([]string{"true", "false", "none", "auto"}, strings.ToLower(value))
}

// credentialName is stricter than sensitive, since most of an environment is no secret.
func credentialName(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(c rune) bool { return !unicode.IsLetter(c) })
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return text.Among(word, list) })
	}
	isSecret := func(word string) bool {
		return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "KEY"}, func(end string) bool { return strings.HasSuffix(word, end) })
	}
	switch {
	case len(words) == 0, has("PUBLIC"), name == "PWD", strings.HasPrefix(name, "GIT_CONFIG_KEY_"): // which holds the name of a setting
		return false
	case isSecret(words[len(words)-1]): // the last word says what the value is: ID_TOKEN is a token, and TOKEN_ID is not
		return true
	case has("FILE PATH DIR NAME TYPE SOCK CONFIG ID"):
		return false
	}
	return slices.ContainsFunc(words, isSecret) || has("PASS PASSWD PWD PASSPHRASE PAT CREDENTIAL CREDENTIALS AUTH AUTHORIZATION DSN COOKIE WEBHOOK")
}

// sensitive reports whether a name in a file of secrets suggests that its value is one.
func sensitive(name string) bool {
	name = strings.ToUpper(name)
	if !strings.Contains(name, "AUTHORI") {
		name = strings.ReplaceAll(name, "AUTHOR", "")
	}
	return text.Mentions(name, "KEY", "TOKEN", "SECRET", "PASS", "PWD", "CREDENTIAL", "AUTH", "DSN", "SALT", "PRIVATE")
}

// isWord reports whether a text could be a word of English, in one of the usual cases.
func isWord(s string) bool {
	const longest = 14
	if s == "" || len(s) > longest || strings.ContainsFunc(s, func(c rune) bool { return !unicode.IsLetter(c) }) {
		return false
	}
	return s == strings.ToUpper(s) || s[1:] == strings.ToLower(s[1:])
}

// isName reports whether a value is a few words with at most one digit, as the name of a host, a region, a module or a folder is.
func isName(value string) bool {
	if i := strings.IndexAny(value, "0123456789"); i >= 0 {
		value = value[:i] + "-" + value[i+1:]
	}
	words := strings.FieldsFunc(value, func(c rune) bool { return strings.ContainsRune("-_./:@, ", c) })
	return strings.Count(value, " ") < 3 && !slices.ContainsFunc(words, func(word string) bool { return !isWord(word) })
}

// isReference reports whether a value only says where the real one comes from, as ${TOKEN} does.
func isReference(value string) bool {
	name, refers := strings.CutPrefix(value, "$")
	return refers && !strings.ContainsFunc(strings.Trim(name, "{}"), func(c rune) bool { return c != '_' && !unicode.IsUpper(c) })
}

// inAddresses returns the passwords of the URLs in text.
func inAddresses(text string) (found []Secret) {
	for {
		_, rest, more := strings.Cut(text, "://")
		if !more {
			return found
		}
		text = rest
		authority := rest[:strings.IndexAny(rest[:min(len(rest), 2048)]+" ", " \t\r\n/\"'`<>")]
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(authority[:at], ":")
		if password == "" && len(user) >= 20 && hasDigit(user) { // a token in the user's place
			found = append(found, Secret{Value: user})
		}
		if password != "" && !strings.ContainsAny(password[:1], "$%{[*") { // which start a placeholder
			found = append(found, Secret{cmp.Or(user, "://") + ":", password})
			if decoded, _ := url.PathUnescape(password); hasDigit(decoded) {
				found = append(found, Credential(decoded)...)
			}
		}
	}
}

// MaskAddresses replaces the passwords in the URLs of text by mark, unless they are plain words, as in examples and tests.
func MaskAddresses(text, mark string) string {
	var set Set
	set.Add(slices.DeleteFunc(inAddresses(text), func(s Secret) bool { return len(s.Value) < 8 || !hasDigit(s.Value) && len(s.Value) < 16 })...)
	return set.Mask(text, mark)
}

// InEnvFile returns the values in a file of variables, those that are commented out included, apart from the
// lines that its example has too. A value that could be an ordinary word or name, such as "development"
// or "eu-central-1", is masked only after its name, or source code would be too.
func InEnvFile(content, example string) (found []Secret) {
	for line := range strings.Lines(content) {
		line, comment := strings.CutPrefix(strings.TrimSpace(line), "#")
		line = strings.TrimPrefix(strings.TrimLeft(line, "# \t"), "export ")
		name, raw, assigns := strings.Cut(line, "=")
		padded := strings.Trim(raw, `="'`) == "" && name != strings.ToUpper(name) // as the end of base64 is
		if !assigns || padded || name == "" || len(name) > 48 || strings.Contains(strings.TrimSpace(name), " ") {
			// It is prose, a rule of equals signs, a command, or one line of a longer value.
			if comment || strings.Contains(line, " ") {
				found = append(found, slices.Concat(inAddresses(line), RandomWords(line))...)
				continue
			}
			name, raw = "", line
		}
		if !strings.Contains(example, line) {
			found = append(found, inAssignment(name, raw)...)
		}
	}
	return found
}

func inAssignment(name, raw string) []Secret {
	value := strings.TrimSpace(raw)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		value, _, _ = strings.Cut(value[1:], value[:1])
	} else {
		value, _, _ = strings.Cut(strings.TrimRight(value, `"'`), " #")
	}
	short := len(value) < 6
	if len(value) < 3 || short && !sensitive(name) || isReference(value) {
		return nil
	}
	word := short || len(value) < 12 && !strings.ContainsFunc(value, func(c rune) bool { return c < 'a' || c > 'z' })
	found, anywhere := inAddresses(value), sensitive(name) && !word || len(value) >= 12 && !isName(value)
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		anywhere = len(u.Path)+len(u.RawQuery)+len(u.User.Username()) >= 16 // as a webhook's address is
	}
	if anywhere && !isArmour(value) {
		// A program prints a key with real line ends, and the members of an object one by one.
		found = append(found, pieces(value, `\n`)...)
		if value[0] == '{' {
			found = append(found, RandomWords(value)...)
		}
		return append(found, Secret{Value: value})
	}
	if quote, _, _ := strings.Cut(raw, value); name != "" {
		found = append(found, Secret{name + "=" + quote, value})
	}
	return found
}

// InCredentialFile returns the secrets in a tool's settings, in any of the usual formats: whatever
// follows a word such as "token" or "password", the passwords of URLs, and a value that stands alone.
func InCredentialFile(content string) []Secret {
	found := inAddresses(content)
	words := strings.FieldsFunc(content, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`"'=:,{}[]<>`, c) })
	if len(words) == 1 {
		return Credential(words[0])
	}
	rest := content
	for i, value := range words {
		var gap string // between the previous word and this one
		if gap, rest, _ = strings.Cut(rest, value); i == 0 {
			continue
		}
		name := words[i-1][strings.LastIndexByte(words[i-1], '/')+1:]
		referred := i > 1 && words[i-2] == "$"                                                // as in ${NPM_TOKEN}
		closing := strings.HasPrefix(words[i-1], "/") && !strings.HasPrefix(words[i-1], "//") // of an XML element
		// A host's name, as in "auths": {"registry.example": ...}, is no secret.
		if !sensitive(name) || closing || referred || strings.EqualFold(name, "auths") || value[0] == '$' || isSetting(value) {
			continue
		}
		// A word may be part of a comment, or a setting such as keyring-provider = subprocess.
		if whole := Credential(value); whole != nil && !isWord(value) {
			found = append(found, whole...)
		} else if len(value) >= 4 {
			found = append(found, Secret{words[i-1] + gap, value})
		}
	}
	for line := range strings.Lines(content) { // the splitting above cuts a password that has punctuation
		name, raw, _ := strings.Cut(line, "=")
		if value := strings.Trim(raw, " \t\r\n\"'"); sensitive(name) && !isWord(value) && !isReference(value) {
			found = append(found, Credential(value)...)
		}
	}
	return found
}

// Telltales returns the parts of a text that would hardly turn up in output by chance:
// its lines, their quoted strings and values, and the words that look random.
func Telltales(content string) (found []Secret) {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		parts := []string{line}
		quoted := strings.FieldsFunc(" "+line+" ", func(c rune) bool { return c == '"' || c == '\'' || c == '`' })
		for i := 1; i < len(quoted)-1; i += 2 {
			parts = append(parts, quoted[i])
		}
		at := strings.IndexAny(line, ":=")
		if at > 0 {
			parts = append(parts, strings.Trim(line[at+1:], ` ,;"'`))
		}
		for i, part := range parts {
			setting := i == 0 && at > 0 && at < len(line)-2
			if len(part) >= 12 || len(part) >= 8 && (hasDigit(part) || setting) || len(part) >= 6 && setting && hasDigit(part) {
				found = append(found, Secret{Value: part})
			}
		}
		found = append(found, RandomWords(line)...)
	}
	return found
}

// RandomWords returns the long words of a text that mix letters and digits.
func RandomWords(text string) (found []Secret) {
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`"'=:,;(){}[]<>`, c) }) {
		if len(word) >= 12 && hasDigit(word) && strings.ContainsFunc(word, unicode.IsLetter) {
			found = append(found, Secret{Value: word})
		}
	}
	return found
}

// isArmour reports whether a text is only the first or last line of a PEM block, which code has too.
func isArmour(s string) bool {
	return strings.HasPrefix(s, "-----") && strings.HasSuffix(s, "-----") && strings.Count(s, "-") == 10
}

// pieces returns the parts of a value that has several, since output is masked line by line.
func pieces(value, separator string) (found []Secret) {
	if strings.Contains(value, separator) {
		for piece := range strings.SplitSeq(value, separator) {
			if piece = strings.TrimSpace(piece); !isArmour(piece) {
				found = append(found, Credential(piece)...)
			}
		}
	}
	return found
}
