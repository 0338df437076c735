package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// pair is a control plane, a gateway, and the workers cloud and vault.
type pair struct {
	t            *testing.T
	cluster      *testbed.Cluster
	control      *testbed.ControlRole
	gateway      *testbed.GatewayRole
	cloud, vault *testbed.Role
	url          string
}

// startPair returns with version 1 in force, which sends every call to cloud.
func startPair(t *testing.T, args ...string) *pair {
	p := &pair{t: t, cluster: testbed.NewCluster(t, args...), url: testbed.NewWitness(t).URL}
	p.control = p.cluster.Control("control")
	p.gateway = p.cluster.Gateway("gateway", "")
	p.cloud = p.cluster.Worker(spec.Profile{Label: "cloud"})
	p.vault = p.cluster.Worker(spec.Profile{Label: "vault"})
	p.control.AwaitHealthy("gateway", "cloud", "vault")
	p.control.Apply(p.project("cloud"))
	return p
}

func (p *pair) project(worker string) files {
	return files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {url: %q}}}", p.url),
		"policy.yaml": only("default", worker),
	}
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	testbed.Must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// restartFrom starts the control plane again, with a copy of the folder as its state.
func (p *pair) restartFrom(dir string) {
	p.control.Kill()
	testbed.Must(p.t, os.RemoveAll(p.control.StateDir))
	testbed.Must(p.t, os.CopyFS(p.control.StateDir, os.DirFS(dir)))
	p.control.Restart()
	p.control.AwaitLine(0, "ready: ")
}

// mustBeLeftOn waits until the gateway's Envoy is back, and checks that nothing has changed for it.
func (p *pair) mustBeLeftOn(worker, problem string) {
	p.t.Helper()
	testbed.Await(p.t, "Envoy to connect", func() bool { return p.control.Member("gateway").Connected })
	testbed.Await(p.t, "the status to say "+problem, func() bool {
		p.gateway.MustRunOn("f", "", worker)
		return strings.Contains(strings.Join(p.control.Status().Problems, "\n"), problem)
	})
	p.control.AwaitLine(0, "the store disagrees with the members")
	p.gateway.MustRunOn("f", "", worker)
}

func (p *pair) mustEndDisagreement(worker string, version int, args ...string) {
	p.t.Helper()
	if out := p.control.Tappet(args...).Must(p.t); !strings.Contains(out, fmt.Sprintln("applied version", version)) {
		p.t.Fatalf("want version %d: %s", version, out)
	}
	p.gateway.MustRunOn("f", "", worker)
	testbed.Await(p.t, "the problem to clear", func() bool { return len(p.control.Status().Problems) == 0 })
}

func TestAnOlderOrEmptyStateFolderChangesNothing(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	backup := t.TempDir()
	testbed.Must(t, os.Rename(copyOf(t, filepath.Join(p.control.StateDir, "store")), filepath.Join(backup, "store")))
	p.control.Apply(p.project("vault"))

	p.restartFrom(backup)
	p.mustBeLeftOn("vault", "the store is at version 1, but the gateway gateway holds version 2")
	p.mustEndDisagreement("cloud", 3, "rollback", "1")

	p.restartFrom(t.TempDir())
	p.mustBeLeftOn("cloud", "the store is empty, but the gateway gateway holds version 3")
	p.cloud.Restart()
	p.cloud.AwaitLine(0, "ready: ")
	p.gateway.MustRunOn("f", "", "cloud")

	// A gateway that restarts has no configuration left, and still takes none from the wrong store.
	p.control.Kill()
	p.gateway.KillAndAwaitClosed()
	p.gateway.Restart()
	p.restartFrom(t.TempDir())
	awaitProblem(t, p.control, "the gateway gateway holds version 3")
	testbed.Await(t, "Envoy to connect", func() bool { return p.control.Member("gateway").Connected })
	if reply := p.gateway.Do(call{Target: "f"}); reply.Err == nil {
		t.Errorf("the gateway answers: %s", reply)
	}
	p.control.Apply(p.project("vault"))
	p.gateway.AwaitLine(0, "ready: ")
	p.mustEndDisagreement("vault", 5, "rollback", "4")
}

