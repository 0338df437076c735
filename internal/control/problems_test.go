package control

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
)

// wantKinds takes each problem as "kind: subject", and checks that all the control planes say the same.
func wantKinds(t *testing.T, planes []*testPlane, want ...string) {
	t.Helper()
	pass(2 * link.Heartbeat)
	first := planes[0].Status().ProblemDetails
	var got []string
	for _, problem := range first {
		got = append(got, fmt.Sprintf("%s: %s", problem.Kind, problem.Subject))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q: %+v", got, want, first)
	}
	for _, p := range planes[1:] {
		if other := p.Status().ProblemDetails; !reflect.DeepEqual(other, first) {
			t.Fatalf("%s lists %+v, and %s lists %+v", planes[0].address, first, p.address, other)
		}
	}
}

func (s *system) twoPlanes(changes ...func(*Options)) []*testPlane {
	changes = append(changes, withPeers("p", "q"))
	return []*testPlane{s.plane("p", changes...), s.plane("q", changes...)}
}

func TestCertificateProblems(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		planes := s.twoPlanes()
		endsIn := func(d time.Duration) pki.Expiry {
			return pki.Expiry{Expires: time.Now().Add(d), Due: time.Now().Add(d - 10*time.Second)}
		}
		ca, own := endsIn(time.Minute), endsIn(20*time.Second)
		holding := func(e pki.Expiries) func(*link.Report) { return func(r *link.Report) { r.Certificates = e } }
		old := s.join(spec.RoleWorker, "a", holding(pki.Expiries{Own: own, CA: ca}), planes[0])
		s.join(spec.RoleGateway, "g", holding(pki.Expiries{CA: ca, Serving: endsIn(time.Minute)}), planes[1])
		wantKinds(t, planes)
		pass(10 * time.Second)
		wantKinds(t, planes, "certificate_expiring: worker a")
		pass(10 * time.Second)
		wantKinds(t, planes, "certificate_expired: worker a")
		old.stop()
		pass(roster.RelinkGrace)
		wantKinds(t, planes, "certificate_expired: worker a", "down: worker a")
		s.join(spec.RoleWorker, "a", holding(pki.Expiries{Own: endsIn(time.Hour), CA: ca}), planes[1])
		wantKinds(t, planes)
		pass(15 * time.Second)
		wantKinds(t, planes, "certificate_expiring: CA", "certificate_expiring: gateway g")
	})
}

func TestOtherReleasesAreJudgedByTheNewestControlPlane(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		var planes []*testPlane
		for address, version := range map[string]string{"p": "v1.9.0", "q": "v1.10.0"} {
			planes = append(planes, s.plane(address, withPeers("p", "q"), func(o *Options) {
				o.TappetVersion = version
				o.Profile = spec.Profile{Label: "control-" + address, Zone: "zone-" + address}
			}))
		}
		s.join(spec.RoleWorker, "new", func(r *link.Report) { r.TappetVersion = "v1.10.0" }, planes[0])
		s.worker("released", planes[1])
		wantKinds(t, planes, "other_release: unknown", "other_release: v1.9.0")
		planes[0].wantProblem("reports no version) than the newest control plane (v1.10.0): worker released")
		planes[0].wantProblem(": control control-p")
		for _, c := range planes[0].Status().ControlPlanes {
			if c.Label != "control-"+c.Address || c.Zone != "zone-"+c.Address {
				t.Errorf("%+v", c)
			}
		}
	})
}

func TestEveryControlPlaneListsWhatOneHasSeen(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		found, withIt := withSource()
		p := s.plane("p", withPeers("p", "q"), withIt)
		s.gateway("g", p).stop()
		pass(roster.RelinkGrace)
		planes := []*testPlane{p, s.plane("q", withPeers("p", "q"))}
		s.join(spec.RoleWorker, "w", func(r *link.Report) { r.Address = "nowhere" }, p)
		found.Set(discovery.Topology{Stale: true})
		wantKinds(t, planes, "control_plane: ", "down: gateway g", "turned_away: ")
		planes[1].wantProblem("at p: Consul cannot be reached")
	})
}

func TestFunctionThatNoWorkerCanStart(t *testing.T) {
	failing := spec.Load{Memory: 100 << 20, Problems: map[string]string{"f": "no such file"}}
	running := failing
	running.Instances = map[string]int{"f": 1}
	untried := spec.Load{Memory: 100 << 20}
	for name, test := range map[string]struct {
		tag    string
		memory int64
		a, b   spec.Load
		want   string
	}{
		"all fail":                {a: failing, b: failing, want: "on a: no such file"},
		"one has not tried":       {a: failing, b: untried},
		"one has an instance":     {a: failing, b: running},
		"all of its tag fail":     {tag: "only-a", a: failing, b: untried, want: "on a: no such file"},
		"only another tag's fail": {tag: "only-a", a: untried, b: failing},
		"too large for all":       {memory: 101, a: untried, b: untried, want: "needs more memory"},
		"too large for one":       {memory: 101, a: untried, b: spec.Load{Memory: 101 << 20}},
	} {
		t.Run(name, func(t *testing.T) {
			inProcess(t, func(t *testing.T, s *system) {
				p := s.plane("p")
				s.join(spec.RoleWorker, "a", func(r *link.Report) { r.Load = &test.a }, p)
				s.join(spec.RoleWorker, "b", func(r *link.Report) { r.Load = &test.b }, p)
				content := contentWith("f")
				content.Script = []source.File{{Name: "policy.yaml", Text: "- only-a:\n    - workers: [a]\n  followup: fail\n"}}
				f := content.Functions["f"]
				f.Tag = test.tag
				f.Memory = test.memory << 20
				content.Functions["f"] = f
				p.apply(content)
				problems := strings.Join(p.Status().Problems, "\n")
				_, why, listed := strings.Cut(problems, "no worker can start the function f")
				if listed != (test.want != "") || !strings.Contains(why, test.want) {
					t.Errorf("want %q: %s", test.want, problems)
				}
			})
		})
	}
}
