package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

// hangUp sends SIGHUP to the process alone, and waits for it to say the text.
func hangUp(t *testing.T, p *testbed.Process, text string) {
	t.Helper()
	seen := len(p.Lines())
	testbed.Must(t, syscall.Kill(p.Pid(), syscall.SIGHUP))
	p.AwaitLine(seen, text)
}

// loggedPaths returns the path in each whole line of the files that match.
func loggedPaths(t *testing.T, pattern string) (paths []string) {
	names, err := filepath.Glob(pattern)
	testbed.Must(t, err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		testbed.Must(t, err)
		for line := range strings.Lines(string(text)) {
			if strings.HasSuffix(line, "\n") {
				var entry struct{ Path string }
				testbed.Must(t, json.Unmarshal([]byte(line), &entry))
				paths = append(paths, entry.Path)
			}
		}
	}
	return paths
}

func mustLogIn(t *testing.T, gateway *testbed.Gateway, file, target string) {
	t.Helper()
	gateway.MustCall(target, "")
	testbed.Await(t, target+" in "+file, func() bool { return slices.Contains(loggedPaths(t, file), "/function/"+target) })
}

func TestRotatingTheAccessLogLosesNoLine(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, string) (*testbed.Process, *testbed.Gateway){
		"up": func(t *testing.T, log string) (*testbed.Process, *testbed.Gateway) {
			s := testbed.Up(t, commandProject(t, "").Dir(t), "--access-log", log)
			return s.Process, s.Gateway
		},
		"proxy": func(t *testing.T, log string) (*testbed.Process, *testbed.Gateway) {
			cluster := testbed.NewCluster(t)
			control := cluster.Control("control")
			gateway := cluster.Gateway("gateway", "", "--access-log", log)
			cluster.Worker(spec.Profile{Label: "w"})
			control.Apply(commandProject(t, ""))
			control.AwaitHealthy("gateway", "w")
			return gateway.Process, gateway.Gateway
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Neither Envoy nor the usual umask would give this mode.
			const mode = 0o660
			log := filepath.Join(files{"calls.log": ""}.Dir(t), "calls.log")
			testbed.Must(t, os.Chmod(log, mode))
			process, gateway := start(t, log)

			var calls atomic.Int64
			var enough atomic.Bool
			var caller sync.WaitGroup
			stopCalling := func() {
				enough.Store(true)
				caller.Wait()
			}
			defer stopCalling()
			caller.Go(func() {
				for !enough.Load() {
					if reply := gateway.Do(call{Target: fmt.Sprint("f/", calls.Add(1))}); !reply.OK() {
						t.Error(reply)
						return
					}
				}
			})
			for i := range 3 {
				testbed.Must(t, os.Rename(log, fmt.Sprint(log, ".", i)))
				hangUp(t, process, "reopened the access log")
				testbed.Await(t, "a line in the new file", func() bool { return len(loggedPaths(t, log)) > 0 })
				info, err := os.Stat(log)
				testbed.Must(t, err)
				if info.Mode() != mode {
					t.Errorf("the new file has the mode %s", info.Mode())
				}
			}
			stopCalling()
			mustLogIn(t, gateway, log, "f/last")
			want := int(calls.Load()) + 1
			testbed.Await(t, "a line for every call", func() bool { return len(loggedPaths(t, log+"*")) >= want })
			paths := loggedPaths(t, log+"*")
			if distinct := slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) != want || len(distinct) != want {
				t.Errorf("%d calls left %d lines, of which %d differ", want, len(paths), len(distinct))
			}
		})
	}
}

func TestAnAccessLogThatCannotBeReopenedStaysInUse(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "logs")
	testbed.Must(t, os.Mkdir(dir, 0o700))
	s := testbed.Up(t, commandProject(t, "").Dir(t), "--access-log", dir+"/calls.log")
	mustLogIn(t, s.Gateway, dir+"/calls.log", "f/before")

	testbed.Must(t, os.Rename(dir, dir+".old"))
	hangUp(t, s.Process, `old file" gateway=gateway error="open `+dir+"/calls.log: no such file")
	mustLogIn(t, s.Gateway, dir+".old/calls.log", "f/meanwhile")

	testbed.Must(t, os.Mkdir(dir, 0o700))
	hangUp(t, s.Process, "reopened the access log")
	mustLogIn(t, s.Gateway, dir+"/calls.log", "f/after")
}

func TestSIGHUPEndsNoRole(t *testing.T) {
	t.Parallel()
	cluster := testbed.NewCluster(t)
	control := cluster.Control("control")
	gateway := cluster.Gateway("gateway", "")
	roles := []*testbed.Role{
		gateway.Role,
		cluster.Gateway("to-stdout", "", "--access-log", "-").Role,
		cluster.Controller("c", ""),
		cluster.Worker(spec.Profile{Label: "w"}),
		control.Role,
	}
	control.Apply(commandProject(t, ""))
	control.AwaitHealthy("gateway", "to-stdout", "c", "w")
	for _, role := range slices.Concat(roles, roles) {
		hangUp(t, role.Process, "no access log to reopen")
	}
	gateway.MustCall("f", "")
	for _, role := range roles {
		role.Terminate()
	}
}
