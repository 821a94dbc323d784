package suite

import (
	"strings"

	"github.com/reeve/reeve/internal/sys/lists"
)

// rustImport is one leaf of a use declaration.
type rustImport struct {
	path string // all that it takes to import it alone, such as "std::fmt::Write as W"
	name string // what it is called in the scope
}

func importsOf(item *rustItem) []rustImport {
	tree := item.head[1:]
	if textAt(tree, len(tree)-1) == ";" {
		tree = tree[:len(tree)-1]
	}
	return leavesOf("", tree, 0)
}

// importsAnywhereIn returns what the use declarations at any depth of an item import.
func importsAnywhereIn(item *rustItem) (imports []rustImport) {
	start := -1
	for i, t := range item.tokens {
		switch {
		case t.text == "use" && textAt(item.tokens, i+1) != "<": // use<T> is a bound
			start = i + 1
		case t.text == ";" && start >= 0:
			imports, start = append(imports, leavesOf("", item.tokens[start:i], 0)...), -1
		}
	}
	return imports
}

func leavesOf(parent string, tree []token, depth int) (leaves []rustImport) {
	path, alias := parent, ""
	for i, t := range tree {
		if t.text == "{" {
			for _, branch := range splitAtCommas(inside(tree, i)) {
				if depth < maxDepth {
					leaves = append(leaves, leavesOf(path, branch, depth+1)...)
				}
			}
			return leaves
		}
		if t.text == "as" {
			alias = textAt(tree, i+1)
			break
		}
		path += t.text
	}
	path = strings.TrimSuffix(path, "::self")
	if alias != "" {
		return []rustImport{{path + " as " + alias, alias}}
	}
	return []rustImport{{path, path[strings.LastIndex(path, ":")+1:]}}
}

func useStatement(imports []rustImport) string {
	paths := lists.Map(imports, func(leaf rustImport) string { return leaf.path })
	if len(paths) == 1 {
		return "use " + paths[0] + ";"
	}
	return "use {" + strings.Join(paths, ", ") + "};"
}
