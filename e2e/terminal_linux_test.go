package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tappet/internal/testbed"
)

// startInTerminal makes cmd the leader of a session on a new terminal. Closing the result is closing the window.
func startInTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	window, terminal := testbed.NewTerminal(t)
	defer terminal.Close()
	cmd.Stdin = terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Pdeathsig: syscall.SIGKILL}
	testbed.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	return window
}

func TestClosingTheTerminalStopsUp(t *testing.T) {
	t.Parallel()
	for _, launcher := range []string{"env", "nohup"} {
		t.Run(launcher, func(t *testing.T) {
			t.Parallel()
			listen, api := testbed.FreeAddress(t), testbed.FreeAddress(t)
			dir := commandProject(t, "").Dir(t)
			log := filepath.Join(t.TempDir(), "calls.log")
			output, err := os.Create(filepath.Join(t.TempDir(), "output"))
			testbed.Must(t, err)
			defer output.Close()
			awaitOutput := func(text string, times int) {
				testbed.Await(t, text, func() bool {
					printed, _ := os.ReadFile(output.Name())
					return strings.Count(string(printed), text) >= times
				})
			}
			cmd := testbed.CommandOf(t, launcher,
				testbed.Tappet(t), "up", dir, "--listen", listen, "--admin", api, "--access-log", log)
			cmd.Stdout, cmd.Stderr = output, output
			window := startInTerminal(t, cmd)
			awaitOutput("ready: calls", 1)
			gateway, admin := testbed.NewGateway(t, listen), testbed.NewAdmin(t, api)

			testbed.Must(t, cmd.Process.Signal(syscall.SIGHUP))
			awaitOutput("reopened the access log", 1)
			running := make(chan testbed.Reply, 1)
			go func() { running <- gateway.Do(call{Target: "f?sleep=2s"}) }()
			testbed.Await(t, "the call to run", func() bool { return admin.Metric("tappet_instances") == 1 })
			all := append(testbed.Descendants(cmd.Process.Pid), cmd.Process.Pid)
			testbed.Must(t, window.Close())
			// A shell would pass the signal on, so that it comes twice.
			testbed.Must(t, cmd.Process.Signal(syscall.SIGHUP))
			if reply := <-running; !reply.OK() {
				t.Errorf("the running call should finish: %s", reply)
			}
			if launcher == "nohup" {
				awaitOutput("reopened the access log", 2)
				mustLogIn(t, gateway, log, "f/later")
				return
			}
			awaitOutput("stopping, since the terminal has closed", 1)
			testbed.Must(t, cmd.Wait())
			testbed.Await(t, "every process to end", func() bool { return !slices.ContainsFunc(all, testbed.Alive) })
		})
	}
}
