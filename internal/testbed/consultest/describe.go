package consultest

import (
	"fmt"
	"slices"
	"strings"

	"tappet/discovery"
)

// DescribeTopology gives each member as label:port, such as "a:1 b:2(down) stale".
func DescribeTopology(topology discovery.Topology) string {
	var words []string
	for _, member := range slices.Concat(topology.Workers, topology.Controllers) {
		word := member.Label + member.Address[strings.LastIndex(member.Address, ":"):]
		if !member.Healthy {
			word += "(down)"
		}
		if member.Draining {
			word += "(draining)"
		}
		words = append(words, word)
	}
	if len(topology.Problems) > 0 {
		words = append(words, fmt.Sprint("problems=", len(topology.Problems)))
	}
	if topology.Stale {
		words = append(words, "stale")
	}
	return strings.Join(words, " ")
}
