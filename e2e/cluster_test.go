package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/consul/api"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// site is two zones with a controller and a worker each, under two control planes, with Consul and mutual TLS.
type site struct {
	t        *testing.T
	consul   *consultest.Agent
	cluster  *testbed.Cluster
	controls []*testbed.ControlRole
	gateways []*testbed.GatewayRole
	roles    map[string]*testbed.Role
	witness  *testbed.Witness
}

var siteMembers = []string{"gateway-0", "gateway-1", "ctl-x", "ctl-y", "x", "y"}

func startSite(t *testing.T) *site {
	s := &site{t: t, consul: consultest.Start(t), witness: testbed.NewWitness(t), roles: map[string]*testbed.Role{}}
	s.cluster = testbed.NewCluster(t, "--consul", s.consul.Address).Secured()
	for i, zone := range []string{"x", "y"} {
		s.controls = append(s.controls, s.cluster.Control(fmt.Sprint("control-", i)))
		s.gateways = append(s.gateways, s.cluster.Gateway(fmt.Sprint("gateway-", i), zone))
		s.roles["ctl-"+zone] = s.cluster.Controller("ctl-"+zone, zone)
		s.roles[zone] = s.cluster.Worker(spec.Profile{Label: zone, Zone: zone})
	}
	for _, control := range s.controls {
		control.AwaitHealthy(siteMembers...)
	}
	s.prefer(s.controls[0], "x")
	return s
}

func (s *site) project(first string) files {
	return files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", s.witness.URL),
		"policy.yaml": fmt.Sprintf(
			"- default:\n    - {controller: ctl-%[1]s, workers: [%[1]s]}\n    - workers: [{set: }]\n",
			first,
		),
	}
}

// prefer applies a script that puts a worker first, and checks that the very next call at each gateway follows it.
func (s *site) prefer(control *testbed.ControlRole, worker string) {
	s.t.Helper()
	control.Apply(s.project(worker))
	for _, gateway := range s.gateways {
		gateway.MustRunOn("f", "", worker)
	}
}

// underLoad returns every reply to the calls that were made during the action.
func (s *site) underLoad(action func(more func())) (replies []testbed.Reply) {
	var loads []*testbed.Load
	for _, gateway := range s.gateways {
		loads = append(loads,
			gateway.StartLoad(call{Target: "f?sleep=2ms"}, call{Target: "f?sleep=2ms"}, call{Target: "f?sleep=700ms"}))
	}
	more := func() {
		for _, load := range loads {
			load.AwaitMore(100)
		}
	}
	more()
	action(more)
	more()
	for _, load := range loads {
		replies = append(replies, load.Stop()...)
	}
	s.t.Logf("%d calls", len(replies))
	return replies
}

func (s *site) awaitFresh(control *testbed.ControlRole) {
	control.AwaitHealthy(siteMembers...)
	testbed.Await(s.t, "Consul to be believed", func() bool { return !control.Status().Stale })
	control.AwaitHealthy(siteMembers...)
}

func TestOutagesOfConsulAndControlPlanesFailNoCall(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	one, other := s.controls[0], s.controls[1]
	testbed.MustAllSucceed(t, s.underLoad(func(more func()) {
		t.Log("Consul dies, and returns empty")
		s.consul.Kill()
		testbed.Await(t, "the outage to show", func() bool { return one.Status().Stale })
		one.Tappet("apply", s.project("y").Dir(t)).MustFail(t, 1, "Consul")
		more()
		s.consul.Restart()
		s.awaitFresh(one)
		s.prefer(one, "y")

		for i, control := range s.controls {
			t.Log("one control plane dies")
			control.Kill()
			more()
			s.controls[1-i].AwaitHealthy(siteMembers...)
			s.prefer(s.controls[1-i], []string{"x", "y"}[i])
			control.Restart()
			control.AwaitLine(0, "ready: ")
		}

		t.Log("all three die, and the control planes return first")
		one.Kill()
		other.Kill()
		s.consul.Kill()
		more()
		one.Restart()
		other.Restart()
		other.AwaitHealthy(siteMembers...)
		s.gateways[0].MustRunOn("f", "", "y")
		s.consul.Restart()
		s.awaitFresh(other)
		s.prefer(other, "x")
	}))
}

