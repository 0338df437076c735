package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
)

func commandProject(t *testing.T, options string) files {
	return files{
		"tappet.yaml": fmt.Sprintf("version: 1\ncontrollers: {c: {}}\nfunctions:\n  f: {command: [%q], %s}\n",
			testbed.Build(t, "e2e/testdata/function"), options),
	}
}

func pidOf(t *testing.T, reply testbed.Reply) int {
	pid, err := strconv.Atoi(strings.Fields(reply.Body)[0])
	testbed.Must(t, err)
	return pid
}

func TestCommandLifeCycle(t *testing.T) {
	t.Parallel()
	s := testbed.Up(t, commandProject(t, "env: {GREETING: old}").Dir(t))
	replies := s.Burst(50, call{Target: "f"})
	testbed.MustAllSucceed(t, replies)
	first := pidOf(t, s.MustCall("f", ""))
	if starts := s.Metric("tappet_cold_starts_total"); starts != 1 || pidOf(t, replies[0]) != first {
		t.Errorf("a burst and one more call took %v starts, want 1", starts)
	}

	reply := s.MustFailWith(call{Target: "f/exit"}, wire.FunctionFailed)
	if !strings.Contains(reply.Body, "exit status 3") {
		t.Errorf("the error should say how the process ended: %s", reply)
	}
	second := pidOf(t, s.MustCall("f", ""))
	testbed.Must(t, syscall.Kill(second, syscall.SIGKILL))
	testbed.Await(t, "the process to die", func() bool { return !testbed.Alive(second) })
	third := pidOf(t, s.MustCall("f", ""))

	load := s.StartLoad(call{Target: "f"}, call{Target: "f?sleep=500ms"})
	load.AwaitMore(10)
	s.Save(commandProject(t, "env: {GREETING: new}, idle_timeout: 300ms"))
	latest := s.MustCall("f", "")
	testbed.MustAllSucceed(t, load.Stop())
	if !strings.HasSuffix(latest.Body, " new") {
		t.Errorf("the new version should serve: %s", latest)
	}
	testbed.Await(t, "the old version and the idle new one to stop", func() bool {
		return !testbed.Alive(third) && !testbed.Alive(pidOf(t, latest))
	})
	s.MustCall("f", "")
}

func TestFunctionThatCannotRunIsRefused(t *testing.T) {
	t.Parallel()
	s := testbed.Up(t, files{"tappet.yaml": fmt.Sprintf(`
version: 1
functions:
  missing: {command: [./not-built]}
  quits:   {command: [sh, -c, "exit 7"]}
  deaf:    {command: [sleep, "600"], start_timeout: 200ms}
  absent:  {url: "http://%s"}
`, testbed.FreeAddress(t))}.Dir(t))
	s.AwaitLine(0, "the program ./not-built is missing")
	for function, says := range map[string]string{
		"missing": "not-built", "quits": "exit status 7", "deaf": "did not listen", "absent": "connection refused",
	} {
		if reply := s.MustFailWith(call{Target: function}, wire.NoWorker); !strings.Contains(reply.Body, says) {
			t.Errorf("the caller should learn %q: %s", says, reply)
		}
		testbed.Await(t, "the status to say "+says, func() bool { return strings.Contains(s.Tappet("status").Must(t), says) })
	}
}

