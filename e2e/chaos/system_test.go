package chaos

import (
	"crypto/tls"
	"fmt"
	"sync"
	"testing"

	"tappet/e2e/chaos/history"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/containerbed"
)

// metricsAddress is on each member's own host.
const metricsAddress = "127.0.0.1:9090"

// proxyThreads spares two of the controllers a second thread, which makes every call dearer.
var proxyThreads = map[string]int{"gateway-a": 2, "gateway-c": 2, "ctl-a": 2, "ctl-b": 1, "ctl-c": 1}

// system has a host for Consul and for each role, and a router for each zone.
type system struct {
	t      *testing.T
	pace   pace
	record *record
	consul *consultest.Agent
	// hosts has the zones' routers too.
	hosts map[string]*testbed.Host
	roles map[string]*testbed.Role
	// past has the processes that have been replaced, for their logs.
	past   pastProcesses
	admins map[string]*admin.Client
	views  views
	// program is the build of "tappet" that is tested.
	program string
	// function is the path of the program that the functions run.
	function string
	// definitions is the part of tappet.yaml that never changes.
	definitions string
	// script and version are the last that was applied.
	script  history.Script
	version int64
	// code is the text of the shipped function's one file.
	code string
	// revisions counts those of the shipped function.
	revisions int
	backup    backup
	// callers has one for each gateway.
	callers []caller
	calling sync.WaitGroup
}

func startSystem(t *testing.T) *system {
	_, imageCache := containerbed.Use(t, containerbed.Runc)
	function := containerbed.BuildStatic(t, program)
	s := &system{
		t: t, pace: paceOf(*wantedFaults), record: newRecord(), program: testbed.Tappet(t),
		function: function, definitions: definitions(t, function),
		hosts: map[string]*testbed.Host{}, roles: map[string]*testbed.Role{}, admins: map[string]*admin.Client{},
	}
	if *released {
		s.program = testbed.Released(t)
	}
	s.watchMachine()
	network := testbed.NewNetwork(t)
	for _, name := range append([]string{"consul"}, zones...) {
		s.hosts[name] = network.WiredHost(nil)
	}
	s.consul = consultest.Start(t, consultest.Host(s.hosts["consul"].IP), consultest.Within(s.hosts["consul"].Enter))
	cluster := testbed.NewCluster(t, "--consul", s.consul.Address).Secured()
	cluster.Program = s.program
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
			"--metrics", metricsAddress, "--threads", fmt.Sprint(proxyThreads[m.Label])).Role
		s.callers = append(s.callers, s.callerOf(m.Label))
	}
	for _, m := range layout.Controllers {
		s.roles[m.Label] = hostFor(m).Controller(m.Label,
			m.Zone, "--metrics", metricsAddress, "--threads", fmt.Sprint(proxyThreads[m.Label]))
	}
	for _, m := range layout.Workers {
		on := hostFor(m)
		s.startWitness(network, m.Label)
		args := []string{"--runtime", containerbed.Runc, "--image-cache", imageCache, "--prepared", "1"}
		switch m.Label {
		case direct:
			continue
		case fronted:
			args = []string{"--platform", platformFile(t)}
		}
		s.roles[m.Label] = on.Worker(spec.Profile{Label: m.Label, Zone: m.Zone, Sets: m.Sets, Slots: m.Slots},
			append(args, "--metrics", metricsAddress)...)
	}
	t.Cleanup(s.keepLogs)
	s.watch()
	s.awaitBack(visitor)
	s.roles[visitor].Terminate()
	s.apply(firstScript)
	s.awaitBack(workers.labels...)
	s.backUp()
	var starting sync.WaitGroup
	for _, worker := range natives {
		starting.Go(func() {
			for _, function := range called() {
				s.instance(worker, function)
			}
		})
	}
	starting.Wait()
	return s
}

func (s *system) adminAddress(plane string) string { return s.hosts[plane].IP + ":7070" }

func (s *system) trust() *tls.Config {
	credentials, err := pki.Load(s.roles[planes[0].Label].Certs)
	testbed.Must(s.t, err)
	return credentials.ClientTLS(spec.RoleControl)
}
