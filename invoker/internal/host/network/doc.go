// Package network gives a container a network of its own, and changes nothing in the machine's.
//
// Calls come in by sockets that the invoker opens inside the namespace, at the speed of loopback. Connections go out
// through slirp4netns, which makes them as any program would: there is no bridge, subnet or firewall rule to collide or
// to leak, containers cannot reach each other, and the machine's loopback is out of their reach.
package network
