package containers

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

func statusMiB(b *testing.B, pid int, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testbed.Must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	testbed.Must(b, err)
	return kib / 1024
}

// BenchmarkIdleInvoker reads the resident size of a tappet-invoker that has pulled an image, run calls,
// and then rested.
// The baseline is the Go example, an HTTP server that does nothing else.
func BenchmarkIdleInvoker(b *testing.B) {
	env, _ := containerbed.Use(b, containerbed.Runc)
	cluster := testbed.NewCluster(b)
	control, gateway := cluster.Control("control"), cluster.Gateway("gateway", "")
	cmd := exec.Command(containerbed.BuildStatic(b, "cmd/tappet-invoker"),
		append(cluster.Args, "--label", "local", "--listen", testbed.FreeAddress(b), "--state-dir", b.TempDir())...)
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"))
	invoker := testbed.Start(b, cmd)
	cmd = exec.Command(containerbed.BuildStatic(b, "examples/containers/go"))
	cmd.Env = []string{"PORT=0"}
	baseline := testbed.Start(b, cmd)

	image := imagebed.NewRegistry(b, "").Push("probe:1", containerbed.Probe(b))
	control.Apply(testbed.Files{"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {image: %q}}}", image)})
	control.AwaitHealthy("local", "gateway")
	// The calls come after the invoker has trimmed what the pull left, so all that they need is counted.
	time.Sleep(10 * time.Second)
	b.Logf("before any call: %.1f MiB", statusMiB(b, invoker.Pid(), "VmRSS"))
	for b.Loop() {
		testbed.MustAllSucceed(b, gateway.Burst(20, testbed.Call{Target: "f"}))
		time.Sleep(10 * time.Second)
	}
	resident := statusMiB(b, invoker.Pid(), "VmRSS")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(resident, "idle-MiB")
	b.ReportMetric(statusMiB(b, invoker.Pid(), "RssAnon"), "private-MiB")
	b.ReportMetric(statusMiB(b, invoker.Pid(), "VmHWM"), "peak-MiB")
	b.ReportMetric(resident/statusMiB(b, baseline.Pid(), "VmRSS"), "idle/hello")
}
