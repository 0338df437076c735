package model

import (
	"math/rand/v2"
	"slices"
)

// permuter orders a group's children. Leads says that every shuffle above the group put its branch first.
type permuter func(group *tree, leads bool) []*tree

// nthPermutations gives the kth order, by reading k as a mixed-radix number with one digit for each choice.
func nthPermutations(k int) permuter {
	return func(group *tree, _ bool) []*tree {
		left := slices.Clone(group.children)
		var picked []*tree
		for len(left) > 0 {
			i := k % len(left)
			k /= len(left)
			picked = append(picked, left[i])
			left = slices.Delete(left, i, i+1)
		}
		return picked
	}
}

// rotations gives each child the first place in turn, and reshuffles after each full turn.
// The seed is fixed, so that every control plane makes the same sample.
func rotations() permuter {
	type use struct {
		group *tree
		leads bool
	}
	uses := map[use]int{}
	return func(group *tree, leads bool) []*tree {
		k := uses[use{group, leads}]
		n := len(group.children)
		uses[use{group, leads}]++
		base := slices.Clone(group.children)
		rand.New(rand.NewPCG(uint64(k/n), 0)).Shuffle(n, func(i, j int) { base[i], base[j] = base[j], base[i] })
		return slices.Concat(base[k%n:], base[:k%n])
	}
}
