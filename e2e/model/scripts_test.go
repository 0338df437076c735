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
	ofWorkers := append([]string{"least_loaded", "least_loaded"}, strategies...)
	rules := []string{"overload", "max_concurrent_invocations 1", "max_concurrent_invocations 2"}
	for _, tag := range []string{"a", "b", "c", "d", "default"}[:4+min(1, random.IntN(4))] {
		fmt.Fprintf(&text, "- %s:\n", tag)
		for range 1 + random.IntN(3) {
			text.WriteString("    - workers:\n")
			items := 1 + random.IntN(3)
			listed := map[int]bool{}
			for range items {
				if random.IntN(2) == 0 {
					worker := random.IntN(8)
					listed[worker] = true
					fmt.Fprintf(&text, "        - wrk: w%d\n", worker)
				} else {
					fmt.Fprintf(&text, "        - set: %s\n", pick(random, "s0", "s1", "s2", "s0", "s1", "s2", "s3", ""))
					maybe(10, "strategy", ofWorkers...)
				}
				maybe(10, "invalidate", rules...)
			}
			if items == 1 || len(listed) == items {
				maybe(6, "strategy", ofWorkers...)
			} else {
				maybe(6, "strategy", strategies...)
			}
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
