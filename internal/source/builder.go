package source

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 32
	// maxAliased is how many values aliases may add. A long scalar counts as one for each bytesPerValue.
	maxAliased    = 500_000
	bytesPerValue = 16
)

// builder turns the YAML library's nodes into ours, visiting each once however often it is aliased.
type builder struct {
	text   *Text
	report *Report
	// anchored holds nil for an anchor that is still being built.
	anchored map[*yaml.Node]*Node
	// stopped is set once a bound is passed. The nodes are then incomplete.
	stopped bool
	// runes caches line number runesOf, since columns count characters and a line may be huge.
	runes   []rune
	runesOf int
}

func (b *builder) node(from *yaml.Node, depth int) *Node {
	n := &Node{Pos: b.text.pos(from.Line, from.Column), size: 1}
	b.withinDepth(n.Pos, depth)
	if b.stopped {
		return n
	}
	switch from.Kind {
	case yaml.AliasNode:
		return b.alias(from, n, depth)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			n.Items = append(n.Items, b.child(n, item, depth))
		}
	case yaml.MappingNode:
		b.mapping(from, n, depth)
	default:
		b.scalar(from, n)
	}
	if from.Style&yaml.TaggedStyle != 0 && from.Tag != ownTypes[n.Kind] && from.Tag != "!!merge" {
		b.report.Errorf(n.Pos, "remove it, or put the value in quotes", "the YAML type %q is not supported here", from.Tag)
	}
	if from.Anchor != "" {
		b.anchored[from] = n
	}
	return n
}

// ownTypes are the YAML types that say nothing new about a value.
var ownTypes = map[Kind]string{Scalar: "!!str", List: "!!seq", Mapping: "!!map"}

func (b *builder) child(parent *Node, from *yaml.Node, depth int) *Node {
	n := b.node(from, depth+1)
	parent.size += n.size
	parent.depth = max(parent.depth, n.depth+1)
	return n
}

func (b *builder) withinDepth(pos Pos, depth int) {
	if depth > maxDepth {
		b.stop(pos, "", "values are nested more than %d deep", maxDepth)
	}
}

func (b *builder) stop(pos Pos, suggestion, format string, args ...any) {
	if !b.stopped {
		b.report.Errorf(pos, suggestion, format, args...)
	}
	b.stopped = true
}

func (b *builder) alias(from *yaml.Node, blank *Node, depth int) *Node {
	target := b.anchored[from.Alias]
	if target == nil {
		b.stop(blank.Pos, "move the alias out of the value that it names", "the alias *%s contains itself", from.Value)
		return blank
	}
	b.report.aliased += target.size
	if b.report.aliased > maxAliased {
		b.stop(blank.Pos, "use fewer aliases inside aliased values", "aliases expand to more than %d values", maxAliased)
	}
	b.withinDepth(blank.Pos, depth+target.depth)
	copied := *target
	copied.Pos = blank.Pos
	return &copied
}

func (b *builder) scalar(from *yaml.Node, n *Node) {
	if from.Value == "" && from.Style == 0 {
		if from.Anchor != "" {
			b.report.Errorf(n.Pos, `if it is a name, put it in quotes or drop the "&"`,
				"the anchor &%s has no value", from.Anchor)
		}
		return
	}
	n.Kind = Scalar
	n.Text = restoreSigns.Replace(from.Value)
	n.Plain = from.Style == 0
	n.size += len(n.Text) / bytesPerValue
	n.Folded = n.Plain && strings.ContainsAny(n.Text, " \n") && !b.isOnOneLine(n, from.Anchor)
	if n.Folded && strings.Contains(n.Text, " - ") {
		b.report.Errorf(n.Pos, "line up the dashes of the list", "several lines read as the one value %s", n)
		n.Folded = false
	}
}

func (b *builder) isOnOneLine(n *Node, anchor string) bool {
	if b.runesOf != n.Pos.Line {
		b.runes = []rune(b.text.Lines[n.Pos.Line-1].Text)
		b.runesOf = n.Pos.Line
	}
	i := n.Pos.Column - 1
	if anchor != "" {
		for i += len("&" + anchor); i < len(b.runes) && b.runes[i] <= ' '; {
			i++
		}
	}
	for _, r := range n.Text {
		if i >= len(b.runes) || b.runes[i] != r {
			return false
		}
		i++
	}
	return true
}

func (b *builder) mapping(from *yaml.Node, n *Node, depth int) {
	n.Kind = Mapping
	seen := map[string]Pos{}
	var merged []*Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key, value := b.child(n, from.Content[i], depth), b.child(n, from.Content[i+1], depth)
		first, repeated := seen[key.Text]
		switch {
		case b.stopped:
			return
		case key.Kind != Scalar:
			b.report.Errorf(key.Pos, "if this is a template, fill it in first", "a key must be a name, found %s", key)
			continue
		case repeated:
			b.report.Errorf(key.Pos, "it is first given at "+first.String(), "%s is given twice", key)
			continue
		case from.Content[i].Tag == "!!merge":
			merged = value.AsList()
		default:
			n.Fields = append(n.Fields, Field{key, value})
		}
		seen[key.Text] = key.Pos
	}
	b.merge(n, merged, seen)
}

// merge adds the fields that n lacks. Of several sources, the first wins.
func (b *builder) merge(n *Node, sources []*Node, seen map[string]Pos) {
	for _, other := range sources {
		if other.Kind != Mapping {
			b.report.Errorf(other.Pos, "write <<: *name, where &name marks a mapping", `"<<" merges mappings, found %s`, other)
		}
		for _, field := range other.Fields {
			if _, overridden := seen[field.Key.Text]; !overridden {
				seen[field.Key.Text] = field.Key.Pos
				n.Fields = append(n.Fields, field)
			}
		}
	}
}
