package up

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tappet/discovery"
	"tappet/internal/project"
	"tappet/internal/spec"
	"tappet/internal/util/ports"
)

type memberName struct {
	role  spec.Role
	label string
}

// children starts, restarts and stops the proxies and invokers.
type children struct {
	program, projectDir, stateDir string
	// shared holds the arguments that every child gets.
	shared, env       []string
	accessLog, output io.Writer
	log               *slog.Logger

	// reservePort is ports.Reserve, but for tests.
	reservePort func() (*ports.Reservation, error)
	// died has the first death, which at the start is a reason to give up.
	died chan error
	// hangUp keeps one SIGHUP for the gateway.
	hangUp chan struct{}
	// force ends every child at once.
	forced  context.Context
	force   context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	members map[memberName]*member
	count   int
}

func newChildren(
	f *flags,
	projectDir, envoy, control string,
	accessLog, output io.Writer,
	log *slog.Logger,
) (*children, error) {
	c := &children{
		projectDir: projectDir,
		accessLog:  accessLog,
		output:     output,
		log:        log,
		died:       make(chan error, 1),
		hangUp:     make(chan struct{}, 1),
		members:    map[memberName]*member{},
		shared: []string{
			"--control",
			control,
			"--consul",
			f.consul,
			"--dir",
			projectDir,
			"--otlp",
			f.edge.Collector,
			"--log-level",
			f.log.Level,
			"--log-format",
			f.log.Format,
		},
		env: append(os.Environ(), "TAPPET_ENVOY="+envoy),
	}
	c.reservePort = ports.Reserve
	c.forced, c.force = context.WithCancel(context.Background())
	var err error
	if c.program, err = os.Executable(); err != nil {
		return nil, err
	}
	c.stateDir, err = os.MkdirTemp("", "tappet-up-")
	return c, err
}

func (c *children) startGateway(listen netip.AddrPort, zone string, args []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	metrics, err := c.reservePort()
	if err != nil {
		return fmt.Errorf("reserve a port for the gateway's metrics: %w", err)
	}
	// Only callers reach the address that the user chose. Every link between roles stays on loopback.
	c.launch(&member{
		role:    spec.RoleGateway,
		address: listen.String(),
		metrics: metrics.Address(),
		ports:   []*ports.Reservation{metrics},
		hangUp:  c.hangUp,
		extra:   append([]string{"proxy", "--role", "gateway", "--insecure", "--metrics", metrics.Address()}, args...),
	}, spec.Profile{Label: "gateway", Zone: zone})
	return nil
}

// start starts the project's members that are not running, and returns them.
// If it fails, it leaves none of them running.
func (c *children) start(p *project.Project) ([]*member, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Every port is reserved before any member starts.
	var started []*member
	var profiles []spec.Profile
	for name, profile := range profilesOf(p) {
		if c.members[name] != nil {
			continue
		}
		m := &member{role: name.role}
		started = append(started, m)
		profiles = append(profiles, profile)
		if err := c.reservePorts(m); err != nil {
			for _, m := range started {
				m.releasePorts()
			}
			return nil, fmt.Errorf("reserve a port for the %s %q: %w", name.role, name.label, err)
		}
	}
	for i, m := range started {
		c.launch(m, profiles[i])
	}
	return started, nil
}

func (c *children) reservePorts(m *member) (err error) {
	reserve := func() (string, error) {
		port, err := c.reservePort()
		if err != nil {
			return "", err
		}
		m.ports = append(m.ports, port)
		return port.Address(), nil
	}
	if m.address, err = reserve(); err != nil {
		return err
	}
	if m.role != spec.RoleWorker {
		m.extra = []string{"proxy", "--role", "controller"}
		return nil
	}
	m.metrics, err = reserve()
	m.extra = []string{"invoker", "--metrics", m.metrics}
	return err
}

// setProfiles gives running members the profiles for their next restart. It is for an edit that has been stored.
func (c *children) setProfiles(p *project.Project) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, profile := range profilesOf(p) {
		c.members[name].profile.Store(&profile)
	}
}

func profilesOf(p *project.Project) map[memberName]spec.Profile {
	profiles := map[memberName]spec.Profile{}
	for role, list := range map[spec.Role][]spec.Profile{spec.RoleWorker: p.Workers, spec.RoleController: p.Controllers} {
		for _, profile := range list {
			if !profile.Direct() {
				profiles[memberName{role, profile.Label}] = profile
			}
		}
	}
	return profiles
}

func (c *children) launch(m *member, profile spec.Profile) {
	c.count++
	m.stateDir = filepath.Join(c.stateDir, strconv.Itoa(c.count))
	m.profile.Store(&profile)
	m.wanted, m.dismiss = context.WithCancel(c.forced)
	m.done = make(chan struct{})
	c.members[memberName{m.role, profile.Label}] = m
	c.running.Go(func() { c.supervise(m) })
}

// arguments leave out a worker's platform, which comes with its first desired state, before any function does.
func (c *children) arguments(m *member) []string {
	p := m.profile.Load()
	args := slices.Concat(m.extra, c.shared, []string{
		"--label=" + p.Label, "--zone=" + p.Zone, "--listen", m.address, "--state-dir", m.stateDir,
	})
	if m.role != spec.RoleWorker {
		return args
	}
	args = append(args, "--weight", strconv.Itoa(p.Weight),
		"--slots", strconv.Itoa(p.Slots), "--distribution="+p.Distribution)
	for _, set := range p.Sets {
		// The flag's value is read as CSV.
		args = append(args, `--sets="`+strings.ReplaceAll(set, `"`, `""`)+`"`)
	}
	if p.Memory > 0 {
		args = append(args, "--memory", fmt.Sprint(p.Memory))
	}
	return args
}

// topology gives the project's members with their addresses. Their health is the control plane's to judge.
func (c *children) topology(p *project.Project) (topology discovery.Topology) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, profile := range profilesOf(p) {
		list := &topology.Workers
		if name.role == spec.RoleController {
			list = &topology.Controllers
		}
		*list = append(*list, discovery.Member{Profile: profile, Address: c.members[name].address})
	}
	return topology
}

// others returns the running workers and controllers that the project does not have.
func (c *children) others(p *project.Project) []*member {
	profiles := profilesOf(p)
	return c.where(func(name memberName) bool {
		_, kept := profiles[name]
		return !kept && name.role != spec.RoleGateway
	})
}

func (c *children) where(selects func(memberName) bool) (found []*member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, m := range c.members {
		if selects(name) {
			found = append(found, m)
		}
	}
	return found
}

func addressesOf(members []*member) (addresses []string) {
	for _, m := range members {
		addresses = append(addresses, m.address)
	}
	return addresses
}

// stop asks members to leave, and does not wait for them.
func (c *children) stop(members []*member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.members, func(_ memberName, m *member) bool { return slices.Contains(members, m) })
	for _, m := range members {
		m.dismiss()
	}
}

// stopAll lets the gateway finish its calls while every worker is still there.
func (c *children) stopAll(forced context.Context) {
	defer context.AfterFunc(forced, c.force)()
	for _, gateway := range c.where(func(name memberName) bool { return name.role == spec.RoleGateway }) {
		gateway.dismiss()
		<-gateway.done
	}
	c.stop(c.where(func(memberName) bool { return true }))
	c.running.Wait()
}

func (c *children) pid(role spec.Role, label string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.members[memberName{role, label}]; m != nil {
		return int(m.pid.Load())
	}
	return 0
}
