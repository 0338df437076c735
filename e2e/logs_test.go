package e2e

import (
	"fmt"
	"strings"
	"testing"

	"tappet/internal/spec"
	"tappet/internal/testbed"
)

func TestLogsComeFromEveryWorker(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.cluster.Worker(spec.Profile{Label: "w0"})
	s.cluster.Worker(spec.Profile{Label: "w1"})
	control := s.controls[0]
	control.AwaitHealthy("w0", "w1")
	workers := []string{"x", "y", "w0", "w1"}
	project := files{
		"tappet.yaml": fmt.Sprintf("{version: 1, functions: {f: {command: [%q]}}}",
			testbed.Build(t, "e2e/testdata/function")),
	}
	for _, worker := range workers {
		project["policy.yaml"] += only(worker, worker)
	}
	control.Apply(project)
	for _, worker := range workers {
		s.gateways[0].MustCall("f?say=hello+%1B[2J", worker)
	}
	// Whichever control plane a worker has joined, the other must go through its peer.
	for _, control := range s.controls {
		testbed.Await(t, "every worker's line", func() bool {
			return strings.Count(control.Tappet("logs", "f").Must(t), "hello") == len(workers)
		})
	}
	last := control.Tappet("logs", "f", "-n", "1").Must(t)
	if strings.Count(last, "\n") != 1 || !strings.Contains(last, "w1  hello") || strings.Contains(last, "\x1b") {
		t.Errorf("%q", last)
	}
	control.Tappet("logs", "g").MustFail(t, 1, `no function is named "g"`)

	follower := testbed.Start(t,
		testbed.Command(t, "logs", "f", "-f", "-n", "1", "--json", "--admin", control.AdminAddress))
	follower.AwaitLine(0, "hello")
	s.gateways[0].MustCall("f?say=later", "y")
	follower.AwaitLine(1, `"worker":"y","text":"later"`)
	s.roles["y"].Kill()
	follower.AwaitLine(2, "no answer from y")
	if lines := follower.Lines(); len(lines) != 3 {
		t.Error(lines)
	}
}
