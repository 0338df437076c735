package syntax

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/source"
)

// A script's keys, in their canonical spelling.
const (
	keyBlocks     = "blocks"
	keyFollowup   = "followup"
	keyStrategy   = "strategy"
	keyController = "controller"
	keyTolerance  = "topology_tolerance"
	keyWorkers    = "workers"
	keyInvalidate = "invalidate"
	keyAffinity   = "affinity"
	keyWrk        = "wrk"
	keySet        = "set"
	keyLabel      = "label"
)

const (
	followFail = "fail"
	anyLabel   = "*"
)

const (
	blockHome     = `it belongs to a block: line it up with "workers", with no dash of its own`
	itemHome      = `it belongs in the list under "workers", after a dash`
	conditionHome = `it belongs under "invalidate"`
)

// homes says where each key goes, for when it is found elsewhere.
var homes = map[string]string{
	keyBlocks:     "it belongs directly under a tag's name",
	keyFollowup:   "it belongs to a tag: line it up with the tag's name, after the blocks",
	keyStrategy:   "it belongs to a tag, a block or a set",
	keyWorkers:    `it belongs to a block: start the block with "- " under its tag`,
	keyInvalidate: `it belongs to a block or an item: line it up with "workers", "wrk" or "set"`,
	keyController: blockHome, keyTolerance: blockHome, keyAffinity: blockHome,
	keyWrk: itemHome, keySet: itemHome, keyLabel: itemHome,
	capacityUsed: conditionHome, maxConcurrent: conditionHome, maxLatency: conditionHome,
}

// keyword folds the spellings of a key or word into one.
func keyword(text string) string { return strings.ReplaceAll(strings.ToLower(text), "-", "_") }

func isTagOption(key string) bool { return key == keyStrategy || key == keyFollowup }

// fields returns the fields by keyword, and reports those that are unknown in this place or repeated.
func (p *parser) fields(all []source.Field, place string, known ...string) map[string]source.Field {
	fields := map[string]source.Field{}
	for _, field := range all {
		key := keyword(field.Key.Text)
		first, repeated := fields[key]
		switch {
		case repeated:
			p.twice(key, first.Key.Pos, field.Key.Pos)
		case slices.Contains(known, key):
			fields[key] = field
		case homes[key] != "":
			p.errorf(field.Key.Pos, homes[key], "%s is not allowed %s", field.Key, place)
		default:
			p.errorf(field.Key.Pos, suggestKey(key, known), "unknown key %s %s", field.Key, place)
		}
	}
	return fields
}

func suggestKey(key string, known []string) string {
	if before, _, glued := strings.Cut(key, ":"); glued && slices.Contains(known, before) {
		return "put a space after the colon"
	}
	return source.SuggestOrList(key, known)
}

func (p *parser) twice(what string, first, second source.Pos) {
	if second.Line < first.Line {
		first, second = second, first
	}
	p.errorf(second, "it is first given at "+first.String(), "%q is given twice", what)
}

// choice reads one of a few words. A nil node is an option that was left out.
func choice[T ~string](p *parser, n *source.Node, what string, words ...T) option[T] {
	if n == nil {
		return option[T]{}
	}
	word := T(keyword(n.Text))
	if slices.Contains(words, word) {
		return option[T]{n.Pos, word}
	}
	known := make([]string, len(words))
	for i, w := range words {
		known[i] = string(w)
	}
	hint := source.SuggestOrList(string(word), known)
	switch {
	case n.Kind != source.Scalar:
		p.errorf(n.Pos, hint, "%s takes one word, found %s", what, n)
	case strings.ContainsAny(n.Text, source.CurlyQuotes):
		p.errorf(n.Pos, source.CurlyQuotesHint, "unknown %s %s", what, n)
	default:
		p.errorf(n.Pos, hint, "unknown %s %s", what, n)
	}
	return option[T]{}
}

func (p *parser) strategy(n *source.Node) option[Strategy] {
	return p.strategyAmong(n, BestFirst, Random, Platform, MinLatency, LeastLoaded)
}

func (p *parser) strategyAmong(n *source.Node, known ...Strategy) option[Strategy] {
	if n != nil && keyword(n.Text) == "next_coprime" {
		return option[Strategy]{n.Pos, Platform}
	}
	return choice(p, n, keyStrategy, known...)
}

// name checks a tag or label. Without quotes, text that is more likely a slip than a name is refused.
func (p *parser) name(n *source.Node, what string, check func(string) error) bool {
	if n.Kind != source.Scalar {
		p.errorf(n.Pos, "write one name", "expected the name of a %s, found %s", what, n)
		return false
	}
	if err := check(n.Text); err != nil {
		p.errorf(n.Pos, nameHint(n.Text), "the %s name %s %v", what, n, err)
		return false
	}
	if hint := n.LikelyTypo(); hint != "" {
		p.errorf(n.Pos, hint+"; if that is the name, put it in quotes", "%s does not look like the name of a %s", n, what)
		return false
	}
	return true
}

func nameHint(name string) string {
	switch {
	case strings.Contains(name, ","):
		return "give each name a list item of its own"
	case strings.HasPrefix(name, anyLabel) && name != anyLabel:
		return fmt.Sprintf(`there are no patterns; for a set, write "set: %s"`, name[1:])
	}
	return fmt.Sprintf("a name is 1 to %d bytes of printable text", source.MaxName)
}
