package containers

import (
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/testbed"
	"tappet/internal/testbed/containerbed"
)

var starts = map[string]*int{
	containerbed.Runc:   flag.Int("runc-starts", 1000, "how many containers the leak test starts under runc"),
	containerbed.Docker: flag.Int("docker-starts", 20, "how many it starts under Podman"),
}

// traces is what containers leave on a machine.
type traces struct {
	Cgroups, Bundles, Mounts, Links, Engine []string
}

func (t *site) traces() traces {
	found := traces{Cgroups: containerbed.Cgroups()}
	invokers, _ := os.ReadDir(filepath.Join(t.cache, "v1", "running"))
	for _, invoker := range invokers {
		entries, _ := os.ReadDir(filepath.Join(t.cache, "v1", "running", invoker.Name()))
		for _, entry := range entries {
			if entry.IsDir() {
				found.Bundles = append(found.Bundles, entry.Name())
			}
		}
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	testbed.Must(t, err)
	found.Mounts = strings.Split(string(mounts), "\n")
	links, err := net.Interfaces()
	testbed.Must(t, err)
	for _, link := range links {
		// Podman keeps its bridge.
		if !strings.Contains(link.Name, "podman") {
			found.Links = append(found.Links, link.Name)
		}
	}
	if t.runtime == containerbed.Docker {
		api := containerbed.EngineClient(t)
		defer api.Close()
		found.Engine = containerbed.EngineContainers(t, api)
	}
	return found
}

// awaitSame allows for the clean-up that goes on after a call.
func awaitSame[T any](t testing.TB, want T, now func() T) {
	t.Helper()
	for began := time.Now(); !cmp.Equal(want, now()); time.Sleep(100 * time.Millisecond) {
		if time.Since(began) > testbed.Patience {
			t.Fatalf("something has leaked (-before +after):\n%s", cmp.Diff(want, now()))
		}
	}
}

// children returns the name of each child of a process, dead or alive, by its id.
func children(parent int) map[int]string {
	found := map[int]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, stat := range stats {
		text, _ := os.ReadFile(stat)
		if head, tail, ok := strings.Cut(string(text), ") "); ok && strings.Fields(tail)[1] == strconv.Itoa(parent) {
			id, name, _ := strings.Cut(head, " (")
			pid, _ := strconv.Atoi(id)
			found[pid] = name
		}
	}
	return found
}

// holdings are a process's children and files. Connections from proxies come and go, so sockets are left out.
func holdings(pid int) []string {
	var held []string
	for _, name := range children(pid) {
		held = append(held, name)
	}
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, file := range files {
		if target, err := os.Readlink(file); err == nil && !strings.HasPrefix(target, "socket:") {
			kind, _, _ := strings.Cut(target, ":[")
			held = append(held, kind)
		}
	}
	slices.Sort(held)
	return held
}

func TestStartsAndStopsLeakNothing(t *testing.T) {
	testbed.WithoutRaceDetector(t)
	onBoth(t, func(t *site) {
		const functions = 10
		before := t.traces()
		t.env = append(t.env, "TAPPET_PREPARED=0")
		config := fmt.Sprintf("f0: &f {image: %q, idle_timeout: 1ms, secrets: {key: tappet.yaml}}", t.probe())
		for i := 1; i < functions; i++ {
			config += fmt.Sprintf("\nf%d: *f", i)
		}
		s := t.up(project("%s", config))
		invoker := s.Member("local").Pid
		round := func() {
			replies := make([]testbed.Reply, functions)
			var callers sync.WaitGroup
			for i := range replies {
				callers.Go(func() { replies[i] = s.Do(call{Target: fmt.Sprint("f", i)}) })
			}
			callers.Wait()
			testbed.MustAllSucceed(t, replies)
			awaitMetric(t, s, 0, "tappet_instances")
		}
		round()
		awaitSame(t, before, t.traces)
		time.Sleep(time.Second) // The spare network is replaced with no sign.
		held := holdings(invoker)
		for s.Metric("tappet_cold_starts_total", `outcome="ok"`) < float64(*starts[t.runtime]) {
			round()
		}
		awaitSame(t, before, t.traces)
		awaitSame(t, held, func() []string { return holdings(invoker) })
		for _, kind := range []string{"fd", "task"} {
			entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/%s", invoker, kind))
			t.Logf("after %v starts, the invoker has %d of %s", s.Metric("tappet_cold_starts_total"), len(entries), kind)
			if len(entries) > 100 {
				t.Errorf("that is too many for %d functions", functions)
			}
		}
	})
}

func TestKilledInvokerLeaksNothing(t *testing.T) {
	onBoth(t, func(t *site) {
		before := t.traces()
		s := t.up(project("a: &f {image: %q, concurrency: 1, max: 6}\nb: *f", t.probe()))
		awaitMetric(t, s, 2, "tappet_prepared_containers")
		// It dies with containers that are running, prepared and half made.
		load := s.StartLoad(slices.Repeat([]call{{Target: "a?sleep=300ms"}}, 6)...)
		testbed.Await(t, "an instance", func() bool { return s.Metric("tappet_instances") > 0 })
		old, invoker := t.traces(), s.Member("local").Pid
		processes := slices.Collect(maps.Keys(children(invoker)))
		for _, group := range old.Cgroups {
			processes = append(processes, containerbed.Members(group)...)
		}
		if len(old.Cgroups) == 0 || len(processes) == 0 {
			t.Fatalf("the test sees no container: %+v", old)
		}
		testbed.Must(t, syscall.Kill(invoker, syscall.SIGKILL))
		load.Stop()

		testbed.Await(t, "the restarted invoker to serve", func() bool { return s.Do(call{Target: "b"}).OK() })
		awaitSame(t, 0, func() int {
			return len(slices.DeleteFunc(slices.Clone(processes), func(pid int) bool { return !testbed.Alive(pid) }))
		})
		s.Stop(testbed.Patience)
		if diff := cmp.Diff(before, t.traces()); diff != "" {
			t.Errorf("(-before +after):\n%s", diff)
		}
		if left, _ := os.ReadDir(filepath.Join(t.cache, "v1", "running")); len(left) > 0 {
			t.Errorf("folders are left: %v", left)
		}
	})
}

func TestContainersEndWithTheirInvoker(t *testing.T) {
	site := on(t, containerbed.Runc)
	before := site.traces()
	s := site.up(project("f: {image: %q}", site.probe()))
	s.MustCall("f", "")
	running := func() (n int) {
		for _, group := range containerbed.Cgroups() {
			n += len(containerbed.Members(group))
		}
		return n
	}
	if running() == 0 {
		t.Fatal("the test sees no container")
	}
	s.Kill()
	awaitSame(t, 0, running)
	// Any invoker with the same cache removes the rest, even one with no image.
	site.up(project("f: {command: [unused]}"))
	awaitSame(t, before, site.traces)
}
