package xds

// CompileAhead compiles what the proxies that were served earlier will ask of c, so that they need not wait for that
// when their turn comes. It may take long, and c keeps no reference to earlier.
func (c *Config) CompileAhead(earlier *Config) {
	for proxy, snapshot := range earlier.snapshots.ready() {
		kind := kindOf(proxy)
		c.translation(proxy, c.network(kind, earlier.networks.peek(kind)), snapshot)
	}
}
