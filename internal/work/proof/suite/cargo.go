package suite

import (
	"slices"
	"strings"
)

// parseCargo takes for runner settings what says which tests there are and how they are built.
func parseCargo(source string) *part {
	file := parseTOML(source, []string{
		"test", "bench", "profile.test", "profile.bench", "workspace.default-members",
		"package.autotests", "package.autobenches", "lints", "workspace.lints",
		"lib.test", "lib.doctest", "lib.bench", "lib.harness", "bin.test", "bin.bench", "bin.harness", "example.test", "example.harness",
	})
	if file == nil {
		return nil
	}
	for _, table := range file.inner {
		// One [[bin]] or [[example]] is told from the next by its name.
		for _, statement := range table.inner {
			if !table.wrapper && statement.key == table.key+keySeparator+"name" {
				table.key += keySeparator + strings.Join(quotedValues(statement.text), "")
			}
		}
		// These two make the file a package or a workspace.
		if table.key == "package" || table.key == "workspace" {
			table.wrapper = false
		}
	}
	return file
}

// assignCargo gives the tests every dev-dependency that they had, and takes none away.
//
// Cargo.lock goes with the code. Under --locked Cargo refuses a manifest that differs
// from it in either direction, and offline it cannot fetch an earlier version. So the
// code's entries stay as they are, unless the tests' version has one that the code
// lacks, or the same one with more features. A workspace's shared entries are added
// too, because a dev-dependency may refer to one, and unused ones do not reach the lock.
func assignCargo(code, tests *part) {
	present := cargoDependencies(code)
	for id, wanted := range cargoDependencies(tests) {
		had := present[id]
		if had != nil && (strings.HasPrefix(id, "workspace") || !onlyAddsFeatures(had, wanted)) {
			continue
		}
		for _, entry := range slices.Concat(had, wanted) {
			entry.collapse(testPart)
		}
	}
}

// cargoDependencies returns the tables and keys of each dev-dependency and workspace dependency, by its path.
func cargoDependencies(file *part) map[string][]*part {
	found := map[string][]*part{}
	for _, table := range file.inner {
		entries := table.inner
		if cargoDependencyPath(table.key) != "" {
			entries = []*part{table}
		}
		for _, entry := range entries {
			id := cargoDependencyPath(entry.key)
			if id != "" {
				found[id] = append(found[id], entry)
			}
		}
	}
	return found
}

// cargoDependencyPath shortens a key to the dev-dependency or workspace dependency that it is about, or returns "".
func cargoDependencyPath(key string) string {
	names := strings.Split(strings.Replace(key, "dev_dependencies", "dev-dependencies", 1), keySeparator)
	table := slices.Index(names, "dev-dependencies")
	if len(names) > 1 && names[0] == "workspace" && names[1] == "dependencies" {
		table = 1
	}
	if table < 0 || table+1 == len(names) {
		return ""
	}
	return strings.Join(names[:table+2], keySeparator)
}

// onlyAddsFeatures reports whether one entry names all that another does, which includes its version, and more.
func onlyAddsFeatures(had, wanted []*part) bool {
	values := func(entries []*part) (all []string) {
		for _, entry := range entries {
			all = append(all, quotedValues(entry.String()[len(entry.lead):])...)
		}
		return all
	}
	before, after := values(had), values(wanted)
	return len(after) > len(before) && !slices.ContainsFunc(before, func(value string) bool { return !slices.Contains(after, value) })
}

var quotedValue = lazyPattern(`"[^"\n]*"`, `'[^'\n]*'`)

func quotedValues(text string) []string { return quotedValue().FindAllString(text, -1) }
