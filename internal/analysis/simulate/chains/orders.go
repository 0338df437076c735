package chains

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"unicode/utf16"

	"tappet/internal/util/arith"
)

// order lists the machines as a function tries them when nothing else decides.
func (d Dispatch) order(f *Function, machines []Machine) []int {
	switch {
	case d == Paper:
		return listed(len(machines))
	case f.Order != nil:
		return f.Order
	case d == OpenWhisk:
		return coprimeOrder(f.Name, len(machines))
	}
	return hashOrder(f.Name, machines)
}

func listed(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// hashOrder is weighted rendezvous hashing. It spreads functions as Envoy's ring does, though not to the same workers.
func hashOrder(function string, machines []Machine) []int {
	scores := make([]float64, len(machines))
	key := hashOf(function)
	for i, m := range machines {
		uniform := float64(rand.NewPCG(key, hashOf(m.Name)+uint64(len(m.Name))).Uint64()>>11+1) / (1 << 53)
		scores[i] = -math.Log(uniform) / float64(max(m.Weight, 1))
	}
	order := listed(len(machines))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	return order
}

func hashOf(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return h.Sum64()
}

// coprimeOrder is OpenWhisk's order for an action in the namespace "guest".
func coprimeOrder(function string, n int) []int {
	hash := int(javaHash("guest") ^ javaHash("guest/"+function))
	hash = max(hash, -hash)
	var steps []int
	for step := 1; step <= n; step++ {
		if coprime(step, n) && !slices.ContainsFunc(steps, func(kept int) bool { return !coprime(step, kept) }) {
			steps = append(steps, step)
		}
	}
	order := make([]int, n)
	for i := range order {
		order[i] = (hash + i*steps[hash%len(steps)]) % n
	}
	return order
}

func javaHash(text string) (hash int32) {
	for _, unit := range utf16.Encode([]rune(text)) {
		hash = 31*hash + int32(unit)
	}
	return hash
}

func coprime(a, b int) bool { return arith.GCD(a, b) == 1 }
