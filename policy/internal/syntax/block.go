package syntax

import (
	"cmp"
	"strings"

	"tappet/internal/source"
)

const workersHint = `list them under "workers" as "- wrk: name" or "- set: name"; a blank "- set:" is every worker`

func (p *parser) block(n *source.Node, governor carrier, inBlocksForm bool) (writtenBlock, bool) {
	if len(n.Fields) == 0 {
		p.errorf(n.Pos, `a block starts with "- workers:" or "- controller:"`, "expected a block, found %s", n)
		return writtenBlock{}, false
	}
	fields := p.fields(n.Fields, "in a block", keyController,
		keyTolerance, keyWorkers, keyStrategy, keyInvalidate, keyAffinity)
	block := writtenBlock{pos: n.Pos}
	switch workers, stated := fields[keyWorkers]; {
	case stated:
		block.workersPos = workers.Key.Pos
		block.items = p.items(workers)
	case len(fields) < len(n.Fields):
		// The key that was refused is probably "workers" misspelt.
	case inBlocksForm:
		block.items = []writtenItem{{pos: n.Pos, isSet: true}}
	default:
		p.errorf(n.Pos, workersHint, `the block has no "workers"`)
	}
	before := p.report.Errors()
	block.carrier = p.governed(p.carrier(fields), governor)
	if p.report.Errors() == before && len(fields) == len(n.Fields) {
		p.checkTolerance(block.carrier)
	}
	block.strategy = p.strategy(fields[keyStrategy].Value)
	p.checkBlockStrategy(block)
	block.invalidate = p.conditions(fields[keyInvalidate])
	if affinity, stated := fields[keyAffinity]; stated {
		block.affinityPos = affinity.Key.Pos
		block.affinity = p.affinity(affinity.Value)
	}
	return block, len(block.items) > 0
}

func (p *parser) carrier(fields map[string]source.Field) carrier {
	c := carrier{tolerance: choice(p, fields[keyTolerance].Value, keyTolerance, TolerateAll, TolerateSame, TolerateNone)}
	switch n := fields[keyController].Value; {
	case n == nil:
	case n.Text == anyLabel:
		c.controller.pos = n.Pos
	case p.name(n, "controller", source.CheckLabel):
		c.controller = option[string]{n.Pos, n.Text}
	}
	return c
}

// governed adds what the tag states for all its blocks. A block may repeat that, but not contradict it.
func (p *parser) governed(own, governor carrier) carrier {
	return carrier{
		agreed(p, keyController, own.controller, governor.controller), agreed(p,
			keyTolerance, own.tolerance, governor.tolerance),
	}
}

func agreed[T comparable](p *parser, key string, own, governing option[T]) option[T] {
	if own.stated() && governing.stated() && own.value != governing.value {
		p.errorf(own.pos, "that one is at "+governing.pos.String()+`; put each controller in its own block, beside "workers"`,
			"this %s differs from the one that governs every block", key)
	}
	return cmp.Or(own, governing)
}

func (p *parser) checkTolerance(c carrier) {
	harmless := c.controller.stated() && c.tolerance.value == TolerateAll
	if c.tolerance.stated() && c.controller.value == "" && !harmless {
		p.errorf(c.tolerance.pos, `name one with "controller", or remove the tolerance`,
			"%s needs a controller, and the block names none", keyTolerance)
	}
}

func (p *parser) affinity(list *source.Node) []option[string] {
	var tags []option[string]
	seen := map[string]*source.Node{}
	for _, n := range list.AsList() {
		tag := *n
		tag.Text = strings.TrimPrefix(n.Text, "!")
		if !p.name(&tag, "tag", source.CheckName) {
			continue
		}
		switch first := seen[tag.Text]; {
		case n.Plain && (strings.Contains(n.Text, ",") || strings.Contains(n.Text, " !")):
			p.errorf(n.Pos, `write a list, as in [a, "!b"]; if that is one tag, put it in quotes`,
				"%s looks like several tags", n)
		case first == nil:
			seen[tag.Text] = n
			tags = append(tags, option[string]{n.Pos, n.Text})
		case first.Text != n.Text:
			p.errorf(n.Pos, "remove this one or the one at "+first.Pos.String(),
				"affinity both requires and forbids %q", tag.Text)
		}
	}
	return tags
}
