// Package systemd installs the .deb in a guest with systemd and cgroups version 2, and runs the units there.
package systemd

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"tappet/internal/testbed"
	"tappet/internal/testbed/consultest"
	"tappet/internal/testbed/containerbed"
	"tappet/internal/testbed/imagebed"
)

const (
	unit  = "tappet-container-worker"
	admin = " --ca ca/ca.pem --token-file /etc/tappet/admin-token"
)

// gather returns a folder with all that an operator would bring, and the probe.
func gather(t *testing.T) string {
	home := testbed.Example(t, "deploy")
	release := exec.Command("go", "run", "./tools/release",
		"-version", "v0.1.0", "-platforms", "linux/amd64", "-out", home)
	release.Dir = testbed.Root()
	release.Env = append(os.Environ(), "GOFLAGS=-buildvcs=false -trimpath")
	testbed.RunWithin(t, slowly, release).Must(t)
	// No guest installs the .rpm, so it is at least held to the .deb.
	listing := exec.Command("bash", "-c", `set -eo pipefail
diff <(dpkg-deb --fsys-tarfile ./*.deb | tar --list | grep -v '/$' | cut -c 2- | grep -v zsh | sort) \
	<(rpm --query --list --package ./*.rpm | grep -v 'zsh\|^/srv' | sort)`)
	listing.Dir = home
	testbed.Run(t, listing).Must(t)
	// The guest has no pip, so Envoy is where an earlier "tappet envoy fetch" would have left it.
	for name, path := range map[string]string{
		".cache/tappet/envoy-1.40.0/envoy": testbed.Envoy(t),
		"consul":                           consultest.Binary(t),
		"hello":                            containerbed.BuildStatic(t, "examples/quickstart/hello"),
		"probe":                            containerbed.BuildStatic(t, "internal/testbed/containerbed/probe"),
	} {
		testbed.Must(t, os.MkdirAll(filepath.Join(home, filepath.Dir(name)), 0o755))
		testbed.Must(t, os.Symlink(path, filepath.Join(home, name)))
	}
	return home
}

func TestUnitsAsDocumented(t *testing.T) {
	for _, program := range []string{"qemu-system-x86_64", "mmdebstrap", "mke2fs", "rpm"} {
		testbed.Need(t, program)
	}
	if os.Geteuid() != 0 || runtime.GOARCH != "amd64" {
		testbed.Missing(t, "making the guest needs root on amd64")
	}
	g := boot(t, gather(t))
	g.run("systemd-run --unit consul /root/consul agent -dev -bind 127.0.0.1 -hcl 'disable_update_check = true'")
	for _, block := range testbed.DeployCommands(t, "systemd") {
		g.run(block)
	}
	if reply := g.MustRunOn("hello", "edge", "edge-1"); reply.Controller != "plant-1" {
		t.Error(reply)
	}
	g.expect("systemctl show --property StatusText tappet-worker", `worker "edge-1" takes offers`)
	g.expect("source /usr/share/bash-completion/completions/tappet; complete -p tappet", "tappet")
	g.run("install probe /srv/tappet/")
	g.apply("greedy: {command: [./probe]}")
	g.survivesOutOfMemory("tappet-worker", "greedy")

	const mounts = "findmnt --raw --output TARGET,FSTYPE"
	before := g.run(mounts)
	for _, block := range testbed.DeployCommands(t, "A worker for images") {
		g.run(block)
	}
	image := g.logInToRegistry()
	g.apply(
		fmt.Sprintf("f: {image: %q, cpu: 0.5, memory: 64MiB, start_timeout: 80s}, greedy: {command: [./probe]}", image),
	)
	g.keepsLimits()
	g.survivesOutOfMemory(unit, "f", "greedy")
	g.recoversFromACrash()
	g.deflates(image)
	if after := g.run(mounts); after != before {
		t.Errorf("the mounts were\n%s\nand are\n%s", before, after)
	}

	g.run("apt-get remove -y tappet")
	if left := g.run("find /sys/fs/cgroup -name 'tappet*'"); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
}

func (g *guest) apply(functions string, settings ...string) {
	g.t.Helper()
	g.run(fmt.Sprintf("cat >project/tappet.yaml <<'END'\nversion: 1\n%s\n"+
		"workers: {edge-1: {zone: plant, sets: [edge]}}\nfunctions: {%s}\nEND\ntappet apply project"+admin,
		strings.Join(settings, "\n"), functions))
}

