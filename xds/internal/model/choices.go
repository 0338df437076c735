package model

import (
	"math"
	"slices"
)

// meanWeight is the weight of an order that is as likely as any other.
const meanWeight = 1000

// mergedChoices has one choice for each distinct walk. The walks are those of the orders.
func mergedChoices(orders []order, walks []string) (choices []Choice) {
	for i, o := range orders {
		weight := max(1, int(math.Round(o.weight*meanWeight)))
		if j := slices.IndexFunc(choices, func(c Choice) bool { return c.Walk == walks[i] }); j >= 0 {
			choices[j].Weight += weight
		} else {
			choices = append(choices, Choice{walks[i], weight})
		}
	}
	return choices
}

// steadyChoices is for a sticky key. Envoy takes its hash modulo the total weight, and finds that among the choices'
// ranges. So the total depends only on the number of orders, and no order's range is merged into one further up.
func steadyChoices(orders []order, walks []string) (choices []Choice) {
	var total, sum float64
	for _, o := range orders {
		total += o.weight
	}
	start := 0
	for i, o := range orders {
		sum += o.weight
		end := int(math.Round(sum / total * float64(len(orders)*meanWeight)))
		switch last := len(choices) - 1; {
		case end == start:
		case last >= 0 && choices[last].Walk == walks[i]:
			choices[last].Weight += end - start
		default:
			choices = append(choices, Choice{walks[i], end - start})
		}
		start = end
	}
	return choices
}
