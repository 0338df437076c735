package syntax

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/internal/source"
)

const (
	maxBlocks  = 256
	blocksHint = `list them under the tag, each starting with "- workers:" or "- controller:"`
)

// tag reads one tag, given the options that sit beside its name.
func (p *parser) tag(field source.Field, options []source.Field) {
	named := p.name(field.Key, "tag", source.CheckName)
	tag := writtenTag{pos: field.Key.Pos, name: field.Key.Text}
	first, repeated := p.tagPos[tag.name]
	if repeated {
		p.errorf(tag.pos, "it is first given at "+first.String(), "the tag %q is given twice", tag.name)
	}
	p.tagName = tag.name
	p.tagBody(&tag, field.Value, slices.Clone(options))
	p.tagName = ""
	if named && !repeated {
		p.tagPos[tag.name] = tag.pos
		p.tags = append(p.tags, tag)
	}
}

func (p *parser) tagBody(tag *writtenTag, body *source.Node, options []source.Field) {
	before := p.report.Errors()
	inBlocksForm := body.Kind == source.Mapping
	if inBlocksForm {
		fields := p.fields(body.Fields, "under a tag", keyBlocks, keyStrategy, keyFollowup)
		for _, key := range []string{keyStrategy, keyFollowup} {
			if option, ok := fields[key]; ok {
				options = append(options, option)
			}
		}
		body = cmp.Or(fields[keyBlocks].Value, &source.Node{})
	}
	if body.Kind != source.List && !body.IsNull() {
		p.errorf(body.Pos, blocksHint, "expected a list of blocks, found %s", body)
	}
	entries, listed := p.splitOptions(body.Items, inBlocksForm)
	tag.blocks = p.blocks(entries, inBlocksForm)
	if len(tag.blocks) == 0 && p.report.Errors() == before {
		p.errorf(tag.pos, blocksHint, "it has no blocks")
	}
	p.tagOptions(tag, append(options, listed...))
}

func (p *parser) tagOptions(tag *writtenTag, options []source.Field) {
	fields := p.fields(options, "beside a tag", keyStrategy, keyFollowup)
	tag.strategy = p.tagStrategy(fields[keyStrategy].Value)
	tag.followup = choice(p, fields[keyFollowup].Value, keyFollowup, DefaultTag, followFail)
	if tag.name == DefaultTag && tag.followup.value == DefaultTag {
		p.warnf(tag.followup.pos, `write "followup: fail", or leave it out`,
			"it cannot follow itself, so its followup is fail")
	}
}

// splitOptions takes the list items that hold only the tag's options out of its list of blocks.
func (p *parser) splitOptions(
	items []*source.Node,
	inBlocksForm bool,
) (entries []*source.Node, options []source.Field) {
	for _, item := range items {
		if !holdsOnly(item, keyStrategy, keyFollowup) {
			entries = append(entries, item)
			continue
		}
		// Under "blocks", a lone strategy is also a whole block, since workers may be left out there.
		if inBlocksForm && !holds(item, keyFollowup) && !p.dashed[item.Pos.Line] {
			if !slices.ContainsFunc(items, func(other *source.Node) bool {
				return other != item && !holds(other, keyFollowup)
			}) {
				entries = append(entries, item)
				continue
			}
			p.errorf(item.Pos, `for the order among the blocks, drop the dash and line it up with "blocks"`+"\n"+
				`for a block of every worker, add workers: "*"`, `a "strategy" alone under "blocks" has two readings`)
			continue
		}
		options = append(options, item.Fields...)
	}
	return entries, options
}

func (p *parser) blocks(entries []*source.Node, inBlocksForm bool) []writtenBlock {
	governor, entries := p.splitGovernor(entries, inBlocksForm)
	if len(entries) > maxBlocks {
		p.errorf(entries[maxBlocks].Pos, "group workers into sets", "it has more than %d blocks", maxBlocks)
		entries = entries[:maxBlocks]
	}
	var blocks []writtenBlock
	for _, entry := range entries {
		if inBlocksForm && len(entries) > 1 && holdsOnly(entry, keyStrategy, keyInvalidate, keyAffinity) {
			p.warnf(entry.Pos, `add workers: "*" if that is meant, or drop the dash to join the block above`,
				`this block has no "workers", so it uses every worker`)
		}
		if block, ok := p.block(entry, governor, inBlocksForm); ok {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// splitGovernor takes out the list item that holds only a controller, which governs every block.
func (p *parser) splitGovernor(entries []*source.Node, inBlocksForm bool) (governor carrier, blocks []*source.Node) {
	ungoverned := slices.ContainsFunc(entries, func(entry *source.Node) bool { return !holds(entry, keyController) })
	for _, entry := range entries {
		switch {
		case !holds(entry, keyController) || !holdsOnly(entry, keyController, keyTolerance), inBlocksForm && !ungoverned:
			blocks = append(blocks, entry)
		case inBlocksForm:
			p.errorf(entry.Pos, "to govern the other blocks, write the controller in each of them\n"+
				`for a block of every worker, add workers: "*"`, `a "controller" alone under "blocks" has two readings`)
		case governor.controller.stated():
			p.errorf(entry.Pos, fmt.Sprintf(`the first is at %s; put each controller in its own block, beside "workers"`,
				governor.controller.pos),
				"two controllers would each govern every block")
		default:
			governor = p.carrier(p.fields(entry.Fields, "in a block", keyController, keyTolerance))
		}
	}
	return governor, blocks
}

func holds(n *source.Node, key string) bool {
	return slices.ContainsFunc(n.Fields, func(f source.Field) bool { return keyword(f.Key.Text) == key })
}

func holdsOnly(n *source.Node, keys ...string) bool {
	return len(n.Fields) > 0 && !slices.ContainsFunc(n.Fields, func(f source.Field) bool {
		return !slices.Contains(keys, keyword(f.Key.Text))
	})
}
