package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/project"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
)

// edit replaces texts, given in pairs, in a project's tappet.yaml.
func edit(t testing.TB, dir string, pairs ...string) files {
	text, err := os.ReadFile(filepath.Join(dir, "tappet.yaml"))
	testbed.Must(t, err)
	return files{"tappet.yaml": strings.NewReplacer(pairs...).Replace(string(text))}
}

func loadProject(t testing.TB, dir string) *project.Project {
	loaded, diagnostics := project.Load(dir)
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return loaded
}

// startMembers starts a project's workers and controllers, each on the cluster that its zone gives,
// and returns them by label.
func startMembers(p *project.Project, clusterIn func(zone string) *testbed.Cluster) map[string]*testbed.Role {
	roles := map[string]*testbed.Role{}
	for _, c := range p.Controllers {
		roles[c.Label] = clusterIn(c.Zone).Controller(c.Label, c.Zone)
	}
	for _, w := range p.Workers {
		roles[w.Label] = clusterIn(w.Zone).Worker(w, "--dir", p.Dir)
	}
	return roles
}

func labelsOf(p *project.Project) (labels []string) {
	for _, profile := range slices.Concat(p.Workers, p.Controllers, []spec.Profile{{Label: "gateway"}}) {
		labels = append(labels, profile.Label)
	}
	return labels
}

func TestFactory(t *testing.T) {
	t.Parallel()
	p := loadProject(t, testbed.Example(t, "factory"))
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t).Address).Secured()
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	roles := startMembers(p, func(string) *testbed.Cluster { return cluster })
	control.Tappet("apply", p.Dir).Must(t)
	for _, dead := range []string{"LocalCtl_1", "LocalCtl_2", "CloudCtl"} {
		control.AwaitHealthy(labelsOf(p)...)
		testbed.Await(t, "critical calls to run", func() bool { return gateway.Do(call{Target: "stop-line"}).OK() })
		roles[dead].KillAndAwaitClosed()
		for range 20 {
			if dead == "LocalCtl_1" {
				gateway.MustFailWith(call{Target: "stop-line"}, wire.NoWorker)
			} else if reply := gateway.MustCall("stop-line", ""); reply.Zone != "floor" || reply.Controller != "LocalCtl_1" {
				t.Fatalf("with %s dead, critical: %s", dead, reply)
			}
			reply := gateway.MustCall("predict", "")
			if reply.Zone != "cloud" || (reply.Controller == "CloudCtl") == (dead == "CloudCtl") {
				t.Fatalf("with %s dead, machine_learning: %s", dead, reply)
			}
			gateway.MustRunOn("report", "", "internal-1")
		}
		roles[dead].Restart()
		roles[dead].AwaitLine(0, "ready: ")
	}
	// With the cloud's workers gone too, the followup must not bring the call back to the factory.
	control.Tappet("drain", "cloud-1").Must(t)
	control.Tappet("drain", "cloud-2").Must(t)
	gateway.MustFailWith(call{Target: "predict"}, wire.NoWorker)
}

