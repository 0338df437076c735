package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// NamesController reports whether any block of the script names the controller.
func (s *Script) NamesController(label string) bool {
	for _, tag := range s.byName {
		if slices.ContainsFunc(tag.Blocks, func(block syntax.Block) bool { return block.Controller == label }) {
			return true
		}
	}
	return false
}
