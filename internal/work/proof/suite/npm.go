package suite

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// parsePackageJSON makes a part of each top-level member.
func parsePackageJSON(source string) *part {
	decoder := json.NewDecoder(strings.NewReader(source))
	opening, _ := decoder.Token()
	if opening != json.Delim('{') || !json.Valid([]byte(source)) {
		return nil
	}
	c := cutter{source: source}
	file := &part{kind: scopePart, text: c.upTo(int(decoder.InputOffset())), separator: ","}
	for decoder.More() {
		start := c.done + strings.IndexByte(source[c.done:], '"')
		key, _ := decoder.Token() // the source is valid, so nothing here fails
		var value json.RawMessage
		_ = decoder.Decode(&value)
		var compact bytes.Buffer
		_ = json.Compact(&compact, value)

		member := c.cut(start, int(decoder.InputOffset()))
		member.lead = strings.Replace(member.lead, ",", "", 1)
		member.key, _ = key.(string)
		member.meaning = member.key + ":" + compact.String()
		if isPackageSetting(member.key) {
			member.kind = testPart
		}
		file.inner = append(file.inner, member)
	}
	file.tail = c.rest()
	return file
}

func isPackageSetting(key string) bool {
	return slices.Contains([]string{
		"scripts", "wireit", "workspaces", "jest", "mocha", "ava", "tap", "tsd", "nyc", "c8", "eslintConfig", "eslintIgnore", "xo",
		"prettier", "stylelint",
	}, key)
}
