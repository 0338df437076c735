package source

import "strings"

// LikelyTypo says why a scalar without quotes is more likely a mistake than a name, or returns "" if it is not.
func (n *Node) LikelyTypo() string {
	if !n.Plain || n.Text == "" {
		return ""
	}
	switch first := []rune(n.Text)[0]; {
	case n.IsNull():
		return "YAML uses this word for a missing value"
	case n.Folded:
		return "it runs over several lines: check their indentation and dashes"
	case strings.ContainsRune(CurlyQuotes, first):
		return CurlyQuotesHint
	case first == '!':
		return `"!" means "not" only under affinity`
	case strings.ContainsRune("-–—•", first):
		return `a list item starts with a plain "-" and a space`
	}
	return ""
}
