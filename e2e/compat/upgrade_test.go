package compat

import (
	"slices"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// site is two zones, each with one of every role, under Consul and mutual TLS. It starts on the last release.
type site struct {
	t        *testing.T
	url      string
	controls []*testbed.ControlRole
	gateways []*testbed.GatewayRole
	roles    map[string]*testbed.Role
	// loads are by gateway.
	loads   map[string]*testbed.Load
	replies []testbed.Reply
	applies int
}

func startReleasedSite(t *testing.T) *site {
	s := &site{t: t, url: newWitness(t), roles: map[string]*testbed.Role{}, loads: map[string]*testbed.Load{}}
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t).Address).Secured()
	cluster.Program = testbed.Released(t)
	for _, zone := range []string{"x", "y"} {
		control, gateway := cluster.Control("control-"+zone), cluster.Gateway("gateway-"+zone, zone)
		s.controls = append(s.controls, control)
		s.gateways = append(s.gateways, gateway)
		controller := cluster.Controller("ctl-"+zone, zone)
		worker := cluster.Worker(spec.Profile{Label: zone, Zone: zone}, "--cpu", "2")
		for _, role := range []*testbed.Role{control.Role, gateway.Role, controller, worker} {
			s.roles[role.Label] = role
		}
	}
	return s
}

// awaitAgreement returns when both control planes find that every member holds their own newest generation.
func (s *site) awaitAgreement() {
	for _, control := range s.controls {
		control.AwaitHealthy("gateway-x", "gateway-y", "ctl-x", "ctl-y", "x", "y")
	}
}

// change applies another script, and checks that the very next call follows it.
// The two CLIs and the two control planes take turns, in all four pairs.
func (s *site) change() {
	s.t.Helper()
	s.awaitAgreement()
	s.applies++
	worker := []string{"x", "y"}[s.applies%2]
	program := []string{testbed.Released(s.t), testbed.Tappet(s.t)}[s.applies%2]
	control := s.controls[s.applies/2%2]
	cli(s.t, program, control, "apply", project(s.url, worker).Dir(s.t)).Must(s.t)
	for _, gateway := range s.gateways {
		gateway.MustRunOn("f", "", worker)
	}
	if status := cli(s.t, program, control, "status").Must(s.t); !strings.Contains(status, "gateway-y") {
		s.t.Errorf("the status lacks a gateway:\n%s", status)
	}
}

func (s *site) startLoad(gateway *testbed.GatewayRole) {
	s.loads[gateway.Label] = gateway.StartLoad(
		testbed.Call{Target: "f?sleep=10ms"}, testbed.Call{Target: "f?sleep=700ms"},
		testbed.Call{Target: "f?sleep=10ms", Tag: "cheap"}, testbed.Call{Target: "twice"})
}

func (s *site) stopLoad(gateway *testbed.GatewayRole) {
	s.replies = append(s.replies, s.loads[gateway.Label].Stop()...)
}

// upgrade replaces one role. A gateway is first taken out of the load, as its balancer would take it.
func (s *site) upgrade(label string) {
	i := slices.IndexFunc(s.gateways, func(g *testbed.GatewayRole) bool { return g.Label == label })
	if i >= 0 {
		s.stopLoad(s.gateways[i])
	}
	replace(s.roles[label], testbed.Tappet(s.t))
	if i >= 0 {
		s.awaitAgreement()
		s.startLoad(s.gateways[i])
	}
	s.change()
	for _, load := range s.loads {
		load.AwaitMore(20)
	}
}

func TestARollingUpgradeUnderLoadFailsNoCall(t *testing.T) {
	t.Parallel()
	for name, order := range map[string]string{
		"as the manual says": "control-x control-y x y ctl-x ctl-y gateway-x gateway-y",
		"backwards":          "gateway-y ctl-y y gateway-x ctl-x x control-y control-x",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startReleasedSite(t)
			s.change()
			for _, gateway := range s.gateways {
				s.startLoad(gateway)
			}
			for label := range strings.FieldsSeq(order) {
				s.upgrade(label)
			}
			for _, gateway := range s.gateways {
				s.stopLoad(gateway)
			}
			t.Logf("%d calls, and %d changes of policy", len(s.replies), s.applies)
			testbed.MustAllSucceed(t, s.replies)
		})
	}
}
