package syntax

import (
	"cmp"
	"slices"

	"tappet/internal/source"
)

// The written types hold what the author stated, whatever the spelling.
// Format prints them, and resolve adds the defaults.

// option is a value that may be left out, in which case it is zero throughout.
type option[T comparable] struct {
	pos   source.Pos
	value T
}

func (o option[T]) stated() bool { return o.pos.Line > 0 }

type writtenTag struct {
	pos      source.Pos
	name     string
	blocks   []writtenBlock
	strategy option[Strategy]
	followup option[string]
}

type writtenBlock struct {
	pos source.Pos
	carrier
	// workersPos and affinityPos are where those keys are.
	workersPos, affinityPos source.Pos
	items                   []writtenItem
	strategy                option[Strategy]
	invalidate              conditions
	affinity                []option[string]
}

// carrier is a block's controller, which is stated but empty for "*", with its tolerance.
type carrier struct {
	controller option[string]
	tolerance  option[Tolerance]
}

type writtenItem struct {
	pos        source.Pos
	isSet      bool
	label      string
	strategy   option[Strategy]
	invalidate conditions
}

// conditions is an invalidate option. With no threshold stated, it is "overload".
type conditions struct {
	pos                                     source.Pos
	capacityUsed, maxConcurrent, maxLatency option[float64]
}

func (t writtenTag) resolve() *Tag {
	tag := &Tag{
		Pos: t.pos, Name: t.name,
		Strategy: cmp.Or(t.strategy.value, BestFirst), StrategyPos: t.strategy.pos,
		FollowsDefault: t.followup.value != followFail && t.name != DefaultTag, FollowupPos: t.followup.pos,
	}
	for _, block := range t.blocks {
		tag.Blocks = append(tag.Blocks, block.resolve())
	}
	return tag
}

func (b writtenBlock) resolve() Block {
	strategy := Platform
	if slices.ContainsFunc(b.items, func(item writtenItem) bool { return item.isSet }) {
		strategy = BestFirst
	}
	block := Block{
		Pos: b.pos, Controller: b.controller.value, ControllerPos: b.controller.pos,
		Tolerance: cmp.Or(b.tolerance.value, TolerateAll),
		Strategy:  cmp.Or(b.strategy.value, strategy), StrategyPos: b.strategy.pos,
		AffinityPos: b.affinityPos,
	}
	var affinity []string
	for _, tag := range b.affinity {
		affinity = append(affinity, tag.value)
	}
	for _, item := range b.items {
		block.Items = append(block.Items, item.resolve(b, slices.Clip(affinity)))
	}
	return block
}

func (i writtenItem) resolve(block writtenBlock, affinity []string) Item {
	own := i.invalidate
	inherited := block.invalidate
	latency := cmp.Or(own.maxLatency, inherited.maxLatency)
	item := Item{Pos: i.pos, IsSet: i.isSet, Label: i.label, MaxLatencyPos: latency.pos, Rule: Rule{
		CapacityUsed:  cmp.Or(own.capacityUsed, inherited.capacityUsed).value,
		MaxConcurrent: int(cmp.Or(own.maxConcurrent, inherited.maxConcurrent).value),
		MaxLatency:    latency.value,
		Affinity:      affinity,
	}}
	if i.isSet {
		strategy := i.strategy
		if len(block.items) == 1 {
			strategy = cmp.Or(strategy, block.strategy)
		}
		item.Strategy = cmp.Or(strategy.value, Platform)
		item.StrategyPos = strategy.pos
	}
	return item
}
