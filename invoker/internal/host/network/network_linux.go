package network

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tappet/invoker/internal/host/namespace"
)

// Helper is the program that carries outgoing traffic.
const Helper = "slirp4netns"

const ownNamespace = "/proc/thread-self/ns/net"

// Network is one namespace. It is safe for concurrent use.
type Network struct {
	namespace *os.File
	helper    *exec.Cmd
	// The helper ends when exitPipe closes, so it cannot outlive us.
	exitPipe *os.File
}

// New returns a network that is ready for use.
func New(ctx context.Context, subnet netip.Prefix) (*Network, error) {
	n := new(Network)
	err := namespace.OnThread(func() (err error) {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			n.namespace, err = os.Open(ownNamespace)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("make a network namespace: %w", err)
	}
	if err := n.startHelper(ctx, subnet); err != nil {
		_ = n.namespace.Close()
		return nil, err
	}
	return n, nil
}

func (n *Network) startHelper(ctx context.Context, subnet netip.Prefix) error {
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	exitPipeEnd, exitPipe, err := os.Pipe()
	if err != nil {
		_ = readyEnd.Close()
		return err
	}
	var stderr firstBytes
	n.exitPipe = exitPipe
	n.helper = exec.Command(Helper, "--configure", "--mtu=65520", "--disable-host-loopback",
		"--cidr="+subnet.String(), "--enable-sandbox", "--enable-seccomp",
		"--ready-fd=3", "--exit-fd=4", "--netns-type=path", "/proc/self/fd/5", "eth0")
	n.helper.ExtraFiles = []*os.File{readyEnd, exitPipeEnd, n.namespace}
	n.helper.Stderr = &stderr
	n.helper.Env = []string{}
	// A terminal's Ctrl-C must not cut off the calls that are still finishing.
	n.helper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The helper's sandbox mounts on /tmp and unmounts the old root, having made only "/" private.
	// From the host's namespace, that would unmount the host's own shared mounts.
	err = namespace.WithPrivateMounts("/", n.helper.Start)
	_, _ = readyEnd.Close(), exitPipeEnd.Close()
	if err != nil {
		_ = exitPipe.Close()
		return fmt.Errorf("start %s: %w", Helper, err)
	}
	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		n.stopHelper()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%s did not start: %s", Helper, strings.Join(strings.Fields(stderr.kept.String()), " "))
	}
	return nil
}

func (n *Network) stopHelper() {
	_ = n.exitPipe.Close()
	_ = n.helper.Process.Kill()
	_ = n.helper.Wait()
}

// firstBytes keeps the start of the helper's output, which says why it failed.
type firstBytes struct{ kept bytes.Buffer }

func (b *firstBytes) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), 1024-b.kept.Len())])
	return len(data), nil
}

// Close frees the namespace, once no process or socket is left in it.
func (n *Network) Close() {
	n.stopHelper()
	_ = n.namespace.Close()
}

// Path is where another program can find the namespace, until Close.
func (n *Network) Path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), n.namespace.Fd()) }

func enter(namespace *os.File) error {
	raw, err := namespace.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = unix.Setns(int(fd), unix.CLONE_NEWNET) }); closed != nil {
		return closed
	}
	return os.NewSyscallError("setns", err)
}

// visit runs open inside the network. A socket stays in the network where it was made.
func visit[T any](n *Network, open func() (T, error)) (socket T, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(ownNamespace)
	if err != nil {
		return socket, err
	}
	defer home.Close()
	if err := enter(n.namespace); err != nil {
		return socket, err
	}
	socket, err = open()
	if err := enter(home); err != nil {
		// Go must never give this thread to another goroutine, and will not while a lock is left.
		runtime.LockOSThread()
		panic(fmt.Errorf("leave a container's network: %w", err))
	}
	return socket, err
}

// Dial connects to an IP address and port as seen from inside. With one address, Go dials on the calling goroutine.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	return visit(n, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) })
}

// Listen listens on an IP address and port inside.
func (n *Network) Listen(address string) (net.Listener, error) {
	return visit(n, func() (net.Listener, error) { return net.Listen("tcp4", address) })
}

// ResolvConf is a container's /etc/resolv.conf. It keeps the machine's search domains and options.
func ResolvConf(subnet netip.Prefix) string {
	// At the subnet's third address, the helper passes queries on to the machine's resolver.
	text := "nameserver " + subnet.Addr().Next().Next().Next().String() + "\n"
	own, _ := os.ReadFile("/etc/resolv.conf")
	for line := range strings.Lines(string(own)) {
		if strings.HasPrefix(line, "search") || strings.HasPrefix(line, "options") {
			text += strings.TrimSpace(line) + "\n"
		}
	}
	return text
}
