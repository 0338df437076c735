package testbed

import "fmt"

// wiring is a pair of veth devices. The kernel carries its packets, far faster than the test could.
type wiring struct {
	network   *Network
	host      *Host
	router    *Host
	routerIP  string
	near, far string
}

// WiredHost adds a host that every other can reach, on a link that can be cut but not delayed.
// Given a router, which is another wired host with none, it is also cut off with that router,
// but not from the others behind it.
func (n *Network) WiredHost(router *Host) *Host {
	n.t.Helper()
	h := n.unlinkedHost()
	w := &wiring{n, h, router, n.Hub, fmt.Sprint("to", n.hosts), fmt.Sprint("from", n.hosts)}
	h.wire = w
	if router != nil {
		w.routerIP = router.IP
		n.forward(router)
		n.ip(nil, fmt.Sprintf("route add %s/32 via %s dev %s onlink src %s", h.IP, router.IP, router.wire.near, n.Hub))
	}
	n.ip(router, fmt.Sprintf("link add %s address %s type veth peer name %s address %s netns %d",
		w.near, nearMAC, w.far, farMAC, h.pid),
		"link set "+w.near+" up", fmt.Sprintf("route add %s/32 dev %s src %s", h.IP, w.near, w.routerIP))
	n.ip(h, "link set lo up", "link set "+w.far+" up", fmt.Sprintf("address add %s/32 dev %s", h.IP, w.far),
		fmt.Sprintf("route add default via %s dev %s onlink", w.routerIP, w.far))
	w.setCut(false)
	return h
}

const nearMAC, farMAC, nobodysMAC = "02:00:00:00:00:01", "02:00:00:00:00:02", "02:00:00:00:00:03"

// setCut addresses frames to nobody. A device that is down or a route that is gone would tell the sender.
func (w *wiring) setCut(cut bool) {
	near, far := nearMAC, farMAC
	if cut {
		near, far = nobodysMAC, nobodysMAC
	}
	const neighbour = "neighbour replace %s lladdr %s dev %s nud permanent"
	w.network.ip(w.router, fmt.Sprintf(neighbour, w.host.IP, far, w.near))
	w.network.ip(w.host, fmt.Sprintf(neighbour, w.routerIP, near, w.far))
}

// AddLocalAddress gives a host another address, which no other host can reach.
func (n *Network) AddLocalAddress(host *Host, ip string) { n.ip(host, "address add "+ip+"/32 dev lo") }
