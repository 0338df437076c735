// Package scale decides how many instances each function needs, and who gets them when the workers cannot hold all.
// It follows Wang, Ali-Eldin and Shenoy, "LaSS: Running Latency Sensitive Serverless Computations at the Edge".
//
// A loop feeds one [Estimator] for each function, puts the estimates and what is running into a [Snapshot], and carries
// out the [Plan] that [Allocate] returns. Allocate remembers nothing and reads no clock,
// so anybody can run the next round.
//
// # What a plan guarantees
//
// On each worker, take the functions that want an instance, may use the worker and fit on it.
// Round its capacity down to a multiple of the greatest common divisor of their sizes.
// Divide that among their tenants by weight, and each tenant's part among its functions.
// The whole instances that fit into a function's part of each worker, up to what it wants, are its Guaranteed.
// It is always granted those, whatever its neighbours run.
//
// When all functions have instances of one size, the same workers and no limit per worker, each is also granted
// min(wanted, ⌊C·w/Σw⌋), where C is how many instances the workers hold.
// In other cases the allocator aims at the same Share, and moves neighbours to reach it,
// but packing whole instances may fall short.
//
// No worker is given more than its capacity. No function is left short while one more instance fits on a worker that
// it may use. From the same snapshot, deflation grants each function at least the CPU and instances that termination
// does.
package scale
