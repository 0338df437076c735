// Package discovery describes which workers and controllers exist, wherever that is learned.
//
// A Source follows the members, a Registrar announces one, and Peers finds the control planes. The package consul
// below this one has all three. Static is a Source that is told its members.
package discovery

import "context"

// Source follows a topology. Its members need not be valid or distinct: a control plane normalizes them.
type Source interface {
	// Watch calls publish with the topology once it is known and after each change, until ctx ends.
	// While the source is unreachable, the last topology stands. Publish must not block.
	Watch(ctx context.Context, publish func(Topology))
}

// Registrar announces a process, so that a Source or Peers finds it.
type Registrar interface {
	// Register keeps the process registered until ctx ends, and then removes it. It retries by itself.
	Register(ctx context.Context, role Role, profile Profile, address string)
}

// Peers follows the control planes.
type Peers interface {
	// WatchControlPlanes calls publish with their addresses, best first, after each change until ctx ends.
	WatchControlPlanes(ctx context.Context, publish func(addresses []string))
}