// logInToRegistry returns the probe's image, which needs a password.
func (g *guest) logInToRegistry() string {
	registry := imagebed.NewRegistry(g.t, "password")
	image := registry.Push("probe:1", containerbed.Probe(g.t))
	config, err := os.ReadFile(filepath.Join(registry.Login(), "config.json"))
	testbed.Must(g.t, err)
	fromGuest := strings.NewReplacer("127.0.0.1", hostIP).Replace
	g.run("mkdir .docker; cat >.docker/config.json <<'END'\n" + fromGuest(string(config)) + "\nEND")
	return fromGuest(image)
}

// limit reads a file of a function's own cgroup.
func (g *guest) limit(function, file string) string {
	return strings.TrimSpace(g.Do(testbed.Call{Target: function + "/read?q=/sys/fs/cgroup/" + file}).Body)
}

func (g *guest) keepsLimits() {
	g.MustCall("f/fetch?q="+strings.Replace(testbed.NewWitness(g.t).URL, "127.0.0.1", hostIP, 1), "edge")
	g.expect("ls /sys/fs/cgroup/system.slice/"+unit+".service", "\ntappet-")
	for _, step := range []string{"true", "systemctl daemon-reload", "systemctl daemon-reexec"} {
		// Starting another unit makes systemd apply its settings to the slice.
		g.run(step + "; systemd-run --wait true")
		if got := g.limit("f", "cpu.max") + " " + g.limit("f", "memory.max"); got != "50000 100000 67108864" {
			g.t.Errorf("after %s, the limits are %s", step, got)
		}
	}
}

// survivesOutOfMemory limits the unit, since a command has no limit of its own.
func (g *guest) survivesOutOfMemory(unit string, functions ...string) {
	process := "systemctl show --property MainPID,NRestarts " + unit
	before := g.run(process)
	g.run("systemctl set-property --runtime " + unit + " MemoryMax=300M")
	for _, function := range functions {
		if reply := g.Do(testbed.Call{Target: function + "/eat"}); !strings.Contains(reply.Body, "killed") {
			g.t.Errorf("%s: %s", function, reply)
		}
		testbed.Await(g.t, function+" to start again", func() bool { return g.Do(testbed.Call{Target: function}).OK() })
	}
	g.run("systemctl set-property --runtime " + unit + " MemoryMax=infinity")
	g.expect(process, before)
}

func (g *guest) recoversFromACrash() {
	g.run("systemctl kill --kill-whom main --signal KILL " + unit)
	testbed.Await(g.t, "the worker to return", func() bool { return g.limit("f", "cpu.max") == "50000 100000" })
	g.expect("systemctl show --property NRestarts "+unit, "NRestarts=1")
}

// deflates has a second tenant take its share of a full worker from the first one's running containers.
// The first one's share of 0.6 cores carries all four of them, so they stay deflated for as long as both are busy.
func (g *guest) deflates(image string) {
	// A prepared container has a cgroup too, and would be counted as one of the first tenant's.
	g.run("echo 'WORKER_FLAGS=--cpu 0.8 --prepared 0' >>/etc/tappet/environment; systemctl restart " + unit)
	const function = "%s: {image: %q, tenant: %[1]s, cpu: 0.2, concurrency: 1, start_timeout: 80s}"
	g.apply(fmt.Sprintf(function, "first", image)+", "+fmt.Sprintf(function, "second", image),
		"wait: 80s", "tenants: {first: {weight: 3}, second: {weight: 1}}", "scaling: {reclaim: deflate}")
	callers := func(function string) *testbed.Load {
		return g.StartLoad(slices.Repeat([]testbed.Call{{Target: function + "?sleep=500ms"}}, 6)...)
	}
	quotas := func() []string {
		output, _ := g.try("cut -d' ' -f1 /sys/fs/cgroup/system.slice/"+unit+".service/tappet-*/cpu.max", time.Minute)
		return strings.Fields(output)
	}
	defer func() {
		if g.t.Failed() {
			status, _ := g.try("tappet status"+admin, time.Minute)
			g.t.Logf("the quotas are %v\n%s", quotas(), status)
		}
	}()
	first := callers("first")
	testbed.Await(g.t, "the first tenant to fill the worker", func() bool { return len(quotas()) >= 4 })
	second := callers("second")
	testbed.Await(g.t, "a container to be deflated", func() bool {
		return slices.ContainsFunc(quotas(), func(text string) bool {
			quota, err := strconv.Atoi(text)
			return err == nil && quota < 19_000
		})
	})
	testbed.MustAllSucceed(g.t, append(first.Stop(), second.Stop()...))
}