func TestMQTT(t *testing.T) {
	testbed.Need(t, "mosquitto_sub")
	mosquitto, pipeline := testbed.Need(t, "mosquitto"), testbed.Build(t, "examples/mqtt/pipeline")
	consultest.Binary(t)
	network := testbed.Isolate(t)
	if network == nil {
		return
	}
	hosts := map[string]*testbed.Host{"edge": network.Host(), "cloud": network.Host()}
	brokerHost := network.HostBehind(hosts["edge"])
	broker, database := brokerHost.IP+":1883", hosts["edge"].FreeAddress()
	part := func(name string) *exec.Cmd {
		cmd := exec.Command(pipeline, name)
		cmd.Env = append(os.Environ(), "BROKER="+broker, "DATABASE="+database)
		return cmd
	}
	settings := files{"mosquitto.conf": "listener 1883 " + brokerHost.IP + "\nallow_anonymous true\n"}.Dir(t)
	testbed.Start(t, brokerHost.Enter(exec.Command(mosquitto,
		"-c", filepath.Join(settings, "mosquitto.conf")))).AwaitLine(0, "running")
	testbed.Run(t, brokerHost.Enter(part("sensors"))).Must(t)
	testbed.Start(t, hosts["edge"].Enter(part("database")))

	dir := testbed.Example(t, "mqtt")
	edit(t, dir, "127.0.0.1:1883", broker, "127.0.0.1:7200", database).WriteTo(t, dir)
	p := loadProject(t, dir)
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t, consultest.Host(network.Hub)).Address).Secured()
	control := cluster.Control("control", "--listen", network.Hub+":7071")
	gateway := cluster.Gateway("gateway", "")
	startMembers(p, func(zone string) *testbed.Cluster { return cluster.On(hosts[zone]) })
	control.AwaitHealthy(labelsOf(p)...)

	// Without a script, a function's name decides where it runs. So try it under many.
	unplaced := "version: 1\nfunctions:\n"
	for i := range 16 {
		unplaced += fmt.Sprintf("  collect-%d: {command: [%q, collect], env: {BROKER: %q, DATABASE: %q}}\n",
			i, pipeline, broker, database)
	}
	control.Apply(files{"tappet.yaml": unplaced})
	landed := map[string]int{}
	for i := range 16 {
		reply := gateway.Do(call{Target: fmt.Sprint("collect-", i)})
		landed[reply.Zone]++
		if reply.OK() != (reply.Zone == "edge") || !reply.OK() && !strings.Contains(reply.Body, "no data from the broker") {
			t.Errorf("without a script, in the zone %q: %s", reply.Zone, reply)
		}
	}
	t.Logf("without a script, collection landed in %v", landed)
	if landed["cloud"] == 0 {
		t.Error("none landed in the cloud")
	}

	control.Tappet("apply", dir).Must(t)
	for range 20 {
		reply := gateway.MustRunOn("pipeline", "", "W_1")
		steps := stepsOf(t, reply)
		if reply.Body != "1 of 6 sensors shake too much\n" || len(steps) != 3 || steps[0].Worker != "W_2" {
			t.Fatal(reply, steps)
		}
	}
}

// localityNames is how many names the function goes by.
// Without a script each name keeps to one zone, so one would show only its luck.
const localityNames = 12

func upLocality(t testing.TB) (*testbed.System, string) {
	near, far := testbed.FreeAddress(t), testbed.FreeAddress(t)
	testbed.Start(t, exec.Command(testbed.Build(t, "examples/locality/data"), "-near", near, "-far", far))
	awaitListening(t, far)
	dir := testbed.Example(t, "locality")
	config := edit(t, dir, "127.0.0.1:7201", near, "127.0.0.1:7202", far, "query:", "query: &query")["tappet.yaml"]
	for i := range localityNames {
		config += fmt.Sprintf("  query-%d: *query\n", i)
	}
	files{"tappet.yaml": config}.WriteTo(t, dir)
	return testbed.Up(t, dir), config
}

func TestLocality(t *testing.T) {
	t.Parallel()
	s, _ := upLocality(t)
	for _, document := range []string{"small", "large"} {
		if reply := s.MustRunOn("query/"+document, "", "near-1"); reply.Body != document+"\n" {
			t.Error(reply)
		}
	}
	s.Tappet("drain", "--zone", "near").Must(t)
	if reply := s.MustCall("query/small", ""); reply.Zone != "far" {
		t.Error(reply)
	}
}

// BenchmarkLocality reports a call's mean latency, and the share of calls that ran near the data.
func BenchmarkLocality(b *testing.B) {
	s, config := upLocality(b)
	script, err := os.ReadFile(filepath.Join(s.Dir, "policy.yaml"))
	testbed.Must(b, err)
	for _, distribution := range []string{"shared", "isolated", "min_memory", "default"} {
		for _, scripted := range []bool{false, true} {
			project := files{"tappet.yaml": strings.Replace(config, "shared", distribution, 1)}
			if scripted {
				project["policy.yaml"] = string(script)
			}
			s.Tappet("apply", project.Dir(b)).Must(b)
			for _, document := range []string{"small", "large"} {
				b.Run(fmt.Sprintf("%s/script=%t/%s", distribution, scripted, document), func(b *testing.B) {
					gateway := testbed.NewGateway(b, s.Address)
					round := func(document string) (near float64) {
						for i := range localityNames {
							if gateway.MustCall(fmt.Sprint("query-", i, "/", document), "").Zone == "near" {
								near++
							}
						}
						return near
					}
					near := round("small")
					for b.Loop() {
						round(document)
					}
					b.ReportMetric(100*near/localityNames, "%near")
					b.ReportMetric(float64(b.Elapsed())/float64(time.Millisecond)/float64(b.N*localityNames), "ms/call")
				})
			}
		}
	}
}
