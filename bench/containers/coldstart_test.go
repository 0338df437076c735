package containers

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/opencontainers/runtime-spec/specs-go"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

// bareRunc is the least that runs the probe in a container: the bundle of "runc spec", already unpacked,
// with no seccomp filter, no limits and no network of its own.
type bareRunc struct {
	bundle, address string
	runs            int
}

func newBareRunc(b *testing.B) *bareRunc {
	r := &bareRunc{bundle: b.TempDir(), address: testbed.FreeAddress(b)}
	testbed.Must(b, os.Mkdir(r.bundle+"/rootfs", 0o755))
	testbed.Must(b, os.Rename(containerbed.BuildStatic(b, "internal/testbed/containerbed/probe"), r.bundle+"/rootfs/app"))
	testbed.Run(b, exec.Command("runc", "spec", "--bundle", r.bundle)).Must(b)
	var config specs.Spec
	data, err := os.ReadFile(r.bundle + "/config.json")
	testbed.Must(b, errors.Join(err, json.Unmarshal(data, &config)))
	_, port, _ := net.SplitHostPort(r.address)
	config.Process.Terminal, config.Process.Args, config.Process.Env = false, []string{"/app"}, []string{"PORT=" + port}
	config.Linux.Namespaces = slices.DeleteFunc(config.Linux.Namespaces, func(n specs.LinuxNamespace) bool {
		return n.Type == specs.NetworkNamespace
	})
	data, err = json.Marshal(config)
	testbed.Must(b, errors.Join(err, os.WriteFile(r.bundle+"/config.json", data, 0o600)))
	return r
}

// run times "runc run" up to the first reply.
func (r *bareRunc) run(b *testing.B, times *samples) {
	r.runs++
	cmd := exec.Command("runc", "--root", filepath.Join(r.bundle, "state"),
		"run", "--bundle", r.bundle, fmt.Sprint("bare-", r.runs))
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	times.time(func() {
		testbed.Must(b, cmd.Start())
		for began := time.Now(); ; time.Sleep(500 * time.Microsecond) {
			response, err := client.Get("http://" + r.address)
			if err == nil {
				_ = response.Body.Close()
				return
			} else if time.Since(began) > testbed.Patience {
				b.Fatal(err)
			}
		}
	})
	testbed.Must(b, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
}

// BenchmarkColdStart times a call through the gateway to a function with no instance, in turn with a bare runc.
func BenchmarkColdStart(b *testing.B) {
	env, _ := containerbed.Use(b, containerbed.Runc)
	config := fmt.Sprintf("{version: 1, functions: {f: {image: %q, memory: 64MiB, cpu: 2, idle_timeout: 1ms}}}",
		imagebed.Layout(b, containerbed.Probe(b)))
	systems := make([]*testbed.System, 2)
	for prepared := range systems {
		systems[prepared] = testbed.UpWith(b, testbed.Files{"tappet.yaml": config}.Dir(b),
			append(env, fmt.Sprint("TAPPET_PREPARED=", prepared))...)
		systems[prepared].MustCall("f", "")
	}
	settle := func() {
		for prepared, s := range systems {
			testbed.Await(b, "the instance to expire", func() bool {
				return s.Metric("tappet_instances") == 0 && s.Metric("tappet_prepared_containers") == float64(prepared)
			})
		}
		// The kernel takes the last container apart in the background.
		time.Sleep(200 * time.Millisecond)
	}
	runc := newBareRunc(b)
	var bare, cold, prepared samples
	const turns = 50
	for range turns {
		settle()
		runc.run(b, &bare)
		settle()
		cold.time(func() { systems[0].MustCall("f", "") })
		settle()
		prepared.time(func() { systems[1].MustCall("f", "") })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bare.medianMillis(), "runc-ms")
	b.ReportMetric(cold.medianMillis()/bare.medianMillis(), "cold/runc")
	b.ReportMetric(prepared.medianMillis()/bare.medianMillis(), "prepared/runc")
}
