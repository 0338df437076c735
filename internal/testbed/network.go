package testbed

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Network is test hosts, each a network namespace with a link to the test's own, which routes between them.
// The test carries every packet itself, so it can delay or lose them on any kernel.
type Network struct {
	// Hub is the test's own address, as the hosts see it.
	Hub   string
	t     testing.TB
	hosts int
}

// isolatedVariable is set for a test that runs itself again.
const isolatedVariable = "TESTBED_ISOLATED"

// Isolate runs the test again in a network namespace of its own, and returns nil when that run is over.
// In that run it returns the network. Nothing is left to clean up: all of it ends with the processes.
func Isolate(t *testing.T) *Network {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		return NewNetwork(t)
	}
	Need(t, "ip")
	Need(t, "nsenter")
	if output, err := exec.Command(Need(t, "unshare"), "--net", "true").CombinedOutput(); err != nil {
		Missing(t, fmt.Sprintf("cannot make a network namespace, which takes root: %s", output))
	}
	// Nothing can be fetched from in there.
	Tappet(t)
	Envoy(t)
	cmd := exec.Command("unshare", "--net", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	for _, arg := range os.Args {
		if strings.HasPrefix(arg, "-test.artifacts") || strings.HasPrefix(arg, "-test.outputdir") {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("in its own network: %v", err)
	}
	return nil
}

// NewNetwork is for a test that has a network namespace to itself already.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	n := &Network{Hub: "10.77.0.1", t: t}
	n.ip(nil, "link set lo up", "address replace "+n.Hub+"/32 dev lo")
	n.forward(nil)
	return n
}

func (n *Network) forward(router *Host) {
	Run(n.t, router.Enter(exec.Command("sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"))).Must(n.t)
}

func (n *Network) ip(host *Host, commands ...string) {
	n.t.Helper()
	cmd := host.Enter(exec.Command("ip", "-batch", "-"))
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	Run(n.t, cmd).Must(n.t)
}

// Host is one test host.
type Host struct {
	IP  string
	pid int
	// port is the last that was given out.
	port  int
	cut   atomic.Bool
	delay atomic.Int64
	// wire is nil if the test carries the host's packets.
	wire *wiring
}

// Host adds a host that every other can reach.
func (n *Network) Host() *Host { return n.hostBehind(nil, n.Hub) }

// HostBehind adds a host that only its neighbour can reach.
func (n *Network) HostBehind(neighbour *Host) *Host { return n.hostBehind(neighbour, neighbour.IP) }

func (n *Network) unlinkedHost() *Host {
	n.t.Helper()
	n.hosts++
	holder := Start(n.t, exec.Command("unshare", "--net", "sh", "-c", "echo made; exec sleep infinity"))
	holder.AwaitLine(0, "made")
	return &Host{IP: fmt.Sprintf("10.77.%d.2", n.hosts), pid: holder.Pid(), port: 7000}
}

func (n *Network) hostBehind(neighbour *Host, neighbourIP string) *Host {
	n.t.Helper()
	h := n.unlinkedHost()
	near, far := fmt.Sprint("to", n.hosts), fmt.Sprint("from", n.hosts)
	a, b := openTunnel(n.t, near), openTunnel(n.t, far)
	n.ip(nil, fmt.Sprintf("link set %s netns %d", far, h.pid))
	if neighbour != nil {
		n.ip(nil, fmt.Sprintf("link set %s netns %d", near, neighbour.pid))
	}
	n.ip(neighbour, "link set "+near+" up", fmt.Sprintf("route add %s/32 dev %s src %s", h.IP, near, neighbourIP))
	n.ip(h, "link set lo up", "link set "+far+" up",
		fmt.Sprintf("address add %s/32 dev %s", h.IP, far), "route add default dev "+far)
	go h.carry(a, b)
	go h.carry(b, a)
	return h
}

func (h *Host) carry(from, to *os.File) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 4096)
	defer close(inFlight)
	go func() {
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	for {
		data := make([]byte, 1500)
		size, err := from.Read(data)
		if err != nil {
			return
		}
		if !h.cut.Load() {
			inFlight <- packet{data[:size], time.Now().Add(time.Duration(h.delay.Load()))}
		}
	}
}

// SetCut makes the host's link lose every packet, without a word to either side.
func (h *Host) SetCut(cut bool) {
	h.cut.Store(cut)
	if h.wire != nil {
		h.wire.setCut(cut)
	}
}

// SetDelay delays each packet on the host's link, in both directions. A wired link has no delay.
func (h *Host) SetDelay(delay time.Duration) { h.delay.Store(int64(delay)) }

// FreeAddress returns an address on the host that no other caller gets.
func (h *Host) FreeAddress() string {
	h.port++
	return net.JoinHostPort(h.IP, strconv.Itoa(h.port))
}

// Enter makes a command run on the host. A nil host is the test's own.
func (h *Host) Enter(cmd *exec.Cmd) *exec.Cmd {
	if h == nil {
		return cmd
	}
	entered := exec.Command("nsenter",
		append([]string{"--net", "--target", strconv.Itoa(h.pid), cmd.Path}, cmd.Args[1:]...)...)
	entered.Env, entered.Dir = cmd.Env, cmd.Dir
	return entered
}

// Dial connects from the host.
func (h *Host) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	enterErr := inNamespaceOf(h.pid, func() { conn, err = new(net.Dialer).DialContext(ctx, network, address) })
	if enterErr != nil {
		return nil, enterErr
	}
	return conn, err
}

// Listen listens on the host.
func (h *Host) Listen(address string) (listener net.Listener, err error) {
	if enterErr := inNamespaceOf(h.pid, func() { listener, err = net.Listen("tcp", address) }); enterErr != nil {
		return nil, enterErr
	}
	return listener, err
}
