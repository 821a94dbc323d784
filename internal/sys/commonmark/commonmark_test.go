package commonmark

import (
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add("# A\n\n> - [x] *b* 2*3*4 [c](d) <e:f>\n\n| g |\n|--:|\n| ~~h~~ |\n\n1. ```go\n   i\n   ```")
	f.Add("00*\x820")
	parser := NewParser()
	f.Fuzz(func(t *testing.T, markdown string) {
		var visit func(nodes []Node, depth int)
		visit = func(nodes []Node, depth int) {
			for _, n := range nodes {
				if n.Kind == "" || n.Line < 0 || n.Line > len(markdown) || depth > maxDepth+1 {
					t.Fatalf("%+v at depth %d", n, depth)
				}
				visit(n.Children, depth+1)
			}
		}
		visit(parser.Parse(markdown), 0)
	})
}
