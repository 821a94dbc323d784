package text

import "strings"

// Shown returns the text of a file that is only to be shown, as valid UTF-8 with Unix line endings.
func Shown(data []byte) string { return strings.ToValidUTF8(Normal(data), "\uFFFD") }

// Normal returns a file as UTF-8 with \n line endings and no byte order mark, however it was saved.
func Normal(data []byte) string {
	content := strings.TrimLeft(Decode(data), "\uFEFF") // some editors add a mark each time they save
	return strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
}
