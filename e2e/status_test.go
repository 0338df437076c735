package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// uncalled is a function that no call reaches.
const uncalled = "f: {command: [./f]}"

// awaitProblemOfKind also checks that the problem has its metric, and fails "status --check".
func awaitProblemOfKind(t *testing.T, control *testbed.ControlRole, kind admin.ProblemKind, text string) {
	t.Helper()
	testbed.Await(t, "a problem that says "+text, func() bool {
		return slices.ContainsFunc(control.Status().Problems, func(p string) bool { return strings.Contains(p, text) })
	})
	control.Tappet("status", "--check").MustFail(t, 1, text)
	if control.Metric("tappet_problem", fmt.Sprintf("kind=%q", kind)) == 0 {
		t.Errorf("the metric has no problem of the kind %s", kind)
	}
}

func awaitNoProblem(t *testing.T, control *testbed.ControlRole) {
	t.Helper()
	testbed.Await(t, "the problems to clear", func() bool { return len(control.Status().Problems) == 0 })
	control.Tappet("status", "--check").Must(t)
}

func TestStatusListsExpiredCertificates(t *testing.T) {
	t.Parallel()
	s := startOneWorker(testbed.NewCluster(t).Secured(), uncalled)
	roles := map[spec.Role]*testbed.Role{
		spec.RoleControl: s.control.Role, spec.RoleGateway: s.gateway.Role, spec.RoleWorker: s.worker,
	}
	issue := func(role spec.Role, life time.Duration) time.Time {
		request := pki.Request{Identity: spec.Identity{Role: role, Label: string(role)}, ValidFor: life}
		issued, err := s.cluster.Authority.Issue(roles[role].Certs, request)
		testbed.Must(t, err)
		return issued.Expires()
	}
	for role := range roles {
		issue(role, 6*time.Second)
	}
	for role := range roles {
		awaitProblemOfKind(t, s.control, admin.ProblemCertificateExpired, fmt.Sprintf("of the %s %[1]s expired at", role))
	}

	// A control plane that has just started knows of them only from their handshakes.
	issue(spec.RoleControl, time.Hour)
	s.control.Restart()
	s.control.AwaitLine(0, "ready: ")
	awaitProblemOfKind(t, s.control, admin.ProblemCertificateExpired, "so it cannot connect")

	issue(spec.RoleGateway, time.Hour)
	expires := issue(spec.RoleWorker, 2*time.Hour)
	s.control.AwaitHealthy("gateway", "worker")
	awaitNoProblem(t, s.control)
	testbed.MustHave(t, s.control.Tappet("status").Must(t), expires.UTC().Format(time.RFC3339))
	const metric = "tappet_certificate_expiry_timestamp_seconds"
	if got := s.control.Metric(metric, `role="worker"`, `certificate="own"`); got != float64(expires.Unix()) {
		t.Errorf("the worker's certificate ends at %v, and its metric is %v", expires.Unix(), got)
	}
}

func TestStatusListsAProxyThatShedsLoad(t *testing.T) {
	t.Parallel()
	dial := func(t *testing.T, s oneWorker) net.Conn {
		conn, err := net.Dial("tcp", s.gateway.Role.Address)
		testbed.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	t.Run("memory", func(t *testing.T) {
		t.Parallel()
		s := startOneWorker(testbed.NewCluster(t), uncalled, "--memory", "128MiB", "--threads", "1")
		awaitNoProblem(t, s.control)
		// Uploads that never end fill Envoy's buffers.
		body := make([]byte, 1<<20)
		testbed.Await(t, "Envoy to shed load", func() bool {
			conn := dial(t, s)
			_ = conn.SetDeadline(time.Now().Add(time.Second))
			fmt.Fprintf(conn, "POST /function/f HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", 8*len(body))
			for range 7 {
				_, _ = conn.Write(body)
			}
			return strings.Contains(s.gateway.Do(call{Target: "unknown"}).Body, "overloaded")
		})
		awaitProblemOfKind(t, s.control, admin.ProblemShedding, "the gateway gateway sheds load, since it is short of memory")
	})
	t.Run("connections", func(t *testing.T) {
		t.Parallel()
		cluster := testbed.NewCluster(t)
		cluster.Descriptors = 400
		s := startOneWorker(cluster, uncalled, "--threads", "1")
		var flood []net.Conn
		for range cluster.Descriptors {
			flood = append(flood, dial(t, s))
		}
		awaitProblemOfKind(t, s.control, admin.ProblemShedding, "too many connections")
		for _, conn := range flood {
			_ = conn.Close()
		}
		awaitNoProblem(t, s.control)
	})
}

func TestStatusListsAFunctionThatNoWorkerCanStart(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "program")
	s := startOneWorker(testbed.NewCluster(t), fmt.Sprintf("f: {command: [%q]}", program))
	awaitNoProblem(t, s.control)
	s.gateway.MustFailWith(call{Target: "f"}, wire.NoWorker)
	awaitProblemOfKind(t, s.control, admin.ProblemCannotStart, "no worker can start the function f: on worker: cannot run")
	testbed.Must(t, os.Symlink(testbed.Build(t, "e2e/testdata/function"), program))
	testbed.Await(t, "a call to succeed", func() bool { return s.gateway.Do(call{Target: "f"}).OK() })
	awaitNoProblem(t, s.control)
}

func TestStatusListsMembersOfOtherReleases(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control-1", "--zone", "plant")
	cluster.Program = testbed.Released(t)
	worker := cluster.Worker(spec.Profile{Label: "old"})
	awaitProblemOfKind(t, control, admin.ProblemOtherRelease, ": worker old")
	worker.Program = testbed.Tappet(t)
	worker.Restart()
	awaitNoProblem(t, control)

	version := strings.Fields(testbed.Run(t, testbed.Command(t, "version")).Must(t))[1]
	plane := control.Status().ControlPlanes[0]
	if plane.Label != "control-1" || plane.Zone != "plant" || plane.TappetVersion != version {
		t.Errorf("%+v", plane)
	}
	testbed.MustHave(t, control.Tappet("status").Must(t), "control-1", version)
}

func TestForgetADeadWorker(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t).Address)
	controls := []*testbed.ControlRole{cluster.Control("control-0"), cluster.Control("control-1")}
	worker := cluster.Worker(spec.Profile{Label: "w"})
	for _, control := range controls {
		control.AwaitHealthy("w")
	}
	controls[0].Tappet("forget", "w").MustFail(t, 1, `"w" is running`)
	worker.Kill()
	// As the only worker, it is held as healthy after its check has failed.
	testbed.Await(t, "forget to succeed", func() bool { return controls[0].Tappet("forget", "w").Status == 0 })
	for _, control := range controls {
		testbed.Await(t, "the worker to go", func() bool { return len(control.Status().Workers) == 0 })
	}
	worker.Restart()
	for _, control := range controls {
		control.AwaitHealthy("w")
		testbed.Await(t, "the mark to go", func() bool { return len(control.Status().Marks.Forgotten) == 0 })
	}
}
