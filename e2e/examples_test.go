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

func TestPlantOutlivesItsUplink(t *testing.T) {
	t.Parallel()
	publisher := testbed.Need(t, "mosquitto_pub")
	mosquitto := testbed.Need(t, "mosquitto")
	consultest.Binary(t)
	network := testbed.Isolate(t)
	if network == nil {
		return
	}
	hosts := map[string]*testbed.Host{"edge": network.Host(), "cloud": network.Host()}
	settings := files{"mosquitto.conf": "listener 1883 127.0.0.1\nallow_anonymous true\n"}.Dir(t)
	testbed.Start(t, hosts["edge"].Enter(exec.Command(mosquitto,
		"-c", filepath.Join(settings, "mosquitto.conf")))).AwaitLine(0, "running")
	const period = 5 * time.Second
	dir, archive := testbed.Example(t, "mqtt"), t.TempDir()
	edit(t, dir, "* * * * *", fmt.Sprint("@every ", period), ".tappet/archive", archive,
		"go, run, pipeline/main.go", testbed.Build(t, "examples/mqtt/pipeline")).WriteTo(t, dir)
	p := loadProject(t, dir)
	cluster := testbed.NewCluster(t, "--consul", consultest.Start(t, consultest.Host(network.Hub)).Address).Secured()
	control := cluster.Control("control", "--listen", network.Hub+":7071")
	plantControl := cluster.On(hosts["edge"]).Control("plant")
	gateway := cluster.On(hosts["edge"]).Gateway("gateway", "edge", "--control", plantControl.Address)
	roles := startMembers(p, func(zone string) *testbed.Cluster { return cluster.On(hosts[zone]) })
	control.AwaitHealthy(labelsOf(p)...)
	control.Tappet("apply", dir).Must(t)
	testbed.Await(t, "the trigger to connect",
		func() bool { return strings.Contains(control.Tappet("status").Stdout, "connected") })

	// The nth reading has a root mean square of n, and a form that no result has.
	const raw = ".00000e0"
	readings := 0
	publishFor := func(d time.Duration) {
		for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			readings++
			testbed.Run(t, hosts["edge"].Enter(exec.Command(publisher,
				"-h", "127.0.0.1", "-q", "1", "-t", "sensors/1", "-m", fmt.Sprintf("[%d%s]", readings, raw)))).Must(t)
		}
	}
	publishFor(5 * time.Second)
	hosts["edge"].SetCut(true)
	publishFor(20 * time.Second)
	gateway.Kill()
	publishFor(5 * time.Second)
	gateway.Restart()
	restarted := time.Now()
	publishFor(35 * time.Second)
	healed := time.Now()
	hosts["edge"].SetCut(false)

	var results map[string]int
	var signs []time.Time
	testbed.Await(t, "every result to reach the cloud", func() bool {
		results, signs = map[string]int{}, nil
		entries, _ := os.ReadDir(archive)
		for _, entry := range entries {
			line, _ := os.ReadFile(filepath.Join(archive, entry.Name()))
			when, result, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
			if at, err := time.Parse(time.RFC3339, when); err == nil && result == " alive" {
				signs = append(signs, at)
			} else if err == nil {
				results[result]++
			}
		}
		queue := control.Member("gateway").Queue
		return len(results) >= readings && slices.ContainsFunc(signs, healed.Before) && queue != nil && queue.Queued == 0
	})
	for n := 1; n <= readings; n++ {
		if count := results[fmt.Sprintf("sensors/1 vibration %d.000", n)]; count != 1 {
			t.Errorf("the reading %d has %d results", n, count)
		}
	}
	for at := restarted.Add(3 * period).Truncate(period); at.Before(healed); at = at.Add(period) {
		if len(slices.DeleteFunc(slices.Clone(signs), func(sign time.Time) bool { return !sign.Equal(at) })) != 1 {
			t.Errorf("the schedule did not run once at %s, while the plant was cut off: %v", at, signs)
		}
	}
	if ran := control.Tappet("audit", "--tag", "MQTT", "--since", "1h").Stdout; !strings.Contains(ran, "W_2") ||
		strings.Contains(ran, "cloud") {
		t.Errorf("readings ran on:\n%s", ran)
	}
	for _, outside := range []string{archive, roles["W_1"].StateDir, roles["CloudCtl"].StateDir, control.StateDir} {
		if found := testbed.Run(t, exec.Command("grep", "-rlF", raw, outside)); found.Stdout != "" {
			t.Error("a raw reading is in ", found.Stdout)
		}
	}
	t.Logf("%d readings and %d signs of life, all there %s after the link came back", readings, len(signs),
		time.Since(healed).Round(time.Second))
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
