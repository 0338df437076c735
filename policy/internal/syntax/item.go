package syntax

import (
	"fmt"
	"strings"

	"tappet/internal/source"
)

const (
	maxItems        = 1024
	everyWorkerHint = `for every worker, write "set:" with nothing after it, or set: "*"`
)

func (p *parser) items(workers source.Field) []writtenItem {
	nodes := workers.Value.AsList()
	switch {
	case workers.Value.IsNull() || len(nodes) == 0:
		p.errorf(workers.Key.Pos, workersHint, `the block's "workers" is empty`)
		return nil
	case workers.Value.Kind == source.Mapping:
		p.errorf(workers.Value.Pos, workersHint, "expected a list of workers, found %s", workers.Value)
		return nil
	case len(nodes) > maxItems:
		p.errorf(nodes[maxItems].Pos, "group workers into sets", "the block has more than %d items", maxItems)
		nodes = nodes[:maxItems]
	}
	var items []writtenItem
	for _, n := range nodes {
		if item, ok := p.item(n); ok {
			items = append(items, item)
		}
	}
	return items
}

func (p *parser) item(n *source.Node) (writtenItem, bool) {
	if n.Kind == source.Scalar {
		return p.plainItem(n)
	}
	if len(n.Fields) == 0 {
		p.errorf(n.Pos, workersHint, "expected a worker or a set, found %s", n)
		return writtenItem{}, false
	}
	fields := p.fields(n.Fields, "in a list of workers", keyWrk, keySet, keyLabel, keyStrategy, keyInvalidate)
	item, ok := p.subject(n, fields)
	item.invalidate = p.conditions(fields[keyInvalidate])
	if strategy, stated := fields[keyStrategy]; stated && ok && !item.isSet {
		p.errorf(strategy.Key.Pos, `for the order among the block's items, line it up with "workers"`,
			"the single worker %q cannot have a strategy", item.label)
	} else {
		item.strategy = p.strategy(strategy.Value)
	}
	return item, ok
}

// subject reads the one key that says which workers an item means.
func (p *parser) subject(n *source.Node, fields map[string]source.Field) (writtenItem, bool) {
	var found []source.Field
	for _, key := range []string{keyWrk, keySet, keyLabel} {
		if field, ok := fields[key]; ok {
			found = append(found, field)
		}
	}
	switch {
	case len(found) > 1:
		p.errorf(found[1].Key.Pos, `start each with "- "`, "one item has both %s and %s", found[0].Key, found[1].Key)
	case len(found) == 0 && len(fields) == len(n.Fields):
		p.errorf(n.Pos, `drop the dash, and line the option up with "set", "wrk" or "workers"`,
			"the item names no worker or set")
	case len(found) == 0:
		// The key that was refused is probably the missing one misspelt.
	case found[0] == fields[keyWrk]:
		return p.worker(found[0].Value)
	case found[0] == fields[keySet]:
		return p.set(found[0])
	default:
		return p.starredSet(found[0].Value)
	}
	return writtenItem{}, false
}

func (p *parser) plainItem(n *source.Node) (writtenItem, bool) {
	if n.Text == anyLabel {
		return writtenItem{pos: n.Pos, isSet: true}, true
	}
	first := n.Text
	if end := strings.IndexAny(first, ": ="); end >= 0 {
		first = first[:end]
	}
	if key := keyword(first); n.Plain && homes[key] != "" {
		p.errorf(n.Pos, fmt.Sprintf("write %q with a colon and a space; if that is a worker's name, put it in quotes",
			key+": "),
			"%s looks like a key, but reads as a worker's name", n)
		return writtenItem{}, false
	}
	return p.worker(n)
}

func (p *parser) worker(n *source.Node) (writtenItem, bool) {
	if n.Kind == source.Blank || n.Text == anyLabel {
		p.errorf(n.Pos, "write its label; "+everyWorkerHint, `"wrk" names one worker, found %s`, n)
		return writtenItem{}, false
	}
	return writtenItem{pos: n.Pos, label: n.Text}, p.name(n, "worker", source.CheckLabel)
}

// set is wary of everything that YAML reads as blank, since a blank set is the widest choice there is.
func (p *parser) set(field source.Field) (writtenItem, bool) {
	n := field.Value
	everyWorker := writtenItem{pos: field.Key.Pos, isSet: true}
	switch comment := p.text.Lines[field.Key.Pos.Line-1].Comment; {
	case n.Kind == source.Blank && looksLikeHashtag(comment):
		p.errorf(n.Pos, `for a set, drop the "#"; for a comment, put a space after it`,
			"%q is a comment, which leaves the set blank: every worker", comment)
		return everyWorker, false
	case n.Kind == source.Blank || n.Text == anyLabel:
		return everyWorker, true
	case n.IsNull():
		p.warnf(n.Pos, everyWorkerHint+"; for a set of that name, put it in quotes",
			"%s leaves the set blank: every worker", n)
		return everyWorker, true
	case n.Kind == source.Scalar && n.Text == "":
		p.errorf(n.Pos, everyWorkerHint, "the set's name is empty")
		return everyWorker, false
	}
	return writtenItem{pos: n.Pos, isSet: true, label: n.Text}, p.name(n, "set", source.CheckLabel)
}

// looksLikeHashtag matches "#edge", which is how the paper's diagrams write a set.
func looksLikeHashtag(comment string) bool {
	return len(comment) > 1 && !strings.ContainsAny(comment[1:2], " \t#")
}

// starredSet reads label: "*name".
func (p *parser) starredSet(n *source.Node) (writtenItem, bool) {
	name := *n
	var starred bool
	if name.Text, starred = strings.CutPrefix(n.Text, anyLabel); !starred {
		p.errorf(n.Pos, `write "wrk: name" for a worker, or "set: name" for a set`,
			`"label" takes "*" or "*name", found %s`, n)
		return writtenItem{}, false
	}
	isValid := name.Text == "" || p.name(&name, "set", source.CheckLabel)
	return writtenItem{pos: n.Pos, isSet: true, label: name.Text}, isValid
}
