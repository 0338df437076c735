// Package e2e tests Tappet as its users meet it: real binaries, real Envoy and real Consul.
//
// Most tests spend their time waiting, and run in parallel.
// One that reads the CPU load, depends on how long calls take, or sets an environment variable does not.
package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

// upWithWitness runs a project whose tappet.yaml has %[1]s where the witness's URL goes.
func upWithWitness(t *testing.T, config, script string) (*testbed.System, *testbed.Witness) {
	t.Helper()
	witness := testbed.NewWitness(t)
	project := files{"tappet.yaml": fmt.Sprintf(config, witness.URL)}
	if script != "" {
		project["policy.yaml"] = script
	}
	return testbed.Up(t, project.Dir(t)), witness
}

// only is a tag that permits one worker.
func only(tag, worker string) string {
	return fmt.Sprintf("- %s:\n    - workers: [%s]\n  followup: fail\n", tag, worker)
}

func failWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}
