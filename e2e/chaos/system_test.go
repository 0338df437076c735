package chaos

import (
	"crypto/tls"
	"fmt"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"tappet/e2e/chaos/history"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

var (
	zones  = []string{"a", "b", "c"}
	planes = []history.Member{{Label: "control-a", Zone: "a"}, {Label: "control-b", Zone: "b"}}
	layout = history.Layout{
		Gateways:    []history.Member{{Label: "gateway-a", Zone: "a"}, {Label: "gateway-c", Zone: "c"}},
		Controllers: []history.Member{{Label: "ctl-a", Zone: "a"}, {Label: "ctl-b", Zone: "b"}, {Label: "ctl-c", Zone: "c"}},
		Workers: []history.Member{
			{Label: "a1", Zone: "a", Sets: []string{"all", "odd", "in-a"}, Slots: 100},
			{Label: "a2", Zone: "a", Sets: []string{"all", "even", "in-a"}, Slots: 100},
			{Label: "b1", Zone: "b", Sets: []string{"all", "odd", "in-b"}, Slots: 100},
			{Label: "b2", Zone: "b", Sets: []string{"all", "even", "in-b"}, Slots: 2},
			{Label: "c1", Zone: "c", Sets: []string{"all", "odd", "in-c"}, Slots: 100},
			{Label: "c2", Zone: "c", Sets: []string{"all", "even", "in-c"}, Slots: 100},
			{Label: visitor, Zone: "b", Sets: []string{"all", "odd", "in-b"}, Slots: 100, Visitor: true},
		},
	}
	// survivors are paused, cut off and drained, but never ended, so that what they leak adds up.
	survivors = []string{"control-a", "gateway-a", "ctl-a", "a1"}
)

const (
	visitor      = "b3"
	proxyThreads = 2
	// metricsAddress is on each member's own host.
	metricsAddress = "127.0.0.1:9090"
)

// system has a host for Consul and for each role, and a router for each zone.
type system struct {
	t      *testing.T
	record *record
	consul *consultest.Agent
	// hosts has the zones' routers too.
	hosts map[string]*testbed.Host
	roles map[string]*testbed.Role
	// past has the processes that have been replaced, for their logs.
	past   pastProcesses
	admins map[string]*admin.Client
	views  views
	// config is the tappet.yaml, and version the last that was applied.
	config  string
	version int64
}

func startSystem(t *testing.T) *system {
	_, imageCache := containerbed.Use(t, containerbed.Runc)
	s := &system{
		t: t, record: newRecord(), config: config(t),
		hosts: map[string]*testbed.Host{}, roles: map[string]*testbed.Role{}, admins: map[string]*admin.Client{},
	}
	network := testbed.NewNetwork(t)
	for _, name := range append([]string{"consul"}, zones...) {
		s.hosts[name] = network.WiredHost(nil)
	}
	s.consul = consultest.Start(t, consultest.Host(s.hosts["consul"].IP), consultest.Within(s.hosts["consul"].Enter))
	cluster := testbed.NewCluster(t, "--consul", s.consul.Address).Secured()
	hostFor := func(m history.Member) *testbed.Cluster {
		s.hosts[m.Label] = network.WiredHost(s.hosts[m.Zone])
		return cluster.On(s.hosts[m.Label])
	}
	for _, m := range planes {
		on := hostFor(m)
		s.roles[m.Label] = on.Control(m.Label, "--admin", s.adminAddress(m.Label), "--insecure").Role
		s.admins[m.Label] = admin.NewClient(s.adminAddress(m.Label), "", s.trust())
	}
	for _, m := range layout.Gateways {
		s.roles[m.Label] = hostFor(m).Gateway(m.Label, m.Zone,
			"--metrics", metricsAddress, "--threads", fmt.Sprint(proxyThreads)).Role
	}
	for _, m := range layout.Controllers {
		s.roles[m.Label] = hostFor(m).Controller(m.Label,
			m.Zone, "--metrics", metricsAddress, "--threads", fmt.Sprint(proxyThreads))
	}
	for _, m := range layout.Workers {
		on := hostFor(m)
		s.startWitness(network, m.Label)
		s.roles[m.Label] = on.Worker(spec.Profile{Label: m.Label, Zone: m.Zone, Sets: m.Sets, Slots: m.Slots},
			"--metrics", metricsAddress, "--runtime", containerbed.Runc, "--image-cache", imageCache, "--prepared", "1")
	}
	t.Cleanup(s.keepLogs)
	s.watch()
	s.awaitBack(visitor)
	s.roles[visitor].Terminate()
	s.apply(firstScript)
	for _, worker := range regulars(layout.Workers) {
		s.awaitBack(worker)
		for _, function := range functions {
			s.instance(worker, function)
		}
	}
	return s
}

func (s *system) adminAddress(plane string) string { return s.hosts[plane].IP + ":7070" }

func (s *system) trust() *tls.Config {
	credentials, err := pki.Load(s.roles[planes[0].Label].Certs)
	testbed.Must(s.t, err)
	return credentials.ClientTLS(spec.RoleControl)
}

// regulars returns the labels of those that are not visitors.
func regulars(members ...[]history.Member) (labels []string) {
	for _, m := range slices.Concat(members...) {
		if !m.Visitor {
			labels = append(labels, m.Label)
		}
	}
	return labels
}

const idempotent = "repeatable"

var functions = []string{"command", idempotent, "container"}

// config gives each function its name as an argument, by which its process can be found.
// Its wait and timeouts outlast every fault, so that none excuses running out of either.
func config(t *testing.T) string {
	const program = "e2e/chaos/testdata/function"
	image := imagebed.Layout(t,
		imagebed.Image(t, v1.Config{Entrypoint: []string{"/app"}}, containerbed.GoLayer(t, program)))
	return fmt.Sprintf(`version: 1
wait: 1m
functions:
  command: {command: [%[1]q, command], <<: &all {min: 1, env: {WITNESS: %[3]q}}}
  repeatable: {command: [%[1]q, repeatable], idempotent: true, <<: *all}
  container: {image: %[2]q, args: [container], memory: 128MiB, <<: *all}
`, containerbed.BuildStatic(t, program), image, witnessAddress)
}
