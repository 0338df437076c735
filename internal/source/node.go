package source

import (
	"fmt"
	"strconv"
)

// Kind is the shape of a YAML value.
type Kind int

// An alias has the kind of its anchor.
const (
	// Blank is a value that was left out, as after "set:".
	Blank Kind = iota
	Scalar
	List
	Mapping
)

// Node is a YAML value. Aliases share their anchor's children, so nodes must not be changed.
type Node struct {
	Pos  Pos
	Kind Kind
	// Text is a scalar as written: 007 and yes are not converted.
	Text string
	// Plain marks a scalar without quotes, and Folded a plain one that runs over several lines.
	Plain, Folded bool
	Items         []*Node
	// Fields have distinct keys, and include those merged in by "<<".
	Fields []Field

	// size and depth are what the node amounts to with its aliases written out.
	size, depth int
}

// Field is one entry of a mapping. Its key is a scalar.
type Field struct {
	Key, Value *Node
}

// IsNull reports whether the value is blank, or one of YAML's words for that.
func (n *Node) IsNull() bool {
	return n.Kind == Blank || n.Plain && (n.Text == "~" || n.Text == "null" || n.Text == "Null" || n.Text == "NULL")
}

// Boolean returns the value if it is one of YAML 1.2's words for true or false. Those exclude yes, no, on and off.
func (n *Node) Boolean() (value, ok bool) {
	switch n.Text {
	case "true", "True", "TRUE":
		return true, true
	case "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

// AsList returns the items of a list, or else the value as the only item.
func (n *Node) AsList() []*Node {
	if n.Kind == List {
		return n.Items
	}
	return []*Node{n}
}

// String describes the value, to follow "found" in a message.
func (n *Node) String() string {
	switch n.Kind {
	case Scalar:
		return strconv.Quote(n.Text)
	case List:
		if len(n.Items) == 0 {
			return "an empty list"
		}
		return "a list"
	case Mapping:
		if len(n.Fields) == 0 {
			return "an empty mapping"
		}
		return fmt.Sprintf("a mapping with the key %s", n.Fields[0].Key)
	default:
		return "nothing"
	}
}
