// Package web tests the gateway with the clients of the ordinary web: gRPC, browsers, balancers and frameworks.
package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

type (
	call  = testbed.Call
	files = testbed.Files
)

const (
	webKey   = "0123456789abcdef0123456789-web"
	otherKey = "0123456789abcdef0123456789-other"
)

func withKey(key string) http.Header { return http.Header{"X-Api-Key": {key}} }

// only is a tag that permits one worker.
func only(tag, worker string) string {
	return fmt.Sprintf("- %s:\n    - workers: [%s]\n  followup: fail\n", tag, worker)
}

// seen is what a witness's /echo/ says of a request.
type seen struct {
	Target string
	Header http.Header
}

func echo(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(seen{r.RequestURI, r.Header})
}

func seenIn(t *testing.T, reply testbed.Reply) (s seen) {
	t.Helper()
	if err := json.Unmarshal([]byte(reply.Body), &s); err != nil || !reply.OK() {
		t.Fatal(reply)
	}
	return s
}

// project has both keys' files. In its config, URL stands for the witness's.
func project(w *testbed.Witness, config string) files {
	return files{
		"tappet.yaml": "version: 1\n" + strings.ReplaceAll(config, "URL", fmt.Sprintf("%q", w.URL)),
		"web.key":     webKey,
		"other.key":   otherKey,
	}
}

func up(t *testing.T, config string, args ...string) (*testbed.System, *testbed.Witness) {
	w := testbed.NewWitness(t)
	w.HandleFunc("/echo/", echo)
	return testbed.Up(t, project(w, config).Dir(t), args...), w
}

func request(t *testing.T, method, url string, header http.Header) *http.Request {
	r, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	testbed.Must(t, err)
	if header != nil {
		r.Header = header
	}
	return r
}

// installed returns a folder in which the shell command has run.
func installed(t *testing.T, command string) string {
	return testbed.Cached(t, "packages", command, func(dir string) {
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = dir
		testbed.RunWithin(t, 5*testbed.Patience, cmd).Must(t)
	})
}

func pythonPackages(t *testing.T, packages string) string {
	version := testbed.Run(t, exec.Command(testbed.Need(t, "python3"), "--version")).Must(t)
	return installed(t, "python3 -m pip install --quiet --only-binary :all: --target . "+packages+" # "+version)
}

func testdata(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	testbed.Must(t, err)
	return string(text)
}

func awaitWaiting(t *testing.T, s *testbed.System, calls int) {
	testbed.Await(t, fmt.Sprint(calls, " calls to wait"), func() bool {
		waiting := 0
		for _, m := range s.Status().Members() {
			waiting += m.Waiting
		}
		return waiting == calls
	})
}
