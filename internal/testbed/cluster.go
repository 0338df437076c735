package testbed

import (
	"cmp"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/pki"
	"tappet/internal/spec"
)

// Cluster starts roles one by one, as an operator does. A copy with another Host starts them there.
type Cluster struct {
	// Args go to every role. If they name no Consul, the first control plane is added to them.
	Args []string
	// Authority, if set, gives each role a certificate.
	Authority *pki.Authority
	// Program is the build of "tappet" that roles start with. Empty means this tree's.
	Program string
	// Host is nil for this machine.
	Host *Host
	// Descriptors, if set, is each role's hard limit. Its soft limit is then a quarter of that.
	Descriptors int
	t           testing.TB
}

// NewCluster returns a cluster with no role yet.
func NewCluster(t testing.TB, args ...string) *Cluster { return &Cluster{Args: args, t: t} }

// Secured gives the cluster a CA.
func (c *Cluster) Secured() *Cluster {
	var err error
	c.Authority, err = pki.NewAuthority(c.t.TempDir())
	Must(c.t, err)
	return c
}

// On returns the cluster as it is seen from a host.
func (c Cluster) On(host *Host) *Cluster {
	c.Host = host
	return &c
}

// Role is one process, which can be started again with the same address and state.
type Role struct {
	*Process
	Label, Address string
	// Certs is its certificate's folder.
	Certs, StateDir string
	// Program is the build that its next start runs.
	Program string
	command func() *exec.Cmd
}

// Restart kills the role if need be, and starts it without waiting for it.
func (r *Role) Restart() {
	r.Kill()
	r.Process = Start(r.t, r.command())
}

// KillAndAwaitClosed is Kill, but returns only when nothing listens at the address:
// a proxy's Envoy ends a moment later.
func (r *Role) KillAndAwaitClosed() {
	r.Kill()
	Await(r.t, r.Label+" to stop listening", func() bool {
		conn, err := net.Dial("tcp", r.Address)
		if err == nil {
			_ = conn.Close()
		}
		return err != nil
	})
}

// Terminate sends SIGTERM, and returns when the role has ended in good order.
func (r *Role) Terminate() {
	r.t.Helper()
	r.Signal(syscall.SIGTERM)
	Await(r.t, r.Label+" to end", r.Ended)
	if r.Outcome() != "exit status 0" {
		r.t.Fatalf("%s ended with %s", r.Label, r.Outcome())
	}
}

func (c *Cluster) address() string {
	if c.Host == nil {
		return FreeAddress(c.t)
	}
	return c.Host.FreeAddress()
}

func (c *Cluster) start(kind spec.Role, profile spec.Profile, args ...string) *Role {
	c.t.Helper()
	dir := c.t.TempDir()
	r := &Role{Label: profile.Label, Address: c.address(), Certs: filepath.Join(dir, "certs"), StateDir: dir}
	shared := []string{"--label", profile.Label, "--zone", profile.Zone, "--listen", r.Address, "--state-dir", dir}
	if c.Authority != nil {
		_, err := c.Authority.Issue(r.Certs, pki.Request{Identity: profile.Identity(kind)})
		Must(c.t, err)
		shared = append(shared, "--certs", r.Certs)
	}
	// The test's own arguments come last, so that they win.
	args = slices.Concat(args[:1], shared, c.Args, args[1:])
	host, descriptors := c.Host, c.Descriptors
	r.Program = cmp.Or(c.Program, Tappet(c.t))
	r.command = func() *exec.Cmd {
		cmd := CommandOf(c.t, r.Program, args...)
		if descriptors > 0 {
			limits := fmt.Sprintf(`ulimit -S -n %d && ulimit -H -n %d && exec "$@"`, descriptors/4, descriptors)
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", limits, "sh"}, cmd.Args...)
		}
		return host.Enter(cmd)
	}
	r.Process = Start(c.t, r.command())
	return r
}

// ControlRole is a control plane. Its admin API is on the loopback of its host.
type ControlRole struct {
	*Role
	*Admin
}

// Control starts a control plane, and returns when it is ready.
func (c *Cluster) Control(label string, args ...string) *ControlRole {
	c.t.Helper()
	api := FreeAddress(c.t)
	r := c.start(spec.RoleControl, spec.Profile{Label: label}, append([]string{"control", "--admin", api}, args...)...)
	r.AwaitLine(0, "ready: ")
	if !slices.Contains(c.Args, "--consul") {
		c.Args = append(slices.Clip(c.Args), "--control", r.Address)
	}
	return &ControlRole{r, NewAdmin(c.t, api)}
}

// Apply stores a project, and returns when it is served.
func (c *ControlRole) Apply(project Files) { c.Tappet("apply", project.Dir(c.t)).Must(c.t) }

// GatewayRole is a gateway, with a caller of it.
type GatewayRole struct {
	*Role
	*Gateway
}

// Gateway starts a gateway.
func (c *Cluster) Gateway(label, zone string, args ...string) *GatewayRole {
	c.t.Helper()
	r := c.start(spec.RoleGateway, spec.Profile{Label: label, Zone: zone},
		append([]string{"proxy", "--role", "gateway"}, args...)...)
	return &GatewayRole{r, NewGateway(c.t, r.Address)}
}

// Controller starts a controller.
func (c *Cluster) Controller(label, zone string, args ...string) *Role {
	c.t.Helper()
	return c.start(spec.RoleController, spec.Profile{Label: label, Zone: zone},
		append([]string{"proxy", "--role", "controller"}, args...)...)
}

// Worker starts an invoker.
func (c *Cluster) Worker(profile spec.Profile, args ...string) *Role {
	c.t.Helper()
	own := []string{"invoker", "--sets", strings.Join(profile.Sets, ","), "--distribution", profile.Distribution}
	for flag, value := range map[string]int64{
		"--weight": int64(profile.Weight), "--slots": int64(profile.Slots), "--memory": profile.Memory,
	} {
		if value > 0 {
			own = append(own, flag, fmt.Sprint(value))
		}
	}
	return c.start(spec.RoleWorker, profile, append(own, args...)...)
}
