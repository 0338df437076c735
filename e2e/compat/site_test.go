// Package compat holds this tree to the last release, which it builds from git:
// what that stored, its roles and its CLI.
package compat

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"tappet/internal/testbed"
)

type files = testbed.Files

// project sends the default tag to one worker. It has a chain and a tag that orders by cost,
// so that gateways get a catalog and picks too.
func project(url, first string) files {
	return files{
		"tappet.yaml": fmt.Sprintf(`version: 1
functions:
  f: {url: %[1]q, cost: "1", timeout: 20s, eject_after: 100}
  step: {url: "%[1]s/step", tag: cheap, cost: "2"}
  twice: {chain: [step, step]}
`, url),
		"policy.yaml": fmt.Sprintf(`- default:
    - {controller: ctl-%[1]s, workers: [%[1]s]}
    - workers: [{set: }]
- cheap:
    - workers: [{set: , strategy: min_latency}]
`, first),
		"tests.yaml": "version: 1\ninvariants:\n  - {name: stays, tag: cheap, only_in: {zones: [x, y]}}\n",
	}
}

// newWitness fails the test if a call to f runs twice. A chain's steps share their call's id, so they are not counted.
func newWitness(t *testing.T) (url string) {
	witness := testbed.NewWitness(t)
	mux := http.NewServeMux()
	mux.Handle("/", witness)
	mux.HandleFunc("/step/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// cli runs a command of either build against a control plane.
func cli(t *testing.T, program string, control *testbed.ControlRole, args ...string) testbed.Result {
	t.Helper()
	return testbed.Run(t, testbed.CommandOf(t, program, append(args, "--admin", control.AdminAddress)...))
}

// replace stops a role in good order, and starts another build on its address and state folder.
func replace(role *testbed.Role, program string) {
	role.Terminate()
	role.Program = program
	role.Restart()
	role.AwaitLine(0, "ready: ")
}
