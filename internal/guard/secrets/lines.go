package secrets

import (
	"strings"
	"sync"
	"unicode"
)

// Lines holds secrets that are too short to be masked wherever they occur. Each is a whole line of a
// file, and is masked only where it is printed as one: alone, or after a margin such as that of a
// diff, of grep or of blame. The zero Lines is empty, and safe for concurrent use.
type Lines struct {
	mu      sync.RWMutex
	leads   map[string]int // the length of the lead, by lead and value
	longest int
}

// Add adds secrets.
func (l *Lines) Add(secrets ...Secret) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, secret := range secrets {
		if l.leads == nil {
			l.leads = map[string]int{}
		}
		whole := secret.Lead + secret.Value
		l.leads[whole], l.longest = len(secret.Lead), max(l.longest, len(whole))
	}
}

// Forget removes the secrets that would be masked in text, which shows them to be none.
func (l *Lines) Forget(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(text) {
		for from, to := l.find(line); from < to; from, to = l.find(line) {
			delete(l.leads, line[from:to])
		}
	}
}

// Mask replaces each secret in text by mark.
func (l *Lines) Mask(text, mark string) string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if len(l.leads) == 0 {
		return text
	}
	var masked strings.Builder
	for line := range strings.Lines(text) {
		if from, to := l.find(line); from < to {
			line = line[:from+l.leads[line[from:to]]] + mark + line[to:]
		}
		masked.WriteString(line)
	}
	return masked.String()
}

// find returns where the longest secret that ends a line lies in it.
func (l *Lines) find(line string) (from, to int) {
	line = strings.TrimRightFunc(line, unicode.IsSpace)
	for _, printed := range [...]string{line, strings.TrimSuffix(strings.TrimSuffix(line, "+}"), "-]")} { // as a diff of words closes it
		for from := max(0, len(printed)-l.longest); from < len(printed); from++ {
			if !isMargin(printed[:from]) {
				continue
			}
			if _, found := l.leads[printed[from:]]; found {
				return from, len(printed)
			}
		}
	}
	return 0, 0
}

// isMargin reports whether a program may have put this text before a line of a file.
func isMargin(s string) bool {
	s = strings.TrimRight(s, " ")
	return s == "" || strings.IndexByte("+-:|<>)@\t", s[len(s)-1]) >= 0
}

// ShortLines returns the lines of a text that [Telltales] may leave out, unless they are mere punctuation or shorter than three characters.
func ShortLines(content string) (found []Secret) {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if len(line) >= 3 && len(line) < 12 && (hasDigit(line) || strings.ContainsFunc(line, unicode.IsLetter)) {
			found = append(found, Secret{Value: line})
		}
	}
	return found
}

// Assignments returns the lines of a file of variables that give a value, apart from those that its example has too.
func Assignments(content, example string) (found []Secret) {
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		name, value, _ := strings.Cut(line, "=")
		if bare := strings.Trim(value, `="' `); bare != "" && !isSetting(bare) && !isReference(bare) && !strings.Contains(example, line) {
			found = append(found, Secret{name + "=", value})
		}
	}
	return found
}