func TestOrderlyStopsFailNoCall(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	control, gateway := s.controls[0], s.gateways[0]
	testbed.MustAllSucceed(t, s.underLoad(func(more func()) {
		for _, name := range [][]string{{"--worker", "x"}, {"ctl-x"}, {"--zone", "x"}} {
			control.Tappet(append([]string{"drain"}, name...)...).Must(t)
			reply := gateway.MustCall("f", "")
			running, _ := s.witness.Running("x")
			if name[0] != "ctl-x" && (running > 0 || reply.Worker == "x") || name[0] == "ctl-x" && reply.Controller == "ctl-x" {
				t.Fatalf("after drain %s, %d calls run on x: %s", name, running, reply)
			}
			more()
			s.controls[1].Tappet(append([]string{"undrain"}, name...)...).Must(t)
			if reply := gateway.MustRunOn("f", "", "x"); reply.Controller != "ctl-x" {
				t.Fatalf("after undrain %s: %s", name, reply)
			}
		}
		control.Tappet("drain", "x").MustFail(t, 1, "both a worker and a zone")
		control.Tappet("drain", "ctl-z").MustFail(t, 1, "did you mean")

		id := "tappet-worker-x-" + s.roles["x"].Address
		testbed.Must(t, s.consul.Client.Agent().EnableServiceMaintenance(id, "test"))
		testbed.Await(t, "maintenance to drain", func() bool { return control.Member("x").Drained })
		gateway.MustRunOn("f", "", "y")
		testbed.Must(t, s.consul.Client.Agent().DisableServiceMaintenance(id))

		for _, label := range []string{"x", "ctl-x", "y", "ctl-y"} {
			control.AwaitHealthy(siteMembers...)
			s.roles[label].Terminate()
			more()
			s.roles[label].Restart()
		}
		s.awaitFresh(control)
		gateway.MustRunOn("f", "", "x")
	}))
}

func TestKillingFailsOnlyTheCallsThatItHeld(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"x", "ctl-x"} {
		t.Run(victim, func(t *testing.T) {
			s := startSite(t)
			var held <-chan testbed.Reply
			replies := s.underLoad(func(func()) {
				held = s.witness.Hold(s.gateways[0].Gateway, "f", "")
				s.roles[victim].KillAndAwaitClosed()
			})
			if reply := <-held; reply.Code != wire.ConnectionLost.Code {
				t.Errorf("the call that it held: %s", reply)
			}
			failed := slices.DeleteFunc(replies, testbed.Reply.OK)
			// Each of the six callers has one call under way at a time.
			if len(failed) > 6 ||
				slices.ContainsFunc(failed, func(r testbed.Reply) bool {
					return r.Code != wire.ConnectionLost.Code && r.Err == nil
				}) {
				t.Errorf("%d calls failed: %s", len(failed), failed)
			}
		})
	}
}

func TestApplyHistoryAndRollback(t *testing.T) {
	t.Parallel()
	testbed.WithoutRaceDetector(t)
	s := startSite(t)
	one, other := s.controls[0], s.controls[1]
	large := s.project("y")
	var comments strings.Builder
	for i := range 40000 {
		fmt.Fprintf(&comments, "# %x\n", sha256.Sum256(fmt.Append(nil, i)))
	}
	large["policy.yaml"] += comments.String()
	other.Tappet("apply", large.Dir(t), "--if-version", "1", "--author", "operator", "-m", "past one value").Must(t)
	s.gateways[0].MustRunOn("f", "", "y")
	one.Tappet("apply", s.project("x").Dir(t), "--if-version", "1").MustFail(t, 1, "it is 2, not 1")
	one.Tappet("apply", files{
		"tappet.yaml": s.project("x")["tappet.yaml"], "policy.yaml": "- default: []",
	}.Dir(t)).MustFail(t, 1, "policy.yaml:1")
	warnings := one.Tappet("apply", s.project("z").Dir(t), "--if-version", "1").Stderr
	if !strings.Contains(warnings, `no worker has the label "z"`) {
		t.Errorf("apply should warn of a worker that is not running: %s", warnings)
	}
	warnings = one.Tappet("apply", s.project("x").Dir(t), "--if-version", "1").Stderr
	if strings.Contains(warnings, "no worker") {
		t.Errorf("apply should go by the running workers, not the file's: %s", warnings)
	}
	one.Tappet("rollback").Must(t)
	s.gateways[1].MustRunOn("f", "", "x")
	var history []store.Entry
	testbed.Must(t, json.Unmarshal([]byte(other.Tappet("history", "--json").Must(t)), &history))
	if len(history) != 3 || history[0].Note != "rollback to 1" || history[1].Author != "operator" ||
		history[1].Time.IsZero() {
		t.Errorf("%+v", history)
	}

	// A proxy that has frozen is named, and catches up when it thaws.
	frozen := testbed.EnvoyOf(t, s.gateways[1].Pid())
	testbed.Freeze(t, frozen)
	one.Tappet("apply", s.project("y").Dir(t), "--timeout", "1s").MustFail(t, 1, "still lag: gateway gateway-1")
	if status := one.Tappet("status").Must(t); !strings.Contains(status, "3 (old)") {
		t.Errorf("the status should show the old version:\n%s", status)
	}
	testbed.Must(t, syscall.Kill(frozen, syscall.SIGCONT))
	testbed.Await(t, "the proxy to catch up", func() bool { return s.gateways[1].MustCall("f", "").Worker == "y" })
}

