package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// oneWorker is a control plane, a gateway and a worker, whose labels are those words.
type oneWorker struct {
	cluster *testbed.Cluster
	control *testbed.ControlRole
	gateway *testbed.GatewayRole
	worker  *testbed.Role
}

func startOneWorker(cluster *testbed.Cluster, functions string, gatewayArgs ...string) oneWorker {
	s := oneWorker{cluster: cluster, control: cluster.Control("control")}
	s.gateway = cluster.Gateway("gateway", "", gatewayArgs...)
	s.worker = cluster.Worker(spec.Profile{Label: "worker", Slots: 8})
	s.control.AwaitHealthy("gateway", "worker")
	s.control.Apply(files{"tappet.yaml": "version: 1\nfunctions: {" + functions + "}"})
	return s
}

func TestHungInstanceIsReplaced(t *testing.T) {
	t.Parallel()
	function := testbed.Build(t, "e2e/testdata/function")
	s := startOneWorker(testbed.NewCluster(t), fmt.Sprintf("f: {command: [%q], timeout: 2s}", function))
	first := pidOf(t, s.gateway.MustCall("f", ""))
	s.gateway.MustFailWith(call{Target: "f?sleep=1h"}, wire.Timeout)
	if pidOf(t, s.gateway.MustCall("f", "")) != first {
		t.Fatal("one slow call replaced the instance")
	}

	testbed.Freeze(t, first)
	s.gateway.MustFailWith(call{Target: "f?sleep=1h"}, wire.Timeout)
	s.gateway.MustCall("f", "")
	testbed.Await(t, "the hung instance to end", func() bool { return !testbed.Alive(first) })
}

func TestChildrenDieWithTheirFunction(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets us find a child in another session")
	}
	// One child leaves at once. The other comes later, and has no environment. Both are orphaned.
	dir := files{"start": fmt.Sprintf(`cd "${0%%/*}"
(%[1]s sleep 300 & echo $! > children)
until grep -q '^Max file locks  *[0-9]' /proc/self/limits || [ $((tries += 1)) -gt 100 ]; do sleep 0.01; done
(env -i %[1]s sleep 300 & echo $! >> children)
exec %[1]s %[2]q
`, testbed.Need(t, "setsid"), testbed.Build(t, "e2e/testdata/function"))}.Dir(t)
	command := fmt.Sprintf("command: [sh, %q]", filepath.Join(dir, "start"))
	s := startOneWorker(testbed.NewCluster(t), fmt.Sprintf("f: {%s}, brief: {%[1]s, idle_timeout: 200ms}", command))
	start := func(function string) (pids []int) {
		pids = append(pids, pidOf(t, s.gateway.MustCall(function, "")))
		children, err := os.ReadFile(filepath.Join(dir, "children"))
		testbed.Must(t, err)
		for _, field := range strings.Fields(string(children)) {
			pid, err := strconv.Atoi(field)
			testbed.Must(t, err)
			pids = append(pids, pid)
		}
		for _, pid := range pids {
			// On Linux this holds the process, so the id cannot come to mean another.
			if process, err := os.FindProcess(pid); err == nil {
				t.Cleanup(func() { _ = process.Kill() })
			}
		}
		return pids
	}
	awaitEnd := func(when string, pids []int) {
		for i, pid := range pids {
			testbed.Await(t, fmt.Sprint("process ", i, " to end ", when), func() bool { return !testbed.Alive(pid) })
		}
	}

	kept := start("f")
	awaitEnd("when its instance is idle", start("brief"))
	for i, pid := range kept {
		if !testbed.Alive(pid) {
			t.Fatalf("process %d ended with another instance", i)
		}
	}
	s.gateway.MustFailWith(call{Target: "f/exit"}, wire.FunctionFailed)
	awaitEnd("when its instance crashes", kept)
	last := start("f")
	s.worker.Kill()
	awaitEnd("when the invoker is killed", last)
}