func TestAnEmptyConsulAndStateFolderChangeNothing(t *testing.T) {
	t.Parallel()
	agent := consultest.Start(t)
	p := startPair(t, "--consul", agent.Address)
	p.control.Kill()
	_, err := agent.Client.KV().DeleteTree("tappet/", nil)
	testbed.Must(t, err)
	p.restartFrom(t.TempDir())
	p.mustBeLeftOn("cloud", "the store is empty, but the gateway gateway holds version 1")
	p.mustEndDisagreement("vault", 2, "apply", p.project("vault").Dir(t))
}

func TestADamagedOldReleaseStopsNothing(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	p.control.Apply(p.project("vault"))
	damaged := filepath.Join(p.control.StateDir, "store", "releases", "1.json")
	testbed.Must(t, os.WriteFile(damaged, []byte(`{"form`), 0o600))
	p.control.Restart()
	p.control.AwaitLine(0, "ready: ")
	p.control.AwaitLine(0, "version 1 is damaged")
	for _, command := range []string{"status", "history"} {
		if out := p.control.Tappet(command).Must(t); !strings.Contains(out, "version 1 is damaged") {
			t.Errorf("%s does not name it:\n%s", command, out)
		}
	}
	p.control.Tappet("rollback").MustFail(t, 1, "version 1 is damaged: "+damaged)
	p.gateway.MustRunOn("f", "", "vault")
	if left, _ := os.ReadFile(damaged); string(left) != `{"form` {
		t.Errorf("the file now holds %q", left)
	}
}

func TestAnInvokerResumesFromItsDisk(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	p.control.Kill()
	p.cloud.Restart()
	p.cloud.AwaitLine(0, "ready: ")
	p.gateway.MustRunOn("f", "", "cloud")
	catalog := filepath.Join(p.cloud.StateDir, "catalog.json")
	if info, err := os.Stat(catalog); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}

	testbed.Must(t, os.Remove(catalog))
	p.cloud.Restart()
	p.cloud.AwaitLine(0, "no functions on disk")
	if slices.ContainsFunc(p.cloud.Lines(), func(line string) bool { return strings.HasPrefix(line, "ready: ") }) {
		t.Error("it says that it is ready, with nothing on disk")
	}
	p.control.Restart()
	p.cloud.AwaitLine(0, "ready: ")
}

func TestApplyWaitsForAGatewayThatIsTooBusyToAnswer(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	envoy := testbed.EnvoyOf(t, p.gateway.Pid())
	testbed.Freeze(t, envoy)
	testbed.Await(t, "Envoy to miss its check", func() bool { return !p.control.Member("gateway").Healthy })
	p.control.Tappet("apply", p.project("vault").Dir(t), "--timeout", "1s").MustFail(t, 1, "still lag: gateway gateway")
	p.control.Tappet("drain", "cloud", "--timeout", "1s").MustFail(t, 1, "the gateway gateway lags")
	testbed.Must(t, syscall.Kill(envoy, syscall.SIGCONT))
	p.control.Tappet("drain", "cloud").Must(t)
	p.gateway.MustRunOn("f", "", "vault")
}

func TestARejectedGenerationFailsTheApply(t *testing.T) {
	// Envoy reads the machine's certificates only when a cluster first needs them.
	roots := filepath.Join(files{"roots.pem": "no certificate"}.Dir(t), "roots.pem")
	t.Setenv("SSL_CERT_FILE", roots)
	p := startPair(t)
	rejected := p.project("faas")
	rejected["tappet.yaml"] = `{version: 1, functions: {f: {platform: true}},
  workers: {faas: {direct: true, platform: {kind: openfaas, url: "https://` + testbed.FreeAddress(t) + `"}}}}`
	p.control.Tappet("apply", rejected.Dir(t)).MustFail(t, 1, "Failed to load trusted CA certificates")
	awaitProblem(t, p.control, "the gateway gateway rejected its configuration")
	p.control.Tappet("drain", "cloud", "--timeout", "1s").MustFail(t, 1, "the gateway gateway rejected it")
	p.gateway.MustRunOn("f", "", "cloud")

	p.control.Apply(p.project("vault"))
	p.gateway.MustRunOn("f", "", "vault")
	p.control.Tappet("drain", "cloud").Must(t)
}
