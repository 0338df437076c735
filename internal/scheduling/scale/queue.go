package scale

import (
	"math"
	"slices"
	"time"
)

// queue is a queue with Poisson arrivals whose servers are added slowest first. Calls are taken to land on the slowest
// free server, which is M/M/c for equal servers and the worst case for unequal ones.
type queue struct {
	arrivals, service float64 // calls a second; service is that of all servers together
	// logBelow is the logarithm of P(fewer calls than servers) / P(as many), which itself overflows.
	logBelow float64
}

func newQueue(arrivals float64) queue { return queue{arrivals: arrivals, logBelow: math.Inf(-1)} }

func (q *queue) add(speed float64) {
	q.service += speed
	q.logBelow = logOnePlusExp(q.logBelow) + math.Log(q.service/q.arrivals)
}

// with adds instances, given by their service times in rising order.
func (q queue) with(instances []time.Duration, concurrency int) queue {
	for _, service := range slices.Backward(instances) {
		for range max(concurrency, 1) {
			q.add(1 / service.Seconds())
		}
	}
	return q
}

// within is the share of calls that wait at most so many seconds.
func (q *queue) within(wait float64, rule Rule) float64 {
	if q.service <= q.arrivals {
		return 0
	}
	load := q.arrivals / q.service
	logAllBusy := -logOnePlusExp(q.logBelow + math.Log1p(-load))
	if rule == Paper {
		const rounding = 1e-9
		return -math.Expm1(logAllBusy + math.Floor(wait*q.service+rounding)*math.Log(load))
	}
	return -math.Expm1(logAllBusy - (q.service-q.arrivals)*wait)
}

func logOnePlusExp(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
