// Package policy reads tAPP scripts and says where a call may run.
//
// Parse gives a Script. With a Topology, Script.Plan gives the offers for one tag, and
// Plan.Candidates says which of them may take a call in a given state.
//
// Scripts and plans never change once made, so any number of goroutines may share them.
package policy

import (
	"slices"

	"tappet/internal/source"
	"tappet/policy/internal/syntax"
)

// DefaultTag governs untagged calls, and is the followup of other tags.
const DefaultTag = syntax.DefaultTag

type (
	// File is the text of one file of a script.
	File = source.File
	// Diagnostics lists what is wrong with a script, with positions.
	Diagnostics = source.Diagnostics
	// Diagnostic is one problem: its position, severity, message and suggested fix.
	Diagnostic = source.Diagnostic
	// Severity says whether a diagnostic stops a script from being served.
	Severity = source.Severity
	// Pos is a place in a file. Line and Column start at 1, and are 0 when the whole file is meant.
	Pos = source.Pos
	// Rule is what must hold on a worker for it to take a call.
	Rule = syntax.Rule
	// Strategy is an order among alternatives.
	Strategy = syntax.Strategy
)

// A script with an Error must not be served. A Warning marks what is legal but probably not meant.
const (
	Error   = source.Error
	Warning = source.Warning
)

// BestFirst tries alternatives as they are written, Random in a weighted random order, Platform by a hash of the
// function's name or the call's sticky key, and MinLatency by the call's cost on each worker.
// LeastLoaded prefers those with the fewest calls under way. It orders only distinct workers, or distinct controllers.
const (
	BestFirst   = syntax.BestFirst
	Random      = syntax.Random
	Platform    = syntax.Platform
	MinLatency  = syntax.MinLatency
	LeastLoaded = syntax.LeastLoaded
)

// Script is a parsed tAPP script.
type Script struct {
	tags   []*syntax.Tag
	byName map[string]*syntax.Tag
	// excluder may be nil.
	excluder Excluder
	// pieces is set by Reparse, for its next call.
	pieces syntax.Pieces
}

// Parse reads files as one script. With no files, every call may use every worker.
// If there are errors, the script holds only what could be read, and must not be served.
func Parse(files ...File) (*Script, Diagnostics) {
	if len(files) == 0 {
		return newScript(nil), nil
	}
	parsed, diagnostics := syntax.Parse(files)
	return newScript(parsed.Tags), diagnostics
}

// Reparse returns what Parse does. If s came from Reparse too, it usually reads only the tags whose text has changed.
// The receiver may be nil.
func (s *Script) Reparse(files ...File) (*Script, Diagnostics) {
	var earlier syntax.Pieces
	if s != nil {
		earlier = s.pieces
	}
	parsed, pieces := syntax.ParsePieces(files, earlier)
	if parsed == nil {
		return Parse(files...)
	}
	script := newScript(parsed.Tags)
	script.pieces = pieces
	return script, nil
}

func newScript(tags []*syntax.Tag) *Script {
	script := &Script{tags: tags, byName: make(map[string]*syntax.Tag, len(tags))}
	for _, tag := range tags {
		script.byName[tag.Name] = tag
	}
	return script
}

// Format rewrites one file in the canonical spelling, with its comments.
func Format(file File) (string, Diagnostics) { return syntax.Format(file) }

// Tags returns the tags in the order written. The default tag is always among them.
func (s *Script) Tags() []string {
	names := make([]string, 0, len(s.tags)+1)
	for _, tag := range s.tags {
		names = append(names, tag.Name)
	}
	if s.byName[DefaultTag] == nil {
		names = append(names, DefaultTag)
	}
	return names
}

// HasTag reports whether name is one of Tags.
func (s *Script) HasTag(name string) bool { return name == DefaultTag || s.byName[name] != nil }

// UsesCosts reports whether a tag, or its followup, has min_latency or max_latency.
func (s *Script) UsesCosts(name string) bool {
	tag := s.byName[name]
	if tag == nil {
		return false
	}
	uses := tag.Strategy == MinLatency || tag.FollowsDefault && name != DefaultTag && s.UsesCosts(DefaultTag)
	for _, block := range tag.Blocks {
		for _, item := range block.Items {
			uses = uses || block.Strategy == MinLatency || item.Strategy == MinLatency || item.Rule.MaxLatency > 0
		}
	}
	return uses
}

// Has reports whether any tag, block or set has the strategy, even where it has only one thing to order.
func (s *Script) Has(strategy Strategy) bool {
	inBlock := func(block syntax.Block) bool { return block.Strategy == strategy || anItemHas(block, strategy) }
	return slices.ContainsFunc(s.tags, func(tag *syntax.Tag) bool {
		return tag.Strategy == strategy || slices.ContainsFunc(tag.Blocks, inBlock)
	})
}
