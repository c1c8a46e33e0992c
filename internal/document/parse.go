package document

import (
	"bytes"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/admitc/admitc/internal/diag"
)

// Parse gives the document's value, which is nil if it holds only comments.
func (r Raw) Parse() (*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(r.Text))
	var root, surplus yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, r.syntaxError(err)
	}
	if err := decoder.Decode(&surplus); !errors.Is(err, io.EOF) {
		return nil, r.syntaxError(errors.Join(err, errors.New("documents must be separated by ---")))
	}
	p := parser{source: &r}
	node, err := p.convert(root.Content[0], 0, false)
	if r.isPart {
		return node.Get("items"), err
	}
	if err != nil {
		return nil, err
	}
	return node.Get(), nil
}

var (
	yamlError  = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(.*)`)
	tabIndent  = regexp.MustCompile(`(?m)^ *\t`)
	helmAction = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)
)

const unrendered = "this looks like an unrendered Helm template; pass the output of `helm template` instead"

// syntaxError places a parser's error in the file. For the two commonest
// mistakes it names the cause, which the parser's own words do not.
func (r Raw) syntaxError(err error) error {
	lineOf := func(offset int) diag.Pos {
		return diag.Pos{File: r.File, Line: r.Line + bytes.Count(r.Text[:offset], []byte("\n"))}
	}
	if at := helmAction.FindIndex(r.Text); at != nil {
		return diag.Errorf(lineOf(at[1]), unrendered)
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	pos := diag.Pos{File: r.File, Line: r.Line + max(line, 1) - 1}
	for _, at := range tabIndent.FindAllIndex(r.Text, -1) {
		if tab := lineOf(at[0]); tab.Line >= pos.Line && tab.Line <= pos.Line+1 {
			return diag.Errorf(tab, "the line is indented with a tab; YAML needs spaces")
		}
	}
	return diag.Errorf(pos, "invalid YAML: %s", parts[2])
}

type parser struct {
	source     *Raw
	aliasNodes int
}

func (p *parser) pos(y *yaml.Node) diag.Pos {
	return diag.Pos{File: p.source.File, Line: p.source.Line + y.Line - 1, Col: y.Column}
}

func (p *parser) convert(y *yaml.Node, depth int, aliased bool) (*Node, error) {
	n := &Node{Pos: p.pos(y), source: p.source}
	if aliased {
		p.aliasNodes++
	}
	switch {
	case depth > MaxDepth:
		return nil, diag.Errorf(n.Pos, "values are nested more than %d deep", MaxDepth)
	case p.aliasNodes > MaxAliasNodes:
		return nil, diag.Errorf(n.Pos, "aliases expand to more than %d values", MaxAliasNodes)
	case y.Kind == yaml.AliasNode:
		return p.convert(y.Alias, depth+1, true)
	case y.Kind == yaml.ScalarNode:
		return n, n.setScalar(y)
	case y.Kind == yaml.MappingNode:
		return n, p.setFields(n, y, depth, aliased)
	}
	n.Kind = List
	for _, child := range y.Content {
		item, err := p.convert(child, depth+1, aliased)
		if err != nil {
			return nil, err
		}
		n.Items = append(n.Items, item)
	}
	return n, nil
}

func (p *parser) setFields(n *Node, y *yaml.Node, depth int, aliased bool) error {
	n.Kind = Map
	lines := make(map[string]int, len(y.Content)/2)
	var merged []Field
	for i := 0; i < len(y.Content); i += 2 {
		key, pos := y.Content[i], p.pos(y.Content[i])
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind == yaml.MappingNode {
			return diag.Errorf(pos, unrendered) // {{ x }} parses as a mapping that is a key
		} else if key.Kind != yaml.ScalarNode {
			return diag.Errorf(pos, "a key must be text")
		}
		value, err := p.convert(y.Content[i+1], depth+1, aliased)
		if err != nil {
			return err
		}
		if key.ShortTag() == "!!merge" {
			for _, m := range append(value.Items, value) {
				merged = append(merged, m.Fields...)
			}
			continue
		}
		if line, repeated := lines[key.Value]; repeated {
			return diag.Errorf(pos, "duplicate key %q, first set on line %d", key.Value, line)
		}
		lines[key.Value] = pos.Line
		n.Fields = append(n.Fields, Field{key.Value, pos, value})
	}
	for _, f := range merged {
		if _, set := lines[f.Key]; !set {
			lines[f.Key] = f.Pos.Line
			n.Fields = append(n.Fields, f)
		}
	}
	return nil
}

// oldBooleans are the words that kubectl, which speaks YAML 1.1, also reads as booleans.
var oldBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func (n *Node) setScalar(y *yaml.Node) error {
	n.Text = y.Value
	if b, ok := oldBooleans[y.Value]; ok && y.Style == 0 {
		n.Kind, n.scalar = Bool, b
		return nil
	}
	var value any = y.Value
	if tag := y.ShortTag(); tag != "!!str" && tag != "!!timestamp" {
		if err := y.Decode(&value); err != nil {
			return diag.Errorf(n.Pos, "invalid value %q for the tag %s", y.Value, tag)
		}
	}
	switch v := value.(type) {
	case nil:
	case bool:
		n.Kind, n.scalar = Bool, v
	case int:
		n.Kind, n.scalar = Int, int64(v)
	case uint64:
		n.Kind, n.scalar = Float, float64(v)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return diag.Errorf(n.Pos, "%s has no JSON form; quote it if it is text", y.Value)
		}
		n.Kind, n.scalar = Float, v
		if v == math.Trunc(v) && math.Abs(v) < 1<<53 { // JSON has one kind of number
			n.Kind, n.scalar = Int, int64(v)
		}
	case string:
		n.Kind, n.scalar = String, v
	}
	return nil
}