func awaitProblem(t *testing.T, control *testbed.ControlRole, text string) {
	t.Helper()
	testbed.Await(t, "the status to say "+text, func() bool {
		return strings.Contains(control.Tappet("status").Must(t), text)
	})
}

func TestBadRegistrationsAreSkippedAndReported(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	testbed.Must(t, s.consul.Client.Agent().ServiceRegister(&api.AgentServiceRegistration{
		ID:      "by-hand",
		Name:    "tappet-worker",
		Address: "127.0.0.1",
		Port:    1,
		Meta:    map[string]string{"label": "heavy", "weight": "a lot"},
	}))
	twin := s.cluster.Worker(spec.Profile{Label: "x", Zone: "x"})
	awaitProblem(t, s.controls[0], "a lot")
	awaitProblem(t, s.controls[1], twin.Address)
	workers := s.controls[0].Status().Workers
	if len(workers) != 2 ||
		!slices.ContainsFunc(workers, func(m admin.Member) bool { return m.Address == s.roles["x"].Address }) {
		t.Errorf("%+v", workers)
	}
	s.gateways[0].MustRunOn("f", "", "x")
}

func TestUpThroughConsul(t *testing.T) {
	t.Parallel()
	agent, w := consultest.Start(t), testbed.NewWitness(t)
	config := fmt.Sprintf(
		"version: 1\nfunctions: {f: {url: %q}}\ncontrollers: {c: {zone: z}}\nworkers:\n  a: {zone: z, sets: [s, t]}\n",
		w.URL,
	)
	s := testbed.Up(t, files{"tappet.yaml": config, "policy.yaml": only("default", "a")}.Dir(t), "--consul", agent.Address)
	services, _, err := agent.Client.Health().Service("tappet-worker", "", true, nil)
	if err != nil || len(services) != 1 || services[0].Service.Meta["sets"] != "s,t" {
		t.Fatalf("%v, %v", services, err)
	}
	load := s.StartLoad(call{Target: "f?sleep=1ms"}, call{Target: "f?sleep=300ms"})
	s.Save(files{"tappet.yaml": strings.Replace(config, "  a:", "  b:", 1), "policy.yaml": only("default", "b")})
	s.MustRunOn("f", "", "b")
	testbed.MustAllSucceed(t, load.Stop())
	s.Stop(testbed.Patience)
	if left, err := agent.Client.Agent().Services(); err != nil || len(left) > 0 {
		t.Errorf("still registered: %v, %v", left, err)
	}
}

func TestControlPlaneRestartsWithoutConsul(t *testing.T) {
	t.Parallel()
	testbed.Smoke(t)
	cluster, w := testbed.NewCluster(t), testbed.NewWitness(t)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	cluster.Worker(spec.Profile{Label: "a"})
	cluster.Worker(spec.Profile{Label: "b"})
	control.AwaitHealthy("gateway", "a", "b")
	config := fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", w.URL)
	control.Apply(files{"tappet.yaml": config, "policy.yaml": only("default", "a")})
	load := gateway.StartLoad(call{Target: "f?sleep=1ms"}, call{Target: "f?sleep=300ms"})
	control.Restart()
	control.AwaitHealthy("gateway", "a", "b")
	gateway.MustRunOn("f", "", "a")
	control.Apply(files{"tappet.yaml": config, "policy.yaml": only("default", "b")})
	gateway.MustRunOn("f", "", "b")
	testbed.MustAllSucceed(t, load.Stop())
}

func TestTwoDatacentersWithOneHome(t *testing.T) {
	t.Parallel()
	home := consultest.Start(t)
	away, w := consultest.Start(t, consultest.Datacenter("dc2"), consultest.JoinWAN(home)), testbed.NewWitness(t)
	here := testbed.NewCluster(t, "--consul", home.Address, "--datacenters", "*")
	there := testbed.NewCluster(t, "--consul", away.Address, "--datacenters", "*")
	first, second := here.Control("first", "--home-datacenter", "dc1"), there.Control("second", "--home-datacenter", "dc1")
	gateway := here.Gateway("gateway", "")
	there.Worker(spec.Profile{Label: "far"})
	first.AwaitHealthy("gateway", "far")
	second.Apply(files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", w.URL)})
	testbed.Await(t, "the release to be served", func() bool { return gateway.Do(call{Target: "f"}).Worker == "far" })
	for agent, want := range map[*consultest.Agent]bool{home: true, away: false} {
		if head, _, err := agent.Client.KV().Get("tappet/head", nil); err != nil || (head != nil) != want {
			t.Errorf("in %s: %v, %v", agent.Datacenter, head, err)
		}
	}
}