func TestDeadChildrenAreRestarted(t *testing.T) {
	t.Parallel()
	s := testbed.Up(t, commandProject(t, "").Dir(t))
	s.MustCall("f", "")
	var status admin.Status
	testbed.Must(t, json.Unmarshal([]byte(s.Tappet("status", "--json").Must(t)), &status))
	for _, m := range status.Members() {
		orphans := testbed.Descendants(m.Pid)
		if m.Pid == 0 || len(orphans) == 0 {
			t.Fatalf("%s has the pid %d and the children %v", m.Label, m.Pid, orphans)
		}
		testbed.Must(t, syscall.Kill(m.Pid, syscall.SIGKILL))
		testbed.Await(t, m.Label+"'s own children to end", func() bool {
			return !slices.ContainsFunc(orphans, testbed.Alive)
		})
		testbed.Await(t, m.Label+" to restart", func() bool { pid := s.Member(m.Label).Pid; return pid != 0 && pid != m.Pid })
		s.AwaitHealthy("local", "c", "gateway")
		s.Transport.CloseIdleConnections()
		testbed.Await(t, "calls to succeed again", func() bool { return s.Do(call{Target: "f"}).OK() })
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			s := testbed.Up(t, commandProject(t, "").Dir(t))
			running := make(chan testbed.Reply, 1)
			go func() { running <- s.Do(call{Target: "f?sleep=1s"}) }()
			testbed.Await(t, "the call to run", func() bool { return s.Metric("tappet_instances") == 1 })
			all := testbed.Descendants(s.Pid())
			testbed.Must(t, syscall.Kill(s.Pid(), signal))
			<-s.Done()
			testbed.Await(t, "every process to end", func() bool { return !slices.ContainsFunc(all, testbed.Alive) })
			if reply := <-running; signal == syscall.SIGINT && (!reply.OK() || s.Outcome() != "exit status 0") {
				t.Errorf("Ctrl-C should let the call finish: %s; %s", reply, s.Outcome())
			}
			if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "tappet*")); signal == syscall.SIGINT && len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestUpNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	dir := commandProject(t, "").Dir(t)
	up := func(dir, envoy string, args ...string) testbed.Result {
		cmd := testbed.Command(t,
			append([]string{"up", dir, "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"}, args...)...)
		cmd.Env = append(cmd.Env, "TAPPET_ENVOY="+envoy)
		return testbed.Run(t, cmd)
	}
	envoy := testbed.Envoy(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer busy.Close()
	up(dir, envoy, "--listen", busy.Addr().String()).MustFail(t, 1, "--listen: "+busy.Addr().String()+" is already in use")
	up(dir, envoy, "--admin", busy.Addr().String()).MustFail(t, 1, "--admin: "+busy.Addr().String()+" is already in use")
	up(dir, envoy, "--listen", "nonsense").MustFail(t, 2, "HOST:PORT")
	up(dir, envoy, "--admin", "0.0.0.0:0").MustFail(t, 1, "beyond loopback")
	up(filepath.Join(dir, "nope"), envoy).MustFail(t, 1, "nope")
	up(files{"tappet.yaml": "version: 1\nfunctions: {f: {comand: [x]}}"}.Dir(t), envoy).MustFail(t,
		1, `did you mean "command"?`)
	up(dir, filepath.Join(dir, "no-envoy")).MustFail(t, 1, "no-envoy")

	old := filepath.Join(t.TempDir(), "envoy")
	testbed.Must(t,
		os.WriteFile(old, []byte("#!/bin/sh\necho 'envoy  version: abc123/1.31.2/Clean/RELEASE/BoringSSL'\n"), 0o755))
	up(dir, old).MustFail(t, 1, `Envoy 1.31, and Tappet needs 1.40 or later: run "tappet envoy fetch"`)
}

func TestQuickstart(t *testing.T) {
	t.Parallel()
	testbed.Smoke(t)
	s := testbed.Up(t, testbed.Example(t, "quickstart"))
	if reply := s.MustCall("hello", "edge"); reply.Zone != "plant" || reply.Body != "hello from "+reply.Worker+"\n" {
		t.Error(reply)
	}
	result := s.Tappet("invoke", "hello")
	if result.Must(t) != "hello from cloud-1\n" || !strings.Contains(result.Stderr, "200 OK on cloud-1 in cloud") {
		t.Errorf("%+v", result)
	}
	s.Tappet("invoke", "hello", "--tag", "egde").MustFail(t, 1, "unknown_tag")
	onEdge := 0
	for _, reply := range s.Burst(5, call{Target: "hello?sleep=2s", Tag: "nearby"}) {
		if reply.Worker == "edge-1" {
			onEdge++
		}
	}
	if onEdge != 2 {
		t.Errorf("%d of five calls at once ran on edge-1, want 2", onEdge)
	}
	script, err := os.ReadFile(filepath.Join(s.Dir, "policy.yaml"))
	testbed.Must(t, err)
	s.Save(files{"policy.yaml": strings.Replace(string(script), "set: edge", "set: cloud", 1)})
	s.MustRunOn("hello", "edge", "cloud-1")
}
