package chaos

import (
	"maps"
	"math/rand/v2"

	"tappet/e2e/chaos/history"
)

// The tags that share the small workers. Only the chain has vault, which is renamed now and then.
const crowded, beside, apart, metered, vault = "crowded", "beside", "apart", "metered", "vault"

var firstScript = randomScript(rand.New(rand.NewPCG(0, 0)))

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func shuffled(random *rand.Rand, labels []string) []string {
	random.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
	return labels
}

// randomScript gives each tag one shape, and draws the rest.
func randomScript(random *rand.Rand) history.Script {
	strategy := func() string { return pick(random, "best_first", "random", "platform") }
	workers, small := shuffled(random, inSet("all")), shuffled(random, inSet("small"))
	set := func(names ...string) history.Block {
		return history.Block{Set: pick(random, names...), Strategy: strategy()}
	}
	list := func(labels ...string) history.Block { return history.Block{Workers: labels, Strategy: strategy()} }
	tag := func(blocks ...history.Block) history.Tag { return history.Tag{Blocks: blocks, Strategy: "best_first"} }
	under := func(rule history.Rule, block history.Block) history.Block {
		block.Rule = rule
		return block
	}

	named := set("all", "odd", "even")
	named.Controller = pick(random, regulars(layout.Controllers)...)
	named.Tolerance = pick(random, "all", "same", "none")
	follows := tag(list(workers[5]))
	follows.Follows = true
	return history.Script{
		"default": {Blocks: []history.Block{set("odd"), set("even")}, Strategy: pick(random, "best_first", "random")},
		"zonal":   tag(set("in-a", "in-b", "in-c")),
		"pair":    tag(list(workers[0], workers[1])),
		"named":   tag(named),
		"follows": follows,
		"limited": tag(under(history.Rule{Limit: 2}, list(workers[2])), list(workers[3], workers[4])),
		"nearest": tag(history.Block{Set: pick(random, "odd", "even"), Strategy: "min_latency"}),
		"hosted":  tag(list(shuffled(random, []string{fronted, direct})...)),
		crowded:   tag(list(small[:pick(random, 2, 2, 3)]...)),
		beside:    tag(under(history.Rule{Affinity: crowded}, set("small")), list(small[0])),
		apart:     tag(under(history.Rule{Affinity: "!" + crowded}, set("small"))),
		metered:   tag(under(history.Rule{Capacity: 50}, list(fronted)), list(small[1])),
		vault:     tag(set("small")),
	}
}

// renamed returns the script with another name for the vault.
func renamed(script history.Script, name string) history.Script {
	tag := script[vault]
	tag.Name = name
	script = maps.Clone(script)
	script[vault] = tag
	return script
}
