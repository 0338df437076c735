package bench

import (
	"tappet/internal/protocol/node"
	"tappet/internal/testbed/simproxy"
)

// simulateProxy runs until the fleet ends. It shows each response to seen.
func (f *fleet) simulateProxy(proxy node.Proxy, seen func(*simproxy.Response)) {
	f.tasks.Go(func() {
		err := simproxy.Run(f.ctx, f.control.Address, proxy, seen)
		if f.ctx.Err() == nil {
			f.b.Errorf("the proxy %s: %v", proxy.Label, err)
		}
	})
}
