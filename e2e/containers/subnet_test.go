package containers

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

// startNeighbour makes a network namespace at the other end of a link, with the probe at 10.0.2.3 and 192.0.2.2.
// The first is in slirp4netns's own default range, and the second in our first choice.
func startNeighbour(t *testing.T) {
	const script = `set -e
ip link add near netns "$1" type veth peer name far
ip address add 10.0.2.3/24 dev far
ip address add 192.0.2.2/24 dev far
ip link set far up
nsenter --net --target "$1" sh -ec '
	ip address add 10.0.2.77/24 dev near
	ip address add 192.0.2.77/24 dev near
	ip link set near up'
PORT=80 exec "$2"`
	probe := containerbed.BuildStatic(t, "internal/testbed/containerbed/probe")
	testbed.Start(t, exec.Command("unshare", "--net", "sh", "-c", script, "sh", strconv.Itoa(os.Getpid()), probe))
	t.Cleanup(func() { _ = exec.Command("ip", "link", "delete", "near").Run() })
	testbed.Await(t, "the neighbour", func() bool {
		conn, err := net.Dial("tcp", "192.0.2.2:80")
		return err == nil && conn.Close() == nil
	})
}

func TestContainersSubnetHidesNoNeighbour(t *testing.T) {
	site := on(t, containerbed.Runc)
	startNeighbour(t)
	p := project("f: {image: %q}", site.probe())
	s := site.up(p)
	for _, neighbour := range []string{"10.0.2.3", "192.0.2.2"} {
		site.report(s.MustCall("f/fetch?q=http://"+neighbour, ""))
	}
	testbed.MustHave(t, s.MustCall("f/read?q=/etc/resolv.conf", "").Body, "nameserver 203.0.113.3")

	site.env = append(site.env, "TAPPET_CONTAINER_SUBNET=172.30.5.128/25")
	s = site.up(p)
	site.report(s.MustCall("f/fetch?q=http://10.0.2.3", ""))
	testbed.MustHave(t, s.MustCall("f/read?q=/etc/resolv.conf", "").Body, "nameserver 172.30.5.131")
}
