package syntax

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxAliased bounds what aliases may add to a file: a byte of text counts 1,
// and a value valueCost.
const (
	maxAliased = 1 << 20
	valueCost  = 64
)

// maxMarks bounds the values of a YAML file. Each costs about 400 bytes while it is parsed.
const maxMarks = 200_000

// Marks counts the characters in a text that can start a YAML value within a line.
// With its lines, that bounds its values without parsing it.
func Marks(text string) (n int) {
	for _, mark := range []string{",", "[", "{", "- ", ": ", "? "} {
		n += strings.Count(text, mark)
	}
	return n
}

// ParseYAML reads one YAML document whose first line is start.Line of its file.
// Text with no value in it is an empty object. A repeated key is an error.
func ParseYAML(start Pos, text string) (*Node, error) {
	if Marks(text)+strings.Count(text, "\n") > maxMarks {
		return nil, pastLimit(start.Errorf("make it smaller", "larger than the limit of 200,000 lines and values"))
	}
	r := &yamlReader{start: start}
	var doc, extra yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		return nil, r.explain(err)
	}
	if err := decoder.Decode(&extra); err != nil && !errors.Is(err, io.EOF) {
		return nil, r.explain(err)
	}
	if len(extra.Content) > 0 && extra.Content[0].ShortTag() != "!!null" {
		return nil, r.at(extra.Line).Errorf("remove the --- line", "a second YAML document starts here")
	}
	if len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null" {
		return &Node{Pos: start, Kind: Object}, nil
	}
	return r.node(doc.Content[0], 1, false)
}

type yamlReader struct {
	start   Pos
	aliased int
}

func (r *yamlReader) at(line int) Pos { return Pos{r.start.File, r.start.Line + max(line, 1) - 1} }

func (r *yamlReader) explain(err error) error {
	line, problem := 1, err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		line, problem = load.Mark.Line, load.Message
		if strings.Contains(problem, "end of stream") || strings.Contains(problem, "expected ':'") || strings.Contains(problem, "expected ','") {
			line = load.ContextMark.Line // where the unfinished thing began
		}
	}
	if strings.Contains(problem, "max depth") {
		return tooDeep(r.at(line))
	}
	return r.at(line).Errorf("indent with spaces, and quote text that holds : or starts with * or a bracket", "not valid YAML: %s", problem)
}

func tooDeep(at Pos) *Error {
	return pastLimit(at.Errorf("flatten it", "nested deeper than the limit of %d levels", MaxDepth))
}

func pastLimit(e *Error) *Error {
	e.Limit = true
	return e
}

func (r *yamlReader) node(y *yaml.Node, depth int, aliased bool) (*Node, error) {
	n := &Node{Pos: r.at(y.Line)}
	if aliased {
		if r.aliased += valueCost + len(y.Value); r.aliased > maxAliased {
			return nil, pastLimit(n.Errorf("use fewer aliases", "aliases expand past the limit of %d MiB", maxAliased>>20))
		}
	}
	if y.Kind == yaml.AliasNode {
		return r.node(y.Alias, depth, true)
	}
	if r.tagged(y) {
		return nil, n.Errorf("put the text in quotes", "YAML would drop the ! that this starts with")
	}
	if y.Kind == yaml.ScalarNode {
		n.setScalar(y)
		return n, nil
	}
	if depth > MaxDepth {
		return nil, tooDeep(n.Pos)
	}
	n.Kind = Array
	for _, child := range y.Content {
		item, err := r.node(child, depth+1, aliased)
		if err != nil {
			return nil, err
		}
		n.Items = append(n.Items, item)
	}
	if y.Kind == yaml.MappingNode {
		return n, n.pairUp()
	}
	return n, nil
}

// tagged reports whether a value starts with a tag other than YAML's own, as
// "! grep x" and "!*.md" do.
func (r *yamlReader) tagged(y *yaml.Node) bool {
	return y.Tag == "!" || y.Style&yaml.TaggedStyle != 0 && !slices.Contains(
		[]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, y.Tag)
}

// pairUp turns alternating keys and values into an object's members.
func (n *Node) pairUp() error {
	var inherited, own []*Node
	for i := 0; i+1 < len(n.Items); i += 2 {
		key, value := n.Items[i], n.Items[i+1]
		switch {
		case key.Kind == Array || key.Kind == Object:
			return key.Errorf("put it in quotes", "a key cannot be in brackets")
		case key.Plain == "<<":
			inherited = append(inherited, value.Members()...)
			for _, source := range slices.Backward(value.Elements()) { // the first one wins
				inherited = append(inherited, source.Members()...)
			}
			continue
		case key.Plain != "":
			value.Key = key.Plain
		default:
			value.Key = key.Text
		}
		value.Line = key.Line
		own = append(own, value)
	}
	own = unique(own, repeated)
	for _, m := range own {
		if m.Repeat {
			return m.Errorf("join the two, or remove one", "the key %q is written twice", m.Key)
		}
	}
	n.Kind = Object
	n.Items = unique(append(inherited, own...), func(_, later *Node) *Node { return later })
	return nil
}

func (n *Node) setScalar(y *yaml.Node) {
	n.Kind, n.Text = String, y.Value
	if y.Style == 0 {
		n.Plain = y.Value
	}
	switch y.ShortTag() {
	case "!!null":
		n.Kind, n.Text = Null, ""
	case "!!bool":
		n.Kind, n.Text = Bool, strconv.FormatBool(strings.EqualFold(y.Value, "true"))
	case "!!int", "!!float":
		var f float64
		if y.Decode(&f) == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			n.Kind, n.Text = Number, strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
}
