package testbed

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

// Poisson starts a call at each arrival until ctx ends, however many are still running, and then waits for them all.
// Each is given an exponential service time with the mean.
func Poisson(ctx context.Context, seed uint64, rate float64, mean time.Duration, call func(service time.Duration)) {
	var callers sync.WaitGroup
	defer callers.Wait()
	random := rand.New(rand.NewPCG(seed, 0))
	for next := time.Now(); ; {
		next = next.Add(time.Duration(random.ExpFloat64() / rate * float64(time.Second)))
		service := time.Duration(random.ExpFloat64() * float64(mean)).Round(time.Millisecond)
		select {
		case <-time.After(time.Until(next)):
			callers.Go(func() { call(service) })
		case <-ctx.Done():
			return
		}
	}
}
