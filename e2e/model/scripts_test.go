package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomScript uses the workers w0 to w7, the sets s0 to s3 and the controllers c0 to c3, some of which do not exist.
func randomScript(random *rand.Rand) string {
	var text strings.Builder
	maybe := func(indent int, key string, values ...string) {
		if random.IntN(2) == 0 {
			fmt.Fprintf(&text, "%*s%s: %s\n", indent, "", key, pick(random, values...))
		}
	}
	strategies := []string{"best_first", "random", "platform"}
	rules := []string{"overload", "max_concurrent_invocations 1", "max_concurrent_invocations 2"}
	for _, tag := range []string{"a", "b", "c", "d", "default"}[:4+min(1, random.IntN(4))] {
		fmt.Fprintf(&text, "- %s:\n", tag)
		for range 1 + random.IntN(3) {
			text.WriteString("    - workers:\n")
			for range 1 + random.IntN(3) {
				if random.IntN(2) == 0 {
					fmt.Fprintf(&text, "        - wrk: w%d\n", random.IntN(8))
				} else {
					fmt.Fprintf(&text, "        - set: %s\n", pick(random, "s0", "s1", "s2", "s0", "s1", "s2", "s3", ""))
					maybe(10, "strategy", strategies...)
				}
				maybe(10, "invalidate", rules...)
			}
			maybe(6, "strategy", strategies...)
			maybe(6, "invalidate", rules...)
			if random.IntN(2) == 0 {
				fmt.Fprintf(&text, "      controller: c%d\n", random.IntN(4))
				maybe(6, "topology_tolerance", "all", "same", "same", "none")
			}
		}
		maybe(2, "strategy", strategies...)
		if tag != "default" {
			maybe(2, "followup", "default", "fail")
		}
	}
	return text.String()
}
